if(GPURECO_PYTHON)
  add_test(NAME Manual.links COMMAND "${GPURECO_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/links_test.py")
endif()
