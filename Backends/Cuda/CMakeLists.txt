add_library(gpureco_cuda_api INTERFACE)
target_include_directories(gpureco_cuda_api INTERFACE "${PROJECT_SOURCE_DIR}")
target_include_directories(gpureco_cuda_api SYSTEM INTERFACE ${cuda_headers})

find_package(Boost REQUIRED)
gpureco_add_backend_library(gpureco_cuda
  SOURCES api.cpp backend.cpp context.cpp discovery.cpp memory.cpp program.cpp queue.cpp
  LIBRARIES gpureco_cuda_api Boost::headers ${CMAKE_DL_LIBS})
