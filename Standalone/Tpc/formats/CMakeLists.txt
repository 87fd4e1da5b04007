add_library(gpureco_tpc_formats STATIC layout.cpp placement.cpp preparation.cpp truth.cpp)
target_link_libraries(gpureco_tpc_formats PUBLIC gpureco_io gpureco_simulation PRIVATE fmt::fmt)
gpureco_build_quickly(gpureco_tpc_formats -O2)
