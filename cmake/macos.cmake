# Cross-compiles for macOS on Apple silicon with zig, whose path is ZIG. A Mac itself needs no toolchain file.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_PROCESSOR arm64)
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES ZIG)

# CMake wants each tool to be one word.
foreach(tool "cc -target aarch64-macos.12.0" ar ranlib)
  string(REGEX MATCH "^[a-z]+" name "${tool}")
  set(zig_${name} "${CMAKE_BINARY_DIR}/zig/${name}")
  file(WRITE "${CMAKE_BINARY_DIR}/${name}" "#!/bin/sh\nexec '${ZIG}' ${tool} \"$@\"\n")
  file(COPY "${CMAKE_BINARY_DIR}/${name}" DESTINATION "${CMAKE_BINARY_DIR}/zig"
       FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
  file(REMOVE "${CMAKE_BINARY_DIR}/${name}")
endforeach()
set(CMAKE_C_COMPILER "${zig_cc}")
set(CMAKE_C_FLAGS_INIT -fno-omit-frame-pointer) # as Apple's ABI demands
set(CMAKE_AR "${zig_ar}" CACHE FILEPATH "")
set(CMAKE_RANLIB "${zig_ranlib}" CACHE FILEPATH "")

# Nothing is installed from this build, so no library's name has to be edited.
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "")

# zig describes only libSystem. The folder holds descriptions of the rest that caulk links with.
set(CMAKE_LIBRARY_PATH /lib)
set(CMAKE_FIND_ROOT_PATH "${CMAKE_CURRENT_LIST_DIR}/macos")
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)

# The command's libraries have no build for macOS here. This machine's headers serve, and the calls stay open.
foreach(header csv jansson jansson_config curses ncurses_dll unctrl)
  file(COPY /usr/include/${header}.h DESTINATION "${CMAKE_BINARY_DIR}/borrowed")
endforeach()
foreach(library JANSSON LIBCSV NCURSES)
  set(${library}_INCLUDE_DIR "${CMAKE_BINARY_DIR}/borrowed" CACHE PATH "")
  set(${library}_LIBRARY -Wl,-undefined,dynamic_lookup CACHE STRING "")
endforeach()
