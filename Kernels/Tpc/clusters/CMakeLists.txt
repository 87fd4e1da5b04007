gpureco_add_kernels(gpureco_cluster_kernels NAMESPACE gpureco::tpc::detail::clusters::kernels
  TABLE kernels/clusters.def
  TYPES kernels/data.h
  BODIES kernels/peaks.h kernels/shapes.h kernels/list.h)

target_sources(gpureco_tpc PRIVATE
  detail/clusteriser.cpp detail/order.cpp detail/pad_plane.cpp detail/parts.cpp)
target_link_libraries(gpureco_tpc PRIVATE gpureco_cluster_kernels)
