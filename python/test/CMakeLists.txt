file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE ".*/test_(.*).py" "Python.\\1" name "${file}")
  add_test(NAME ${name} COMMAND Python::Interpreter -B -m pytest -p no:cacheprovider -q -rs "${file}")
  set_tests_properties(${name} PROPERTIES LABELS python_test TIMEOUT 600
    ENVIRONMENT "GPURECO_BUILD_DIR=${PROJECT_BINARY_DIR}")
  file(STRINGS "${file}" uses_opencl REGEX "opencl")
  if(uses_opencl)  # So that one test builds the program, and the rest find it cached.
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK opencl_program)
  endif()
endforeach()
