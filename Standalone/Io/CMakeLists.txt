add_library(gpureco_io STATIC
  flat_file.cpp
  table.cpp
  detail/bytes/byte_source.cpp
  detail/bytes/fingerprint.cpp
  detail/bytes/optional_module.cpp
  detail/bytes/output_file.cpp
  detail/columns/checks.cpp
  detail/columns/event_columns.cpp
  detail/csv/events.cpp
  detail/csv/header.cpp
  detail/csv/narrowing.cpp
  detail/csv/reader.cpp
  detail/csv/spool.cpp
  detail/csv/writer.cpp
  detail/events/conversion.cpp
  detail/events/event_list.cpp
  detail/events/file_names.cpp
  detail/hdf5/event_file.cpp
  detail/hdf5/stored_table.cpp
  detail/text/cells.cpp
  detail/text/line_reader.cpp)
target_link_libraries(gpureco_io
  PUBLIC gpureco::base $<BUILD_INTERFACE:FastFloat::fast_float>
  PRIVATE gpureco::backends fmt::fmt ZLIB::ZLIB ${CMAKE_DL_LIBS} $<BUILD_INTERFACE:Boost::headers>)
gpureco_build_quickly(gpureco_io -O2)

option(GPURECO_WITH_HDF5 "Read and write HDF5 files, where the library is present" ON)
if(GPURECO_WITH_HDF5)
  enable_language(C)  # FindHDF5 compiles a C program.
  find_package(HDF5 1.10.7 COMPONENTS C)
  if(HDF5_FOUND)
    gpureco_add_optional_module(gpureco_hdf5 HDF5::HDF5 detail/hdf5/module.cpp)
    target_compile_options(gpureco_hdf5 PRIVATE $<$<CONFIG:Release>:-O2>)
  endif()
endif()
