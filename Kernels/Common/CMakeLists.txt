gpureco_add_kernels(gpureco_common_kernels NAMESPACE gpureco::common::detail::kernels
  TABLE kernels/common.def TYPES kernels/data.h BODIES kernels/scan.h kernels/sort.h)

add_library(gpureco_common STATIC algorithms.cpp)
add_library(gpureco::common ALIAS gpureco_common)
target_link_libraries(gpureco_common PUBLIC gpureco::base PRIVATE gpureco_common_kernels)
