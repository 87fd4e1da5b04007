gpureco_add_kernels(library_kernels NAMESPACE gpureco::test::library TABLE library.def
  TYPES library_types.h BODIES library_atomics.h library_debug.h library_maths.h)

gpureco_add_test(library_test EVERY_BACKEND
  SOURCES atomics_test.cpp debug_test.cpp maths_test.cpp symmetric_test.cpp
    ../Kernels/algorithms_test.cpp
  LIBRARIES gpureco::common library_kernels)

if(GPURECO_PYTHON)
  add_test(NAME KernelMistakes
    COMMAND "${GPURECO_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/mistakes_test.py")
  set_tests_properties(KernelMistakes PROPERTIES ENVIRONMENT "CXX=${CMAKE_CXX_COMPILER}")
endif()
