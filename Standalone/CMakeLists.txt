find_package(Boost REQUIRED COMPONENTS program_options)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_library(gpureco_simulation STATIC simulation/flight.cpp simulation/simulation.cpp)
target_link_libraries(gpureco_simulation PUBLIC gpureco::tpc)

add_library(gpureco_input STATIC
  hdf5/event_file.cpp
  input/byte_source.cpp
  input/cells.cpp
  input/cluster_spool.cpp
  input/csv_events.cpp
  input/csv_header.cpp
  input/csv_reader.cpp
  input/csv_tables.cpp
  input/event_list.cpp
  input/line_reader.cpp
  input/placement.cpp
  input/preparation.cpp
  optional_module.cpp)
target_link_libraries(gpureco_input
  PUBLIC gpureco_simulation FastFloat::fast_float fmt::fmt ZLIB::ZLIB PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(gpureco_input PUBLIC GPURECO_VERSION="${PROJECT_VERSION}")

add_subdirectory(page)

# All of the binary but main(), so that tests can reach it.
add_library(gpureco_standalone STATIC
  cli/command.cpp
  cli/console.cpp
  cli/help.cpp
  cli/options.cpp
  cli/supervisor.cpp
  commands/compare.cpp
  commands/config.cpp
  commands/convert.cpp
  commands/devices.cpp
  commands/generate.cpp
  commands/run.cpp
  commands/tune.cpp
  hdf5/conversion.cpp
  output/csv_writer.cpp
  output/json_report.cpp
  output/observers.cpp
  output/output_file.cpp
  output/receipts.cpp
  output/summary.cpp
  output/trace_file.cpp
  output/track_files.cpp
  page/page.cpp
  page/page_observer.cpp
  page/scene.cpp
  qa/figures.cpp
  qa/matching.cpp
  qa/qa_observer.cpp
  qa/tally.cpp
  qa/truth_files.cpp
  ranks/courier.cpp
  ranks/dispatcher.cpp
  ranks/job.cpp
  ranks/launch.cpp
  run/event_loop.cpp
  run/field_check.cpp
  run/ledger.cpp
  run/progress.cpp
  run/run_report.cpp
  run/selection.cpp
  run/tracker.cpp
  settings.cpp)
target_link_libraries(gpureco_standalone
  PUBLIC gpureco_input gpureco::backends
  PRIVATE gpureco_page_template Boost::program_options nlohmann_json::nlohmann_json)
# No time is spent in this code, so it is built for a quick first start.
target_compile_options(gpureco_standalone PRIVATE $<$<CONFIG:Release>:-O1>)

# Parsing the same headers for every file would take most of the build.
set_target_properties(gpureco_simulation gpureco_input gpureco_standalone PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 14)

add_executable(gpureco main.cpp)
target_link_libraries(gpureco PRIVATE gpureco_standalone)

# Loaded on demand: a plain run neither needs these libraries nor waits for them to load.
function(gpureco_add_optional_module name library)
  add_library(${name} MODULE ${ARGN})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_definitions(${name} PRIVATE GPURECO_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${name} PRIVATE ${library})
  set_target_properties(${name} PROPERTIES
    CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
    INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(gpureco ${name})
endfunction()

option(GPURECO_WITH_HDF5 "Read and write HDF5 files, where the library is present" ON)
option(GPURECO_WITH_MPI "Run as several ranks, where MPI is present" ON)
if(GPURECO_WITH_HDF5)
  enable_language(C)  # FindHDF5 compiles a C program.
  find_package(HDF5 1.10.7 COMPONENTS C)
  if(HDF5_FOUND)
    gpureco_add_optional_module(gpureco_hdf5 HDF5::HDF5 hdf5/module.cpp)
    target_compile_options(gpureco_hdf5 PRIVATE $<$<CONFIG:Release>:-O2>)
  endif()
endif()
if(GPURECO_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
  if(MPI_FOUND)
    gpureco_add_optional_module(gpureco_mpi MPI::MPI_CXX ranks/module.cpp)
  endif()
endif()
