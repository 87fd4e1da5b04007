# scripts/fuzz builds and runs these with libFuzzer. Here they are only kept compiling.
add_library(fuzz_targets OBJECT csv.cpp ctf.cpp detector.cpp settings.cpp)
target_link_libraries(fuzz_targets PRIVATE gpureco_tpc_formats)
target_compile_options(fuzz_targets PRIVATE -O0)
