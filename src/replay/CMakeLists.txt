include(GNUInstallDirs)
find_package(Threads REQUIRED)
add_library(caulk-measure STATIC measure.c trace.c)
target_include_directories(caulk-measure PUBLIC .)
target_link_libraries(caulk-measure PUBLIC caulk::caulk Threads::Threads)

add_executable(caulk-replay main.c)
target_link_libraries(caulk-replay PRIVATE caulk-measure)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_PREFIX}/bin" "${CMAKE_INSTALL_FULL_LIBDIR}")
set(origin "$<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>")
set_target_properties(caulk-replay PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin"
                                              INSTALL_RPATH "${origin}/${bin_to_lib}")
install(TARGETS caulk-replay DESTINATION bin)
