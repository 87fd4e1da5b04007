find_path(GPURECO_XXHASH_DIR xxhash.h REQUIRED DOC "The folder of xxhash.h, from libxxhash-dev")

gpureco_add_kernels(gpureco_compression_kernels NAMESPACE gpureco::tpc::detail::ctf::kernels
  TABLE compression.def TYPES data.h BODIES tables.h streams.h)

target_sources(gpureco_tpc PRIVATE
  arrangement.cpp compression.cpp container.cpp layout.cpp restoration.cpp)
target_include_directories(gpureco_tpc SYSTEM PRIVATE "${GPURECO_XXHASH_DIR}")
target_link_libraries(gpureco_tpc PRIVATE gpureco_compression_kernels)
