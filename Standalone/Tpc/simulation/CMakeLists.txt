add_library(gpureco_simulation STATIC
  flight.cpp
  frame_simulation.cpp
  imperfections.cpp
  maps.cpp
  particle_source.cpp
  readout.cpp
  simulation.cpp
  transport.cpp)
target_link_libraries(gpureco_simulation PUBLIC gpureco::tpc)
set_target_properties(gpureco_simulation PROPERTIES UNITY_BUILD ON)
# Tests simulate much, so this is optimised in a build for debugging too.
target_compile_options(gpureco_simulation PRIVATE -O2)
