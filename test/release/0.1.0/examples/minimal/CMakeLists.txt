cmake_minimum_required(VERSION 3.22)
project(minimal LANGUAGES CXX)

find_package(gpureco 0.1 REQUIRED)

add_executable(minimal main.cpp)
target_link_libraries(minimal PRIVATE gpureco::tpc)
