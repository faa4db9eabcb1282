# The unit tests, and a copy of the library, once for each set of sanitizers.
function(add_sanitized_suite name sanitizers)
  add_caulk_library(caulk-${name} STATIC)
  target_compile_options(caulk-${name} PUBLIC -O1 -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  target_link_options(caulk-${name} PUBLIC -fsanitize=${sanitizers})
  add_executable(library-${name} blocks.c cache.c fake.c faults.c invariants.c late_streams.c main.c model.c
                                 ownership.c plugged_pools.c pooling.c teardown.c threads.c)
  target_include_directories(library-${name} PRIVATE "${PROJECT_SOURCE_DIR}/src/lib")
  target_link_libraries(library-${name} PRIVATE caulk-${name} "${CMOCKA_LIBRARY}")
  target_link_options(library-${name} PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
  add_test(NAME library/${name} COMMAND library-${name})
endfunction()
add_sanitized_suite(asan address,undefined)
add_sanitized_suite(tsan thread)
set_target_properties(library-tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# test_library*.py compile these themselves. This target only tells the linter how.
file(GLOB library_programs CONFIGURE_DEPENDS programs/*.c programs/*.cpp)
add_library(library-programs OBJECT EXCLUDE_FROM_ALL ${library_programs})
target_include_directories(library-programs PRIVATE ../programs)
target_link_libraries(library-programs PRIVATE caulk::caulk)
target_include_directories(test-programs PRIVATE "${PROJECT_SOURCE_DIR}/include") # it has examples/library
if(CUDA_INCLUDE_DIR)
  target_include_directories(library-programs SYSTEM PRIVATE "${CUDA_INCLUDE_DIR}")
endif()
