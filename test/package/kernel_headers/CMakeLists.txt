cmake_minimum_required(VERSION 3.22)
project(kernel_headers LANGUAGES CXX)

find_package(gpureco REQUIRED)

# These two are written from the manual.
add_library(my_program OBJECT snippets.cpp)
include(first_kernel.cmake)
target_compile_options(my_program PRIVATE -fsyntax-only)

gpureco_add_kernels(scaling NAMESPACE scaling TABLE kernels/scale.def BODIES kernels/scale.h)
add_custom_target(opencl_source DEPENDS "${PROJECT_BINARY_DIR}/scaling/scaling.cl")
