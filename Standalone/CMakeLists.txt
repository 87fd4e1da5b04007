add_library(gpureco_simulation STATIC simulation/flight.cpp simulation/simulation.cpp)
target_link_libraries(gpureco_simulation PUBLIC gpureco::tpc)
