gpureco_add_test(standalone_test
  SOURCES simulation_test.cpp
  LIBRARIES gpureco_simulation)
