# What the tracker needs is a library of its own, so that building the binary skips the rest.
gpureco_add_kernels(gpureco_common_kernels NAMESPACE gpureco::common::detail::kernels
  TABLE kernels/common.def TYPES kernels/data.h BODIES kernels/scan.h kernels/bucket_sort.h)
add_library(gpureco_common_core STATIC algorithms.cpp)
target_link_libraries(gpureco_common_core PUBLIC gpureco::base PRIVATE gpureco_common_kernels)

gpureco_add_kernels(gpureco_reduction_kernels NAMESPACE gpureco::common::detail::reduction
  TABLE kernels/reduction.def TYPES kernels/data.h BODIES kernels/reduction.h)
foreach(bits IN ITEMS 32 64)
  gpureco_add_kernels(gpureco_radix${bits}_kernels NAMESPACE gpureco::common::detail::radix${bits}
    TABLE kernels/radix_sort.def TYPES kernels/key${bits}.h BODIES kernels/radix_sort.h)
endforeach()

add_library(gpureco_common STATIC reduce_and_sort.cpp)
add_library(gpureco::common ALIAS gpureco_common)
target_link_libraries(gpureco_common PUBLIC gpureco_common_core
  PRIVATE gpureco_reduction_kernels gpureco_radix32_kernels gpureco_radix64_kernels)
