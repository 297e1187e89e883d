pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
belfry_add_layer(conformance ABOVE loader
  SOURCES confinement.cpp conformance.cpp declared.cpp probe.cpp settings.cpp
  LIBRARIES PkgConfig::seccomp)
