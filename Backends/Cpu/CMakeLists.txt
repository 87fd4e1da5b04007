find_package(fmt REQUIRED)
find_package(TBB REQUIRED)

add_library(gpureco_cpu STATIC
  cpu_backend.cpp cpu_device.cpp host_facts.cpp parallel_loop.cpp)
add_library(gpureco::cpu ALIAS gpureco_cpu)
target_link_libraries(gpureco_cpu PUBLIC gpureco::base PRIVATE TBB::tbb fmt::fmt)
gpureco_build_quickly(gpureco_cpu -O2)
