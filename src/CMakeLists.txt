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

# What runs inside the watched program. It must not call into libc behind the source's back.
function(add_agent_library name)
  add_library(${name} MODULE ${ARGN} agent/link.c bare/libc.c bare/sys.c bare/text.c recording/run.c)
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden
                                           LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${agent_folder}")
  target_compile_options(${name} PRIVATE -fno-stack-protector -U_FORTIFY_SOURCE -fno-sanitize=all
                                         -fno-strict-aliasing -mgeneral-regs-only)
  target_link_options(${name} PRIVATE -fno-sanitize=all -Wl,-z,now,-z,defs,-z,noexecstack,-Bsymbolic)
  install(TARGETS ${name} DESTINATION ${agent_folder})
endfunction()
set_source_files_properties(bare/libc.c PROPERTIES COMPILE_OPTIONS "-ffreestanding;-fno-lto")

file(GLOB auditor_sources CONFIGURE_DEPENDS agent/audit/*.c)
add_agent_library(caulk-audit ${auditor_sources} bare/rank.c)
target_link_options(caulk-audit PRIVATE -nostdlib)

file(GLOB agent_sources CONFIGURE_DEPENDS agent/*.c agent/*.S)
list(FILTER agent_sources EXCLUDE REGEX "/link.c$")
add_agent_library(caulk-agent ${agent_sources} bare/map.c bare/program.c recording/history.c recording/writer.c)
# The hot path runs through a dozen files, and the calls between them would be much of its cost.
include(CheckIPOSupported)
check_ipo_supported(RESULT can_inline_across_files LANGUAGES C)
set_target_properties(caulk-agent PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${can_inline_across_files})
target_compile_options(caulk-agent PRIVATE -O2)
find_package(Threads REQUIRED)
target_link_libraries(caulk-agent PRIVATE Threads::Threads)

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
file(GLOB core_sources CONFIGURE_DEPENDS base/*.c spec/*.c recording/*.c symbols/*.c analysis/*.c report/*.c launch/*.c)
list(FILTER core_sources EXCLUDE REGEX "/writer.c$")
add_library(caulk-core STATIC ${core_sources} embedded_specs.c embedded_wrappers.c
  bare/map.c bare/program.c bare/rank.c bare/sys.c bare/text.c)
target_include_directories(caulk-core PUBLIC . "${LIBDW_INCLUDE_DIR}" "${JANSSON_INCLUDE_DIR}")
target_compile_definitions(caulk-core PRIVATE CAULK_AGENT_FOLDER="../${agent_folder}")
target_link_libraries(caulk-core PUBLIC "${LIBDW_LIBRARY}" "${LIBELF_LIBRARY}" "${JANSSON_LIBRARY}" ${CMAKE_DL_LIBS})
if(CAULK_SANITIZE)
  target_compile_options(caulk-core PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(caulk-core PUBLIC -fsanitize=address,undefined)
endif()

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(caulk ${command_sources})
set_target_properties(caulk PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_compile_definitions(caulk PRIVATE CAULK_VERSION="${PROJECT_VERSION}")
target_link_libraries(caulk PRIVATE caulk-core)
add_dependencies(caulk caulk-agent caulk-audit)
install(TARGETS caulk DESTINATION bin)
