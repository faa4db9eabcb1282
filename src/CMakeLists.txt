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

add_agent_library(caulk-audit agent/audit/audit.c agent/audit/image.c agent/audit/redirect.c agent/audit/tls_room.c)
target_link_options(caulk-audit PRIVATE -nostdlib)

add_agent_library(caulk-agent
  agent/call.c agent/cfi_x86_64.c agent/children.c agent/containers.c agent/effects.c agent/foreign_x86_64.c
  agent/handles.c agent/lookups.c agent/misuse.c agent/modules.c agent/process.c agent/references.c agent/release.c
  agent/scopes.c agent/site.c agent/spares.c agent/table.c agent/stack_memory.c agent/stacks.c agent/tallies.c agent/thread.c
  agent/thunk_x86_64.S agent/walk_x86_64.c bare/map.c bare/program.c recording/history.c recording/writer.c)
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
add_library(caulk-core STATIC embedded_specs.c embedded_wrappers.c
  bare/map.c bare/program.c bare/sys.c bare/text.c
  base/fail.c base/memory.c base/utf8.c
  spec/declarations.c spec/row.c spec/scanner.c spec/spec.c
  recording/collection.c recording/history.c recording/reader.c recording/run.c
  symbols/binary.c symbols/demangle.c symbols/places.c symbols/symbols.c symbols/tail_calls.c
  analysis/authorship.c analysis/blind_spots.c analysis/findings.c analysis/growth.c analysis/leaks.c analysis/misuse.c
  analysis/pairing.c analysis/series.c analysis/sources.c analysis/stacks.c analysis/verdict.c analysis/wrappers.c
  report/json.c report/printer.c report/source_line.c report/text.c report/text_finding.c
  report/text_misuse.c report/text_stack.c
  launch/child.c launch/environment.c launch/workspace.c)
target_include_directories(caulk-core PUBLIC . "${LIBDW_INCLUDE_DIR}" "${JANSSON_INCLUDE_DIR}")
target_compile_definitions(caulk-core PRIVATE CAULK_AGENT_FOLDER="../${agent_folder}")
target_link_libraries(caulk-core PUBLIC "${LIBDW_LIBRARY}" "${LIBELF_LIBRARY}" "${JANSSON_LIBRARY}" ${CMAKE_DL_LIBS})
if(CAULK_SANITIZE)
  target_compile_options(caulk-core PUBLIC -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(caulk-core PUBLIC -fsanitize=address,undefined)
endif()

add_executable(caulk cli/apis.c cli/deliver.c cli/main.c cli/options.c cli/output_file.c cli/report.c cli/run.c)
set_target_properties(caulk PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_compile_definitions(caulk PRIVATE CAULK_VERSION="${PROJECT_VERSION}")
target_link_libraries(caulk PRIVATE caulk-core)
add_dependencies(caulk caulk-agent caulk-audit)
install(TARGETS caulk DESTINATION bin)
