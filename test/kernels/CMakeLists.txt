gpureco_add_kernels(library_kernels NAMESPACE gpureco::test::library TABLE library.def
  TYPES library_types.h BODIES library_atomics.h library_debug.h library_maths.h)

gpureco_add_test(library_test EVERY_BACKEND
  SOURCES atomics_test.cpp debug_test.cpp maths_test.cpp symmetric_test.cpp
    ../Kernels/algorithms_test.cpp
  LIBRARIES gpureco::common library_kernels)

find_program(GPURECO_OCLGRIND oclgrind)
if(GPURECO_OCLGRIND AND TARGET gpureco_opencl)
  add_test(NAME library_test.oclgrind COMMAND "${GPURECO_OCLGRIND}" --data-races --check-api
    $<TARGET_FILE:library_test> "--gtest_filter=*AGroupReduces*gpu_shape:*OfOneDigit*gpu_shape")
  # Oclgrind exits with 0 whatever it finds, and names the kernel in each finding.
  set_tests_properties(library_test.oclgrind PROPERTIES TIMEOUT 600 LABELS library_test
    FAIL_REGULAR_EXPRESSION "Kernel: +gr_;Oclgrind - ; 0 tests from;SKIPPED")
endif()

if(GPURECO_PYTHON)
  add_test(NAME KernelMistakes
    COMMAND "${GPURECO_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/mistakes_test.py")
  set_tests_properties(KernelMistakes PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")
endif()
