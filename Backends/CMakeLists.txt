find_package(fmt REQUIRED)

add_subdirectory(Cpu)

gpureco_add_kernels(gpureco_rehearsal_kernels NAMESPACE gpureco::detail::rehearsal
  TABLE Rehearsal/endless.def BODIES Rehearsal/endless.h)
gpureco_add_kernels(gpureco_self_test NAMESPACE gpureco::detail::self_test
  TABLE Rehearsal/self_test.def BODIES Rehearsal/self_test.h)

add_library(gpureco_backends STATIC backend_library.cpp
  Builtin/builtin_backends.cpp driver_environment.cpp)
add_library(gpureco::backends ALIAS gpureco_backends)
target_link_libraries(gpureco_backends
  PUBLIC gpureco::base
  PRIVATE gpureco::cpu gpureco_rehearsal_kernels gpureco_self_test fmt::fmt ${CMAKE_DL_LIBS})
target_compile_definitions(gpureco_backends PRIVATE
  GPURECO_VERSION="${PROJECT_VERSION}" GPURECO_LIBDIR="${CMAKE_INSTALL_LIBDIR}")
set_target_properties(gpureco_backends PROPERTIES UNITY_BUILD ON)

# Whoever links gpureco::base gets the backends. CMake puts a link directory on the program's run
# path, which is how the libraries that are loaded on demand are found.
target_link_libraries(gpureco_base INTERFACE $<LINK_ONLY:gpureco_backends>)
target_link_directories(gpureco_base INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/lib>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}>")

option(GPURECO_WITH_OPENCL "Build the OpenCL backend where the loader and headers are present" ON)
if(GPURECO_WITH_OPENCL)
  find_package(OpenCL)
endif()
if(GPURECO_WITH_OPENCL AND OpenCL_FOUND)
  add_subdirectory(OpenCL)
  add_dependencies(gpureco_backends gpureco_opencl)
endif()
