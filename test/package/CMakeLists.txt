# Programs built against a sanitized package would need its flags, and show nothing new.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize" OR NOT TARGET gpureco)
  return()
endif()

set(environment "CXX=${CMAKE_CXX_COMPILER}" "CMAKE_GENERATOR=${CMAKE_GENERATOR}"
                "WITH_OPENCL=$<$<TARGET_EXISTS:gpureco_opencl>:1>")
foreach(case IN ITEMS installs runs_without_the_opencl_loader vertex_finder minimal flow_graph
                      pkg_config_and_host_state manual_snippets kernel_headers deb fetch_content)
  add_test(NAME Package.${case}
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check" "${PROJECT_BINARY_DIR}" ${case})
  set_tests_properties(Package.${case} PROPERTIES
    LABELS package ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 900)
  if(case STREQUAL "installs")
    set_tests_properties(Package.${case} PROPERTIES FIXTURES_SETUP prefix)
  else()
    set_tests_properties(Package.${case} PROPERTIES FIXTURES_REQUIRED prefix)
  endif()
endforeach()
