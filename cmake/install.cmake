# The installed prefix, which may be moved: libraries, headers, the binary, presets, the CMake
# package and the pkg-config file. CPack makes a .deb of it.
include(CMakePackageConfigHelpers)

# Adds to the list `libraries` the target and all targets of this project that it links.
function(_gpureco_collect_libraries target)
  get_target_property(aliased ${target} ALIASED_TARGET)
  if(aliased)
    set(target ${aliased})
  endif()
  if(target IN_LIST libraries)
    return()
  endif()
  list(APPEND libraries ${target})
  get_target_property(linked ${target} INTERFACE_LINK_LIBRARIES)
  string(REGEX MATCHALL "gpureco(::|_)[a-z0-9_]+" linked "${linked}")
  foreach(library IN LISTS linked)
    _gpureco_collect_libraries(${library})
  endforeach()
  set(libraries ${libraries} PARENT_SCOPE)
endfunction()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/gpureco")
set(header_dir "${CMAKE_INSTALL_INCLUDEDIR}/gpureco")
set(libraries "")
_gpureco_collect_libraries(gpureco_common)
_gpureco_collect_libraries(gpureco_tpc)
set(pkgconfig_libraries "")
foreach(library IN LISTS libraries)
  string(REPLACE "gpureco_" "" short_name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${short_name})
  get_target_property(type ${library} TYPE)
  if(NOT type STREQUAL "INTERFACE_LIBRARY")
    string(APPEND pkgconfig_libraries " -l${library}")
  endif()
endforeach()

install(TARGETS ${libraries} EXPORT gpureco INCLUDES DESTINATION "${header_dir}")
install(EXPORT gpureco NAMESPACE gpureco:: FILE gpureco-targets.cmake DESTINATION "${package_dir}")
foreach(optional IN ITEMS gpureco gpureco_opencl gpureco_cuda gpureco_hdf5 gpureco_mpi)
  if(TARGET ${optional})
    install(TARGETS ${optional} LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  endif()
endforeach()

if(TARGET gpureco)
  set_target_properties(gpureco_io PROPERTIES EXPORT_NAME io)
  set_target_properties(gpureco_runner PROPERTIES EXPORT_NAME runner)
  install(TARGETS gpureco_io gpureco_runner EXPORT gpureco-runner)
  install(EXPORT gpureco-runner NAMESPACE gpureco:: FILE gpureco-runner-targets.cmake
    DESTINATION "${package_dir}")
  install(DIRECTORY Standalone/Io Standalone/Runner DESTINATION "${header_dir}/Standalone"
    FILES_MATCHING PATTERN "*.hpp" PATTERN detail EXCLUDE)
  install(PROGRAMS scripts/import-vsd DESTINATION "${CMAKE_INSTALL_BINDIR}" RENAME gpureco-import-vsd)
endif()

install(DIRECTORY Base DESTINATION "${header_dir}" FILES_MATCHING REGEX "\\.(hpp|h|inc)$"
  PATTERN detail EXCLUDE)
install(FILES Kernels/Tpc/detector.hpp Kernels/Tpc/event.h
  Kernels/Tpc/compression.hpp
  Kernels/Tpc/frame.hpp Kernels/Tpc/frames.hpp Kernels/Tpc/tracking.hpp
  Kernels/Tpc/calibration.hpp Kernels/Tpc/propagation.hpp Kernels/Tpc/residual.h
  DESTINATION "${header_dir}/Kernels/Tpc")
install(FILES Kernels/Tpc/kernels/data.h DESTINATION "${header_dir}/Kernels/Tpc/kernels")
install(FILES Kernels/Common/algorithms.hpp DESTINATION "${header_dir}/Kernels/Common")
install(DIRECTORY config DESTINATION "${CMAKE_INSTALL_DATADIR}/gpureco")
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/gpureco")

configure_file(cmake/gpureco-config.cmake.in gpureco-config.cmake @ONLY)
write_basic_package_version_file(gpureco-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/gpureco-config.cmake" "${PROJECT_BINARY_DIR}/gpureco-config-version.cmake"
  cmake/gpureco_add_kernels.cmake cmake/gpureco_spirv_tools.cmake
  cmake/check_source.cmake cmake/embed_code.cmake cmake/flatten_source.cmake
  cmake/gpureco_ptx.cmake cmake/embed_ptx.cmake cmake/cuda_builtins.cuh cmake/module.cu.in
  cmake/module.cl.in cmake/module.cpp.in cmake/module.hpp.in cmake/module_cpu.cpp.in
  DESTINATION "${package_dir}")

file(RELATIVE_PATH pkgconfig_to_prefix "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
configure_file(cmake/gpureco.pc.in gpureco.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/gpureco.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The gpureco developers")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/deb_dependencies.cmake")
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libfmt-dev, libtbb-dev")
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "pocl-opencl-icd | opencl-icd")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
    "clang-15, llvm-spirv-15, spirv-tools, libboost-program-options-dev, zlib1g-dev")
  include(CPack)
endif()
