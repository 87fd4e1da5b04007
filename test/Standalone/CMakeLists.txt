gpureco_add_test(standalone_test
  SOURCES Io/csv_test.cpp Runner/dispatcher_test.cpp Runner/run_test.cpp Tpc/qa_test.cpp Tpc/frame_qa_test.cpp
          Tpc/formats_test.cpp Tpc/simulation_test.cpp Tpc/frame_simulation_test.cpp
  LIBRARIES gpureco_tpc_workflow z)

add_executable(toy Runner/toy.cpp)
target_link_libraries(toy PRIVATE gpureco::runner sample_kernels)
target_compile_options(toy PRIVATE -O0)
set_target_properties(toy PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test/bin")

# The tests of the binary as a whole are in Python, which costs no compile time.
find_program(GPURECO_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(GPURECO_PYTHON python3)
if(NOT GPURECO_PYTHON)
  message(STATUS "gpureco: without python3, the binary's end-to-end tests are left out")
  return()
endif()

# Each of these, preloaded, makes one OpenCL call block for ever.
foreach(call IN ITEMS clCreateContext clEnqueueReadBuffer clReleaseContext)
  add_library(blocking_${call} MODULE blocking_call.cpp)
  target_compile_definitions(blocking_${call} PRIVATE BLOCKING_CALL=${call})
endforeach()

foreach(module IN ITEMS calibrate commands compression failures frame_report frames hdf5
    import_vsd page proof ranks release resume same_bits seeing workflow)
  set(file "${CMAKE_CURRENT_SOURCE_DIR}/${module}_test.py")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(STRINGS "${file}" definitions REGEX "^    def test_")
  foreach(definition IN LISTS definitions)
    string(REGEX MATCH "test_([a-z0-9_]+)" method "${definition}")
    set(name "Binary.${module}.${CMAKE_MATCH_1}")
    add_test(NAME ${name} COMMAND "${GPURECO_PYTHON}" -B "${file}" -v "Test.${method}")
    set_tests_properties(${name} PROPERTIES
      LABELS binary_test TIMEOUT 600 SKIP_REGULAR_EXPRESSION "OK \\(skipped"
      ENVIRONMENT "GPURECO_BUILD_DIR=${PROJECT_BINARY_DIR}")
    if(name MATCHES "opencl")  # So that one of them builds the program, and the rest find it cached.
      set_tests_properties(${name} PROPERTIES RESOURCE_LOCK opencl_program)
    endif()
  endforeach()
endforeach()
