cmake_minimum_required(VERSION 3.22)
project(flow_graph LANGUAGES CXX)

find_package(gpureco 0.1 REQUIRED)
find_package(TBB REQUIRED)

add_executable(flow_graph main.cpp)
target_link_libraries(flow_graph PRIVATE gpureco::tpc TBB::tbb)
