find_package(Boost REQUIRED)
find_package(fmt REQUIRED)

add_library(gpureco_opencl_api INTERFACE)
target_include_directories(gpureco_opencl_api INTERFACE "${PROJECT_SOURCE_DIR}")
target_link_libraries(gpureco_opencl_api INTERFACE OpenCL::OpenCL)
target_compile_definitions(gpureco_opencl_api INTERFACE
  CL_TARGET_OPENCL_VERSION=300 CL_USE_DEPRECATED_OPENCL_1_2_APIS)

# Everything but the entry point is a static library, so that tests can reach its pure functions.
add_library(gpureco_opencl_core STATIC
  absent_drivers.cpp api.cpp build_plan.cpp context.cpp device_facts.cpp discovery.cpp doorbell.cpp
  first_launch.cpp host_guard.cpp memory.cpp program.cpp program_loader.cpp queue.cpp)
target_link_libraries(gpureco_opencl_core PUBLIC gpureco_opencl_api Boost::headers
  PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
gpureco_build_quickly(gpureco_opencl_core)

gpureco_add_backend_library(gpureco_opencl SOURCES backend.cpp LIBRARIES gpureco_opencl_core)
