find_package(GTest REQUIRED)
include(GoogleTest)

# A test that only says why it is skipped.
function(gpureco_skip_without_cuda name)
  add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "Skipped: built without the CUDA toolkit")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
endfunction()

# gpureco_add_test(NAME [EVERY_BACKEND] SOURCES file... [LIBRARIES target...]
#                  [PROPERTIES name value...])
#
# A GoogleTest program whose cases CTest runs one by one, under the label NAME. It is one
# unoptimised translation unit, because compiling the tests takes longer than running them.
# With EVERY_BACKEND, the suites of test/support/backends.hpp run as one test for each variant,
# NAME.VARIANT, because starting a driver takes longer than most cases do.
function(gpureco_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EVERY_BACKEND" "" "SOURCES;LIBRARIES;PROPERTIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gmock_main)
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${name} PRIVATE GPURECO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    TEST_FILTER "-EveryBackend/*" PROPERTIES TIMEOUT 300 LABELS ${name} ${arg_PROPERTIES})
  if(NOT arg_EVERY_BACKEND)
    return()
  endif()
  foreach(variant IN ITEMS cpu_1_thread cpu_2_threads opencl opencl_gpu_shape spirv cuda)
    if(variant STREQUAL "cuda" AND NOT TARGET gpureco_cuda)
      gpureco_skip_without_cuda(${name}.cuda)
      continue()
    endif()
    add_test(NAME ${name}.${variant}
      COMMAND ${name} "--gtest_filter=EveryBackend/*/${variant}" --gtest_brief=1)
    set(environment "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test/cache")
    if(variant STREQUAL "spirv")
      list(APPEND environment GPURECO_TEST_SPIRV=1)
    elseif(variant STREQUAL "cuda")
      add_dependencies(${name} cuda_stand_in)
      list(APPEND environment GPURECO_TEST_CUDA=1
           "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:cuda_stand_in>")
    endif()
    set_tests_properties(${name}.${variant} PROPERTIES
      TIMEOUT 300 LABELS ${name} ENVIRONMENT "${environment}"
      FAIL_REGULAR_EXPRESSION " 0 tests from 0 test suites"
      SKIP_REGULAR_EXPRESSION "Skipped.no device for ${variant}" ${arg_PROPERTIES})
  endforeach()
endfunction()
