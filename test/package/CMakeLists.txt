# Programs built against a sanitized package would need its flags, and show nothing new.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize" OR NOT TARGET gpureco)
  return()
endif()

# Never built here: they give the linter the examples' generated headers.
set(kernels "${PROJECT_SOURCE_DIR}/examples/vertex_finder/kernels")
gpureco_add_kernels(vertex_kernels NAMESPACE vertex::kernels
  TABLE "${kernels}/vertex.def" TYPES "${kernels}/types.h" BODIES "${kernels}/vertex.h")
set(kernels "${PROJECT_SOURCE_DIR}/examples/pixels/kernels")
gpureco_add_kernels(pixel_kernels NAMESPACE pixels::kernels TABLE "${kernels}/pixels.def"
  TYPES "${kernels}/types.h" BODIES "${kernels}/clustering.h" "${kernels}/positions.h")
set_target_properties(vertex_kernels pixel_kernels PROPERTIES EXCLUDE_FROM_ALL ON)

set(environment "CXX=${CMAKE_CXX_COMPILER}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
                "WITH_OPENCL=$<$<TARGET_EXISTS:gpureco_opencl>:1>"
                "WITH_HDF5=$<$<TARGET_EXISTS:gpureco_hdf5>:1>"
                "WITH_MPI=$<$<TARGET_EXISTS:gpureco_mpi>:1>")
set(script "${CMAKE_CURRENT_SOURCE_DIR}/check")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}")
file(STRINGS "${script}" definitions REGEX "^case_[a-z_]+\\(")
string(REGEX MATCHALL "case_[a-z_]+" cases "${definitions}")
list(TRANSFORM cases REPLACE "^case_" "")

foreach(case IN LISTS cases)
  add_test(NAME Package.${case} COMMAND "${script}" "${PROJECT_BINARY_DIR}" ${case})
  set_tests_properties(Package.${case} PROPERTIES
    LABELS package ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 900)
  if(NOT case STREQUAL "installs")
    set_tests_properties(Package.${case} PROPERTIES FIXTURES_REQUIRED prefix)
  endif()
endforeach()
set_tests_properties(Package.installs PROPERTIES FIXTURES_SETUP prefix RESOURCE_LOCK opencl_program)

if(GPURECO_PYTHON)
  add_test(NAME Package.bundle
    COMMAND "${GPURECO_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/bundle_test.py" "${PROJECT_BINARY_DIR}")
  set_tests_properties(Package.bundle PROPERTIES
    LABELS package RESOURCE_LOCK opencl_program SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endif()
