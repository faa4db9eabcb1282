find_path(LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
find_library(LIBDW_LIBRARY dw)
find_library(LIBELF_LIBRARY elf)
find_path(JANSSON_INCLUDE_DIR jansson.h)
find_library(JANSSON_LIBRARY jansson)
if(NOT (LIBDW_INCLUDE_DIR AND LIBDW_LIBRARY AND LIBELF_LIBRARY AND JANSSON_INCLUDE_DIR AND JANSSON_LIBRARY))
  message(FATAL_ERROR "caulk needs the development packages of libdw (elfutils) and jansson; "
                      "'scripts/packages build' installs or names them")
endif()

# The command finds the agent by this path from its own folder, in the build tree and once installed.
set(agent_folder lib/caulk)
add_compile_options(-Wstrict-prototypes -Wmissing-prototypes -Wformat=2)
include_directories(.)

add_subdirectory(agent)

function(embed name)
  string(REPLACE ";" "," files "${ARGN}")
  add_custom_command(OUTPUT ${name}.c DEPENDS ${ARGN} "${PROJECT_SOURCE_DIR}/cmake/embed.cmake" VERBATIM
    COMMAND "${CMAKE_COMMAND}" -DOUTPUT=${name}.c -DNAME=${name} "-DFILES=${files}"
            -P "${PROJECT_SOURCE_DIR}/cmake/embed.cmake")
endfunction()
file(GLOB specs CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/apis/*.api")
embed(embedded_specs ${specs})
embed(embedded_wrappers "${PROJECT_SOURCE_DIR}/apis/wrappers.list")

# All of the command but its command line, so that the unit tests can link it.
platform_sources(core_sources base/*.c spec/*.c recording/*.c symbols/*.c analysis/*.c report/*.c launch/*.c)
list(FILTER core_sources EXCLUDE REGEX "/writer.c$")
add_library(caulk-core STATIC ${core_sources} embedded_specs.c embedded_wrappers.c
  bare/map.c bare/program_${caulk_system}.c bare/rank.c bare/sys_${caulk_system}.c bare/text.c)
target_include_directories(caulk-core PUBLIC . "${LIBDW_INCLUDE_DIR}" "${JANSSON_INCLUDE_DIR}")
target_compile_definitions(caulk-core PRIVATE CAULK_AGENT_FOLDER="../${agent_folder}")
target_link_libraries(caulk-core PUBLIC "${LIBDW_LIBRARY}" "${LIBELF_LIBRARY}" "${JANSSON_LIBRARY}" ${CMAKE_DL_LIBS})
if(CAULK_SANITIZE)
  target_compile_options(caulk-core PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(caulk-core PUBLIC -fsanitize=address,undefined)
endif()

platform_sources(command_sources cli/*.c)
add_executable(caulk ${command_sources})
set_target_properties(caulk PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set_property(TARGET caulk APPEND PROPERTY INSTALL_RPATH ${CAULK_COMMAND_RPATH})
target_compile_definitions(caulk PRIVATE CAULK_VERSION="${PROJECT_VERSION}")
target_link_libraries(caulk PRIVATE caulk-core)
add_dependencies(caulk caulk-agent)
install(TARGETS caulk DESTINATION bin)
install(FILES ../LICENSE DESTINATION share/doc/caulk)
