# The package gpureco. PYTHONPATH=build/python imports it from the build, and the component "python"
# is the content of its wheel.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  find_package(pybind11 2.10 CONFIG)
endif()
if(NOT pybind11_FOUND AND SKBUILD)
  message(FATAL_ERROR "gpureco: the package needs Python's headers; on Debian, install python3-dev")
elseif(NOT pybind11_FOUND)
  message(STATUS "gpureco: without Python's headers and pybind11, the Python package is left out")
  return()
endif()

find_package(fmt REQUIRED)

set(package "${CMAKE_CURRENT_BINARY_DIR}/gpureco")
Python_add_library(gpureco_python MODULE WITH_SOABI
  native/arrays.cpp native/calibration.cpp native/engines.cpp native/events.cpp native/frames.cpp
  native/module.cpp native/propagation.cpp native/results.cpp native/setup.cpp native/survey.cpp)
target_link_libraries(gpureco_python PRIVATE gpureco_tpc_workflow fmt::fmt pybind11::headers)
target_link_options(gpureco_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
target_compile_definitions(gpureco_python PRIVATE GPURECO_VERSION="${PROJECT_VERSION}")
gpureco_build_quickly(gpureco_python)
# The modules that are loaded on demand lie beside it in the wheel, and are found by its run path.
set_target_properties(gpureco_python PROPERTIES OUTPUT_NAME _native CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN")

file(GLOB sources CONFIGURE_DEPENDS gpureco/*.py gpureco/*.pyi gpureco/py.typed)
file(MAKE_DIRECTORY "${package}")
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME)
  file(CREATE_LINK "${source}" "${package}/${name}" SYMBOLIC)
endforeach()

install(FILES ${sources} DESTINATION gpureco COMPONENT python EXCLUDE_FROM_ALL)
foreach(library IN ITEMS gpureco_python gpureco_opencl gpureco_cuda gpureco_hdf5)
  if(TARGET ${library})
    install(TARGETS ${library} LIBRARY DESTINATION gpureco COMPONENT python EXCLUDE_FROM_ALL)
  endif()
endforeach()

if(GPURECO_BUILD_TESTS)
  add_subdirectory(test)
endif()
