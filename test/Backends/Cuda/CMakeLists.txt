# Every kernel of the suite runs in the interpreter, so that is optimised in any build.
add_library(ptx_interpreter OBJECT
  ptx/arithmetic.cpp ptx/machine.cpp ptx/printing.cpp ptx/reader.cpp)
target_include_directories(ptx_interpreter PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_options(ptx_interpreter PRIVATE -O1 -ffp-contract=off)
set_target_properties(ptx_interpreter PROPERTIES UNITY_BUILD ON)

add_library(cuda_stand_in SHARED
  driver/device_calls.cpp driver/memory_calls.cpp driver/state.cpp driver/stream_calls.cpp)
target_link_libraries(cuda_stand_in PUBLIC gpureco_cuda_api PRIVATE ptx_interpreter)
target_compile_options(cuda_stand_in PRIVATE -O0)
# Like a real driver it has its own operator new, so a test that counts allocations counts ours.
target_link_options(cuda_stand_in PRIVATE
  -static-libstdc++ LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
set_target_properties(cuda_stand_in PROPERTIES UNITY_BUILD ON OUTPUT_NAME cuda SOVERSION 1)

gpureco_add_test(cuda_test SOURCES devices_test.cpp faults_test.cpp stand_in_test.cpp
  LIBRARIES gpureco::base cuda_stand_in sample_kernels
  PROPERTIES ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test/cache")
if(TARGET gpureco_opencl)
  target_sources(cuda_test PRIVATE auto_test.cpp)
  target_link_libraries(cuda_test PRIVATE gpureco_test_driver)
endif()

if(GPURECO_PYTHON AND TARGET gpureco)
  _gpureco_find_cuda(nvcc headers)
  add_test(NAME CudaTools COMMAND "${GPURECO_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/tools_test.py")
  set(environment "BINARY=$<TARGET_FILE:gpureco>" "STAND_IN=$<TARGET_FILE_DIR:cuda_stand_in>"
                  "BUILD=${PROJECT_BINARY_DIR}" "CMAKE=${CMAKE_COMMAND}" "NVCC=${nvcc}"
                  "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test/cache")
  set_tests_properties(CudaTools PROPERTIES LABELS cuda_test ENVIRONMENT "${environment}")
endif()
