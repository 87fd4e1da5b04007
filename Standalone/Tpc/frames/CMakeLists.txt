add_library(gpureco_frame_files STATIC calibration_file.cpp files.cpp folders.cpp truth_file.cpp)
target_link_libraries(gpureco_frame_files PUBLIC gpureco_tpc_formats PRIVATE Boost::headers fmt::fmt)
set_target_properties(gpureco_frame_files PROPERTIES UNITY_BUILD ON)
