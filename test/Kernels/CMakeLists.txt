gpureco_add_test(kernels_test EVERY_BACKEND
  SOURCES detector_test.cpp fit_test.cpp frames_test.cpp hard_input_test.cpp reference_fit.cpp
    tracker_modes_test.cpp tracking_test.cpp worn_detector_test.cpp
  LIBRARIES gpureco::tpc gpureco::common gpureco::backends gpureco_simulation)
gpureco_add_test(analysis_test EVERY_BACKEND
  SOURCES propagation_test.cpp refit_test.cpp
  LIBRARIES gpureco::tpc gpureco::backends gpureco_simulation)
gpureco_add_test(clusters_test EVERY_BACKEND
  SOURCES clusters_test.cpp LIBRARIES gpureco::tpc gpureco::backends)
gpureco_add_test(compression_test EVERY_BACKEND
  SOURCES compression_test.cpp
  LIBRARIES gpureco::tpc gpureco::backends gpureco_simulation)
