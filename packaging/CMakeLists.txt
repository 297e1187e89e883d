# Installs what belfry prints when given the further arguments, as FILE beneath share/. This runs at
# installation, when every plugin has been built.
function(belfry_install_output file)
  list(JOIN ARGN " " arguments)
  string(CONFIGURE [[
    set(folder "@CMAKE_INSTALL_DATADIR@")
    cmake_path(ABSOLUTE_PATH folder BASE_DIRECTORY "${CMAKE_INSTALL_PREFIX}/")
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES "${folder}/@file@")
    execute_process(COMMAND @CMAKE_CROSSCOMPILING_EMULATOR@ "$<TARGET_FILE:belfry>" @arguments@
      OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    file(WRITE "$ENV{DESTDIR}${folder}/@file@" "${text}")]] code @ONLY)
  install(CODE "${code}")
endfunction()

belfry_install_output(man/man1/belfry.1 manual)
install(DIRECTORY man1 TYPE MAN)
belfry_install_output(bash-completion/completions/belfry completion bash)
belfry_install_output(zsh/vendor-completions/_belfry completion zsh)
belfry_install_output(fish/vendor_completions.d/belfry.fish completion fish)
belfry_install_output(belfry/pack.schema.json schema)

# `emulate` compiles this for itself. The target tells editors and linters how.
add_library(emulated_children OBJECT EXCLUDE_FROM_ALL emulated_children.c)
target_compile_definitions(emulated_children PRIVATE _GNU_SOURCE EMULATOR="emulate")
