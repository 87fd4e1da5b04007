cmake_minimum_required(VERSION 3.22)
project(own_backend LANGUAGES CXX)

find_package(gpureco 0.1 REQUIRED)

add_executable(own_backend main.cpp)
target_link_libraries(own_backend PRIVATE gpureco::common)
