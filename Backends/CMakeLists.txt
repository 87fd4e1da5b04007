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
gpureco_build_quickly(gpureco_backends)

# Whoever links gpureco::base gets the backends. CMake puts a link directory on the program's run
# path, which is how the libraries that are loaded on demand are found.
target_link_libraries(gpureco_base INTERFACE $<LINK_ONLY:gpureco_backends>)
target_link_directories(gpureco_base INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/lib>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}>")

# gpureco_add_backend_library(NAME SOURCES file... LIBRARIES target...)
#
# A backend that is loaded on demand. It carries a hidden copy of the few parts of Base that it
# calls. It links Base's file and not its target, which would bring the other backends along.
function(gpureco_add_backend_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name} MODULE ${arg_SOURCES})
  add_dependencies(${name} gpureco_base)
  add_dependencies(gpureco_backends ${name})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} $<TARGET_FILE:gpureco_base> fmt::fmt)
  target_compile_definitions(${name} PRIVATE GPURECO_VERSION="${PROJECT_VERSION}")
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  gpureco_build_quickly(${name})
endfunction()

option(GPURECO_WITH_OPENCL "Build the OpenCL backend where the loader and headers are present" ON)
if(GPURECO_WITH_OPENCL)
  find_package(OpenCL)
endif()
if(GPURECO_WITH_OPENCL AND OpenCL_FOUND)
  add_subdirectory(OpenCL)
endif()

_gpureco_find_cuda(nvcc cuda_headers)
if(nvcc)
  add_subdirectory(Cuda)
endif()
