# Built on request only: cmake --build build --target NAME
find_package(fmt REQUIRED)
gpureco_add_kernels(look_up_kernels NAMESPACE gpureco::benchmarks::kernels
  TABLE kernels/look_up.def BODIES kernels/look_up.h)
add_executable(condition_updates condition_updates.cpp)
target_link_libraries(condition_updates PRIVATE look_up_kernels gpureco::base fmt::fmt)

if(TARGET gpureco_frame_files)
  add_executable(long_frames long_frames.cpp)
  target_link_libraries(long_frames PRIVATE gpureco_frame_files fmt::fmt)
  add_executable(compression compression.cpp)
  target_link_libraries(compression PRIVATE gpureco_frame_files fmt::fmt)
endif()

find_package(benchmark QUIET)
find_package(Boost QUIET)
if(NOT benchmark_FOUND)
  message(STATUS "gpureco: without Google Benchmark, the benchmarks are left out")
  return()
endif()

if(TARGET gpureco_tpc_formats)
  add_executable(parse_benchmark parse_benchmark.cpp)
  target_link_libraries(parse_benchmark PRIVATE gpureco_tpc_formats fmt::fmt benchmark::benchmark_main)
endif()

if(Boost_FOUND AND TARGET gpureco_opencl)
  add_executable(algorithms algorithms.cpp)
  target_link_libraries(algorithms PRIVATE
    gpureco::common benchmark::benchmark Boost::headers ${OpenCL_LIBRARY})
  target_compile_definitions(algorithms PRIVATE CL_TARGET_OPENCL_VERSION=120)

  gpureco_add_kernels(counting_kernels NAMESPACE gpureco::benchmarks::kernels
    TABLE kernels/counting.def BODIES kernels/counting.h)
  add_executable(framework_cost first_result.cpp framework_cost.cpp raw_device.cpp)
  target_link_libraries(framework_cost PRIVATE
    counting_kernels gpureco_opencl_core gpureco::tpc benchmark::benchmark Boost::headers)
  target_compile_definitions(framework_cost PRIVATE BOOST_DISABLE_ASSERTS)
  set_target_properties(framework_cost PROPERTIES UNITY_BUILD ON)
  if(TARGET gpureco_test_driver)
    add_dependencies(framework_cost gpureco_test_driver)
  endif()
endif()
