add_library(gpureco_test_driver SHARED
  driver/platform_calls.cpp driver/program_calls.cpp driver/queue_calls.cpp driver/script.cpp)
target_include_directories(gpureco_test_driver PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(gpureco_test_driver PUBLIC gpureco_opencl_api PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(gpureco_test_driver PRIVATE -O1)
set_target_properties(gpureco_test_driver PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_library(foreign_backend MODULE foreign_backend.cpp)
target_include_directories(foreign_backend PRIVATE "${PROJECT_SOURCE_DIR}")
set_target_properties(foreign_backend PROPERTIES OUTPUT_NAME gpureco_foreign
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

gpureco_add_test(opencl_test
  SOURCES build_test.cpp decisions_test.cpp devices_test.cpp faults_test.cpp library_test.cpp
          pocl_test.cpp program_cache_test.cpp
  LIBRARIES gpureco_opencl_core gpureco::base gpureco_test_driver sample_kernels
  PROPERTIES ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test/cache")
target_compile_definitions(opencl_test PRIVATE FOREIGN_BACKEND_DIR="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(opencl_test foreign_backend)
