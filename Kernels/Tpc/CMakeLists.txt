# The presets are the files of config/detectors/, embedded so that the library needs no data path.
set(detector_presets "")
foreach(preset IN ITEMS alice-run1 alice-run3)
  set(file "${PROJECT_SOURCE_DIR}/config/detectors/${preset}.ini")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" text)
  string(APPEND detector_presets "{\"${preset}\", R\"preset(${text})preset\"},\n")
endforeach()
configure_file(detector_presets.cpp.in detector_presets.cpp @ONLY)

find_package(Boost REQUIRED)
find_package(fmt REQUIRED)

gpureco_add_kernels(gpureco_tpc_kernels NAMESPACE gpureco::tpc::detail::kernels
  TABLE kernels/tpc.def
  TYPES event.h kernels/data.h
  BODIES grid/locating.h find/following.h find/sharing.h find/selection.h
         merge/partners.h merge/assembly.h timing/timing.h fit/output.h)
gpureco_add_kernels(gpureco_refit_kernels NAMESPACE gpureco::tpc::detail::refit
  TABLE refit/refit.def
  TYPES event.h residual.h kernels/data.h refit/data.h
  BODIES refit/refit.h)

add_library(gpureco_tpc STATIC
  calibration.cpp
  tracking.cpp
  detail/geometry.cpp
  detail/known_event.cpp
  detail/maps.cpp
  detector.cpp
  detector_text.cpp
  frames.cpp
  frames/frame_queue.cpp
  frames/slicing.cpp
  frames/stitching.cpp
  frames/tracking_stage.cpp
  propagation/propagator.cpp
  propagation/trajectory.cpp
  "${CMAKE_CURRENT_BINARY_DIR}/detector_presets.cpp")
add_library(gpureco::tpc ALIAS gpureco_tpc)
target_link_libraries(gpureco_tpc PUBLIC gpureco::base PRIVATE gpureco_common_core gpureco_tpc_kernels fmt::fmt
  gpureco_refit_kernels $<BUILD_INTERFACE:Boost::headers>)
gpureco_build_quickly(gpureco_tpc -O3)
add_subdirectory(clusters)
add_subdirectory(compression)
