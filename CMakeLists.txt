cmake_minimum_required(VERSION 3.22)
project(gpureco VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Event reconstruction on GPUs and CPUs, with a TPC tracker")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(GPURECO_WERROR "Treat warnings as errors" OFF)
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${GPURECO_WERROR}>:-Werror>)

include(GNUInstallDirs)
include(cmake/build_time.cmake)
include(cmake/gpureco_add_kernels.cmake)

add_subdirectory(Base)
add_subdirectory(Backends)
add_subdirectory(Kernels/Common)
add_subdirectory(Kernels/Tpc)

option(GPURECO_BUILD_STANDALONE "Build the gpureco binary" ${PROJECT_IS_TOP_LEVEL})
if(GPURECO_BUILD_STANDALONE)
  add_subdirectory(Standalone)
endif()

include(cmake/install.cmake)

option(GPURECO_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
if(GPURECO_BUILD_TESTS)
  enable_testing()
  include(cmake/gpureco_add_test.cmake)
  add_subdirectory(test)
endif()

option(GPURECO_WITH_PYTHON "Build the Python package, where Python and pybind11 are present" OFF)
if(GPURECO_WITH_PYTHON AND GPURECO_BUILD_STANDALONE)
  add_subdirectory(python)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(benchmarks EXCLUDE_FROM_ALL)
  include(cmake/doxygen.cmake)
endif()
