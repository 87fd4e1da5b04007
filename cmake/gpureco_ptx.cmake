# The part of gpureco_add_kernels that makes PTX, for the CUDA backend. CUDAToolkit_ROOT chooses a
# toolkit.
option(GPURECO_WITH_CUDA "Embed PTX and build the CUDA backend where the toolkit is present" ON)

# Gives nvcc and the folders of cuda.h, or nothing.
function(_gpureco_find_cuda nvcc headers)
  get_property(searched GLOBAL PROPERTY _gpureco_nvcc SET)
  if(NOT searched)
    if(GPURECO_WITH_CUDA)
      find_package(CUDAToolkit QUIET)
    endif()
    if(GPURECO_WITH_CUDA AND CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
      set_property(GLOBAL PROPERTY _gpureco_nvcc "${CUDAToolkit_NVCC_EXECUTABLE}")
      set_property(GLOBAL PROPERTY _gpureco_cuda_headers "${CUDAToolkit_INCLUDE_DIRS}")
      message(STATUS "gpureco kernels: PTX from ${CUDAToolkit_NVCC_EXECUTABLE}")
    else()
      set_property(GLOBAL PROPERTY _gpureco_nvcc "")
      message(STATUS "gpureco kernels: no PTX, which needs GPURECO_WITH_CUDA and the CUDA toolkit")
    endif()
  endif()
  get_property(found GLOBAL PROPERTY _gpureco_nvcc)
  set(${nvcc} "${found}" PARENT_SCOPE)
  get_property(found GLOBAL PROPERTY _gpureco_cuda_headers)
  set(${headers} "${found}" PARENT_SCOPE)
endfunction()

# Reads the variables of gpureco_add_kernels. NAME.ptx stays in the build folder for tools to read.
function(_gpureco_add_cuda_code)
  _gpureco_find_cuda(nvcc headers)
  if(NOT nvcc)
    set(cuda_code "constexpr std::string_view ptx;\nconstexpr std::string_view why_no_ptx = \"it \
was built without the CUDA toolkit, or with GPURECO_WITH_CUDA=OFF\";" PARENT_SCOPE)
    return()
  endif()
  set(stem "${out}/${name}")
  configure_file("${templates}/module.cu.in" "${stem}.cu" @ONLY)
  add_custom_command(OUTPUT "${stem}_cuda.inc" BYPRODUCTS "${stem}.ptx"
    COMMAND "${CMAKE_COMMAND}" "-DNVCC=${nvcc}" "-DNAME=${name}" "-DMUST_BUILD=${GPURECO_WERROR}"
            -P "${templates}/embed_ptx.cmake"
    WORKING_DIRECTORY "${out}"
    DEPENDS "${stem}.cl" "${stem}.cu" "${templates}/embed_ptx.cmake"
            "${templates}/cuda_builtins.cuh"
    COMMENT "Building PTX of ${name}" VERBATIM)
  target_sources(${name} PRIVATE "${stem}_cuda.inc")
  set_property(SOURCE "${stem}.cpp" APPEND PROPERTY OBJECT_DEPENDS "${stem}_cuda.inc")
  set(cuda_code "#include \"${name}_cuda.inc\"" PARENT_SCOPE)
endfunction()
