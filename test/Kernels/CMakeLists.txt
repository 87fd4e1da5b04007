gpureco_add_test(kernels_test SOURCES detector_test.cpp LIBRARIES gpureco::tpc)
