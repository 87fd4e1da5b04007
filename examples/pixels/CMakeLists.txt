cmake_minimum_required(VERSION 3.22)
project(pixels LANGUAGES CXX)

find_package(gpureco REQUIRED COMPONENTS runner)

gpureco_add_kernels(pixel_kernels NAMESPACE pixels::kernels
  TABLE kernels/pixels.def TYPES kernels/types.h BODIES kernels/clustering.h kernels/positions.h)

add_executable(pixels main.cpp toy_detector.cpp)
target_link_libraries(pixels PRIVATE pixel_kernels gpureco::common gpureco::runner)
