add_library(gpureco_tpc_formats STATIC layout.cpp placement.cpp preparation.cpp truth.cpp)
target_link_libraries(gpureco_tpc_formats PUBLIC gpureco_io gpureco_simulation PRIVATE fmt::fmt)
set_target_properties(gpureco_tpc_formats PROPERTIES UNITY_BUILD ON)
