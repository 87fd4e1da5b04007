add_subdirectory(simulation)
add_subdirectory(formats)
add_subdirectory(frames)

add_library(gpureco_tpc_workflow STATIC
  apparatus.cpp
  calibrate/command.cpp
  calibrate/error_fit.cpp
  compression/commands.cpp
  display/display.cpp
  display/scene.cpp
  frame_workflow.cpp
  frames/analyses.cpp
  generate_frames.cpp
  qa/figures.cpp
  qa/frame_matching.cpp
  qa/matching.cpp
  qa/plausibility.cpp
  qa/qa.cpp
  qa/tally.cpp
  refit_workflow.cpp
  settings.cpp
  workflow.cpp)
target_link_libraries(gpureco_tpc_workflow
  PUBLIC gpureco::runner gpureco_frame_files
  PRIVATE Boost::headers cereal::cereal fmt::fmt nlohmann_json::nlohmann_json)
gpureco_build_quickly(gpureco_tpc_workflow)
gpureco_embed_web(gpureco_tpc_workflow gpureco_display.hpp gpureco::tpc::app::web display/web
  html=sections.html style=display.css
  script=scene.js,view.js,time_view.js,dedx.js,steering.js,details.js,display.js,plots.js,start.js)
