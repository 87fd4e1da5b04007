cmake_minimum_required(VERSION 3.22)
project(vertex_finder LANGUAGES CXX)

find_package(gpureco 0.1 REQUIRED)

gpureco_add_kernels(vertex_kernels NAMESPACE vertex::kernels
  TABLE kernels/vertex.def TYPES kernels/types.h BODIES kernels/vertex.h)

add_executable(vertex_finder main.cpp toy_collision.cpp)
target_link_libraries(vertex_finder PRIVATE vertex_kernels gpureco::tpc)
