find_library(CMOCKA_LIBRARY cmocka REQUIRED)
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*.c)
foreach(source IN LISTS unit_tests)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(unit-${name} "${source}")
  target_link_libraries(unit-${name} PRIVATE caulk-core "${CMOCKA_LIBRARY}")
  add_test(NAME unit/${name} COMMAND unit-${name})
endforeach()

# The distribution's Python, because its packages provide pytest, pyopencl and OpenCV.
find_program(TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB end_to_end_tests CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS end_to_end_tests)
  get_filename_component(name "${file}" NAME_WE)
  add_test(NAME ${name} COMMAND "${TEST_PYTHON}" -B -m pytest -q -ra -p no:cacheprovider "${file}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "CAULK_BUILD=${PROJECT_BINARY_DIR}" TIMEOUT 900)
endforeach()
set_tests_properties(test_real_programs PROPERTIES LABELS slow)

# The tests compile these themselves, each in several ways. This target only tells the linter how.
enable_language(CXX)
file(GLOB programs CONFIGURE_DEPENDS programs/*.c programs/*.cpp)
add_library(test-programs OBJECT EXCLUDE_FROM_ALL ${programs})
