# `belfry test` on every pack that has tests: those here, the sites in rules/, and the cases in
# ../shared/cases if that folder is there.
file(GLOB own CONFIGURE_DEPENDS *.toml)
file(GLOB sites CONFIGURE_DEPENDS LIST_DIRECTORIES true ${PROJECT_SOURCE_DIR}/rules/*)
file(GLOB cases CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/../shared/cases/*.toml)
foreach(pack IN LISTS own sites cases)
  if(pack MATCHES "\\.md$")
    continue()
  endif()
  string(REGEX MATCH "[^/]+/[^/]+$" name ${pack})
  add_test(NAME ${name} COMMAND belfry test ${pack})
  set_tests_properties(${name} PROPERTIES LABELS packs FAIL_REGULAR_EXPRESSION "(^|\n)0 passed")
endforeach()
