add_library(gpureco_simulation STATIC flight.cpp simulation.cpp)
target_link_libraries(gpureco_simulation PUBLIC gpureco::tpc)
set_target_properties(gpureco_simulation PROPERTIES UNITY_BUILD ON)
