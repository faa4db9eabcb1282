# The others need CANN, CUDA or cuTENSOR. The tests build them against stand-ins.
add_executable(quickstart quickstart.c)
target_link_libraries(quickstart PRIVATE caulk::caulk)
add_executable(pipelines pipelines.c)
target_link_libraries(pipelines PRIVATE caulk::caulk OpenCL::OpenCL)
