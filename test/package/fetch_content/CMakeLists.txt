cmake_minimum_required(VERSION 3.22)
project(fetches_gpureco LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(gpureco GIT_REPOSITORY "${GPURECO_URL}" GIT_TAG main)
FetchContent_MakeAvailable(gpureco)

add_executable(minimal "${gpureco_SOURCE_DIR}/examples/minimal/main.cpp")
target_link_libraries(minimal PRIVATE gpureco::tpc gpureco::base)
install(TARGETS minimal)

if(NOT COMMAND gpureco_add_kernels OR TARGET opencl_test OR CMAKE_BUILD_TYPE)
  message(FATAL_ERROR "A subproject brings its function, but no tests and no build type")
endif()
