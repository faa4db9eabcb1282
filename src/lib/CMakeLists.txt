include(CheckIPOSupported)
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(sources
  allocator/allocator.c allocator/chores.c allocator/deferred.c allocator/device.c allocator/fences.c
  allocator/give_back.c allocator/ledger.c allocator/own_pool.c allocator/purposes.c allocator/settings.c
  allocator/source.c allocator/streams.c allocator/take.c allocator/teardown.c
  backends/cann.c backends/cuda.c backends/cuda_streams.c backends/host.c backends/opencl.c backends/runtime.c backends/vulkan.c
  base/error.c base/lock.c base/sized.c base/table.c checker.c
  ownership/cache.c ownership/scope.c ownership/slot.c pool/caching.c pool/pages.c pool/segments.c)
list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
set_property(GLOBAL PROPERTY CAULK_LIBRARY_SOURCES ${sources})

# The tests use this too, for builds with sanitizers.
function(add_caulk_library name type)
  find_package(Threads REQUIRED)
  get_property(sources GLOBAL PROPERTY CAULK_LIBRARY_SOURCES)
  add_library(${name} ${type} ${sources})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
                                           EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/src/lib"
    PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  # The checker finds the caller's line by the public function's frame, which a tail call would remove.
  target_compile_options(${name} PRIVATE -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
                                         -fno-optimize-sibling-calls)
  target_link_libraries(${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

foreach(type shared static)
  string(TOUPPER ${type} keyword)
  add_caulk_library(caulk-${type} ${keyword})
  set_target_properties(caulk-${type} PROPERTIES OUTPUT_NAME caulk
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endforeach()
add_library(caulk::caulk ALIAS caulk-shared)
add_library(caulk::static ALIAS caulk-static)
# The linter would read each file once for every build of it that it is told of.
set_target_properties(caulk-static PROPERTIES EXPORT_NAME static EXPORT_COMPILE_COMMANDS ON)
set_target_properties(caulk-shared PROPERTIES EXPORT_NAME caulk VERSION ${PROJECT_VERSION} SOVERSION 0)

# An allocation runs through five files. The archive does without, so that any linker can read it.
check_ipo_supported(RESULT can_inline_across_files LANGUAGES C)
set_target_properties(caulk-shared PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${can_inline_across_files})
if(NOT APPLE)
  target_compile_options(caulk-shared PRIVATE -fno-plt)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/libcaulk.map")
  target_link_options(caulk-shared PRIVATE "LINKER:--version-script=${exports}" LINKER:-Bsymbolic-functions)
  set_target_properties(caulk-shared PROPERTIES LINK_DEPENDS "${exports}")
endif()

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/caulk")
set(pkgconfig_folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
file(RELATIVE_PATH pkgconfig_to_headers "${pkgconfig_folder}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(TRANSFORM CMAKE_DL_LIBS PREPEND -l OUTPUT_VARIABLE dl_flags)
configure_file("${PROJECT_SOURCE_DIR}/cmake/caulk.pc.in" caulk.pc @ONLY)
configure_file("${PROJECT_SOURCE_DIR}/cmake/caulk-config.cmake.in" caulk-config.cmake @ONLY)
write_basic_package_version_file(caulk-config-version.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS caulk-shared caulk-static EXPORT caulk-targets)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/caulk" TYPE INCLUDE)
install(EXPORT caulk-targets NAMESPACE caulk:: DESTINATION "${package_folder}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/caulk-config.cmake" "${CMAKE_CURRENT_BINARY_DIR}/caulk-config-version.cmake"
        DESTINATION "${package_folder}")
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/caulk.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
