add_library(gpureco_runner STATIC
  workflow.cpp
  detail/cli/command_line.cpp
  detail/cli/program.cpp
  detail/commands/check.cpp
  detail/commands/check_part.cpp
  detail/commands/command.cpp
  detail/commands/compare.cpp
  detail/commands/config.cpp
  detail/commands/convert.cpp
  detail/commands/devices.cpp
  detail/commands/generate.cpp
  detail/commands/help.cpp
  detail/commands/main.cpp
  detail/commands/own_command.cpp
  detail/commands/run.cpp
  detail/commands/stream_checks.cpp
  detail/commands/tune.cpp
  detail/process/console.cpp
  detail/process/own_program.cpp
  detail/process/progress.cpp
  detail/process/supervisor.cpp
  detail/process/warnings.cpp
  detail/output/json_report.cpp
  detail/output/observers.cpp
  detail/output/page.cpp
  detail/output/receipts.cpp
  detail/output/result_file.cpp
  detail/output/result_folder.cpp
  detail/output/summary.cpp
  detail/output/trace_file.cpp
  detail/ranks/dispatcher.cpp
  detail/ranks/job.cpp
  detail/ranks/launch.cpp
  detail/ranks/messages.cpp
  detail/ranks/mpi_thread.cpp
  detail/run/event_loop.cpp
  detail/run/proven_devices.cpp
  detail/run/recorder.cpp
  detail/run/run_report.cpp
  detail/run/selection.cpp
  detail/run/supervised_chain.cpp
  detail/run/trial.cpp)
add_library(gpureco::runner ALIAS gpureco_runner)
target_link_libraries(gpureco_runner
  PUBLIC gpureco::base gpureco_io
  PRIVATE Boost::program_options fmt::fmt ZLIB::ZLIB
          $<BUILD_INTERFACE:cereal::cereal> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Receipts name the build by it.
target_link_options(gpureco_runner INTERFACE LINKER:--build-id)
add_dependencies(gpureco_runner gpureco_modules)
gpureco_build_quickly(gpureco_runner)
gpureco_embed_web(gpureco_runner gpureco_page.hpp gpureco::runner::detail::web detail/output/web
  html=page.html style=page.css,charts.css,narrow.css elements=elements.js
  script=overview.js,sections.js)

option(GPURECO_WITH_MPI "Run as several ranks, where MPI is present" ON)
if(GPURECO_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
  if(MPI_FOUND)
    gpureco_add_optional_module(gpureco_mpi MPI::MPI_CXX detail/ranks/module.cpp)
  endif()
endif()
