# Each file is one libFuzzer target. They need clang, and a core that was built with its coverage.
target_compile_options(caulk-core PUBLIC -fsanitize=fuzzer-no-link)
foreach(name recording spec suppressions baseline jit_dump)
  add_executable(fuzz-${name} ${name}.c)
  target_link_libraries(fuzz-${name} PRIVATE caulk-core)
  target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
  list(APPEND targets fuzz-${name})
endforeach()
add_custom_target(fuzzers DEPENDS ${targets})
