gpureco_add_kernels(sample_kernels NAMESPACE gpureco::test::kernels TABLE kernels/sample.def
  TYPES kernels/sample_types.h BODIES kernels/sample.h)

add_subdirectory(Base)
add_subdirectory(kernels)
add_subdirectory(Kernels)
add_subdirectory(Standalone)
add_subdirectory(fuzz)
add_subdirectory(manual)
add_subdirectory(package)
if(TARGET gpureco_opencl)
  add_subdirectory(Backends/OpenCL)
endif()
