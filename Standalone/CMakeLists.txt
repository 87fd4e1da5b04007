find_package(Boost REQUIRED COMPONENTS program_options)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(ZLIB REQUIRED)

add_library(gpureco_simulation STATIC simulation/flight.cpp simulation/simulation.cpp)
target_link_libraries(gpureco_simulation PUBLIC gpureco::tpc)

add_library(gpureco_input STATIC
  input/byte_source.cpp
  input/cells.cpp
  input/cluster_spool.cpp
  input/csv_events.cpp
  input/csv_header.cpp
  input/csv_reader.cpp
  input/event_list.cpp
  input/line_reader.cpp
  input/placement.cpp
  input/preparation.cpp)
target_link_libraries(gpureco_input
  PUBLIC gpureco_simulation FastFloat::fast_float fmt::fmt PRIVATE ZLIB::ZLIB)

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
  commands/devices.cpp
  commands/generate.cpp
  commands/run.cpp
  commands/tune.cpp
  output/csv_writer.cpp
  output/json_report.cpp
  output/observers.cpp
  output/output_file.cpp
  output/summary.cpp
  output/trace_file.cpp
  page/page.cpp
  page/page_observer.cpp
  page/scene.cpp
  qa/figures.cpp
  qa/matching.cpp
  qa/qa_observer.cpp
  qa/tally.cpp
  qa/truth_files.cpp
  run/event_loop.cpp
  run/ledger.cpp
  run/progress.cpp
  run/run_report.cpp
  run/selection.cpp
  run/tracker.cpp
  settings.cpp)
target_link_libraries(gpureco_standalone
  PUBLIC gpureco_input gpureco::backends
  PRIVATE gpureco_page_template Boost::program_options nlohmann_json::nlohmann_json)
target_compile_definitions(gpureco_standalone PUBLIC GPURECO_VERSION="${PROJECT_VERSION}")
# No time is spent in this code, so it is built for a quick first start.
target_compile_options(gpureco_standalone PRIVATE $<$<CONFIG:Release>:-O1>)

# Parsing the same headers for every file would take most of the build.
set_target_properties(gpureco_simulation gpureco_input gpureco_standalone PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)

add_executable(gpureco main.cpp)
target_link_libraries(gpureco PRIVATE gpureco_standalone)
