# What the wheel has beside the Python package. An installer puts the command into its bin/ and the rest into
# its libexec/, so the command starts without Python.
set(wheel_library_folder "${SKBUILD_DATA_DIR}/${agent_folder}")
install(TARGETS caulk DESTINATION "${SKBUILD_SCRIPTS_DIR}" COMPONENT wheel)
foreach(name caulk-agent caulk-audit caulk-dry caulk-plugin)
  if(TARGET ${name})
    install(TARGETS ${name} DESTINATION "${wheel_library_folder}" COMPONENT wheel)
  endif()
endforeach()
if(NOT caulk_system STREQUAL "linux")
  return()
endif()

# Unlike a RUNPATH, an RPATH also serves the libraries' own needs.
set_target_properties(caulk PROPERTIES INSTALL_RPATH "$ORIGIN/../${agent_folder}/bundled")
target_link_options(caulk PRIVATE LINKER:--disable-new-dtags)
install(CODE "
  set(command \"${SKBUILD_SCRIPTS_DIR}/caulk\")
  set(prefix \"${SKBUILD_DATA_DIR}\")
  set(folder \"${wheel_library_folder}\")
  set(conda \"${CONDA}\")
  set(python \"${Python_EXECUTABLE}\")
  set(scripts \"${PROJECT_SOURCE_DIR}/scripts\")
  set(built \"$<TARGET_FILE:caulk>\")
  set(strip \"${CMAKE_STRIP}\")" COMPONENT wheel)
install(CODE [[
  file(GLOB own "${folder}/*.so")
  execute_process(COMMAND "${strip}" --strip-debug "${command}" ${own})
  if(conda)
    execute_process(COMMAND "${python}" "${scripts}/bundle.py" "${command}" "${conda}/libraries" "${folder}" "${prefix}"
                    RESULT_VARIABLE failed)
    if(failed)
      message(FATAL_ERROR "The libraries could not be bundled")
    endif()
  else()
    file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${built}" RESOLVED_DEPENDENCIES_VAR libraries
         PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|m|dl|rt|pthread))\.so")
    file(MAKE_DIRECTORY "${folder}/bundled")
    foreach(library IN LISTS libraries)
      get_filename_component(name "${library}" NAME)
      configure_file("${library}" "${folder}/bundled/${name}" COPYONLY)
    endforeach()
  endif()
]] COMPONENT wheel)
