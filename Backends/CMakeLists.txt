add_subdirectory(Cpu)

gpureco_add_kernels(gpureco_rehearsal_kernels NAMESPACE gpureco::detail::rehearsal
  TABLE Rehearsal/endless.def BODIES Rehearsal/endless.h)

add_library(gpureco_backends STATIC builtin_backends.cpp)
add_library(gpureco::backends ALIAS gpureco_backends)
target_link_libraries(gpureco_backends
  PUBLIC gpureco::base PRIVATE gpureco::cpu gpureco_rehearsal_kernels)
