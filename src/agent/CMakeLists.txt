# What runs inside the watched program.
include(CheckCCompilerFlag)
include(CheckIPOSupported)
find_package(Threads REQUIRED)

function(add_agent_library name kind)
  platform_sources(shared languages.c link.c ../bare/libc_*.c ../bare/rank.c ../bare/sys_*.c ../bare/text.c
                   ../recording/run.c)
  platform_sources(own ${ARGN})
  add_library(${name} ${kind} ${own} ${shared})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden
                                           LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${agent_folder}")
  # It must not call into libc behind the source's back.
  target_compile_options(${name} PRIVATE -fno-stack-protector -U_FORTIFY_SOURCE -fno-sanitize=all
                                         -fno-strict-aliasing)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
  install(TARGETS ${name} DESTINATION ${agent_folder})
endfunction()

set(agent_patterns *.c *.S ../bare/map.c ../bare/program_*.c ../recording/history.c ../recording/writer.c)

add_agent_library(caulk-agent MODULE ${agent_patterns})
add_agent_library(caulk-audit MODULE audit/*.c)
add_dependencies(caulk-agent caulk-audit)
target_link_options(caulk-audit PRIVATE -nostdlib)
set_source_files_properties(../bare/libc_linux.c PROPERTIES COMPILE_OPTIONS "-ffreestanding;-fno-lto")
foreach(name caulk-agent caulk-audit)
  target_link_options(${name} PRIVATE -Wl,-z,now,-z,defs,-z,noexecstack,-Bsymbolic)
  if(caulk_processor STREQUAL "x86_64")
    target_compile_options(${name} PRIVATE -mgeneral-regs-only) # see foreign.h
  else()
    target_link_options(${name} PRIVATE -Wl,-z,max-page-size=65536)
  endif()
endforeach()
if(caulk_processor STREQUAL "aarch64")
  check_c_compiler_flag(-mbranch-protection=standard can_protect_branches)
  foreach(name caulk-agent caulk-audit)
    target_compile_options(${name} PRIVATE $<$<BOOL:${can_protect_branches}>:-mbranch-protection=standard>)
  endforeach()
  # Outlined atomics ask libc what the processor can do.
  check_c_compiler_flag(-mno-outline-atomics can_inline_atomics)
  target_compile_options(caulk-audit PRIVATE $<$<BOOL:${can_inline_atomics}>:-mno-outline-atomics>)
endif()

# The hot path runs through a dozen files, and the calls between them would be much of its cost.
check_ipo_supported(RESULT can_inline_across_files LANGUAGES C)
set_target_properties(caulk-agent PROPERTIES INTERPROCEDURAL_OPTIMIZATION ${can_inline_across_files})
target_compile_options(caulk-agent PRIVATE -O2)
target_link_libraries(caulk-agent PRIVATE Threads::Threads)
