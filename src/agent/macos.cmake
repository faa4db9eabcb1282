# dyld takes interposing only from a dylib.
add_agent_library(caulk-agent SHARED ${agent_patterns})
find_library(METAL_LIBRARY Metal REQUIRED)
find_library(OBJC_LIBRARY objc REQUIRED)
target_link_libraries(caulk-agent PRIVATE "${METAL_LIBRARY}" "${OBJC_LIBRARY}")
