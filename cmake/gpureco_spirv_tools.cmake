# Finds spirv-val, and a clang and an llvm-spirv of one LLVM version, the newest that work together.
# Set GPURECO_CLANG and GPURECO_LLVM_SPIRV to choose others.
option(GPURECO_WITH_SPIRV "Embed SPIR-V in kernel modules where the tools are present" ON)

# Gives the commands that turn OpenCL C into validated SPIR-V, each after the word COMMAND.
# LLVM's own passes stay off because they make invalid modules; the driver optimises anyway.
function(_gpureco_spirv_commands result clang translator source lanes output)
  set(${result}
    COMMAND "${clang}" -x cl -cl-std=CL1.2 -target spir64 -O2 -Xclang -disable-llvm-passes
            -ffp-contract=off -Xclang -cl-ext=-cl_khr_fp64 -Werror -DGR_LANES=${lanes}
            -emit-llvm -c "${source}" -o "${output}.bc"
    COMMAND "${translator}" --spirv-max-version=1.2 "${output}.bc" -o "${output}.unchecked"
    COMMAND "${GPURECO_SPIRV_VAL}" --target-env opencl2.2 "${output}.unchecked"
    COMMAND "${CMAKE_COMMAND}" -E rename "${output}.unchecked" "${output}"
    PARENT_SCOPE)
endfunction()

function(_gpureco_spirv_tools_work result clang translator)
  set(probe "${CMAKE_BINARY_DIR}/CMakeFiles/gpureco_probe")
  file(WRITE "${probe}.cl" "kernel void probe(global uint* x) { atomic_add(x, 1U); }\n")
  _gpureco_spirv_commands(words "${clang}" "${translator}" "${probe}.cl" 1 "${probe}.spv")
  set(${result} FALSE PARENT_SCOPE)
  set(command "")
  foreach(word IN LISTS words ITEMS COMMAND)
    if(NOT word STREQUAL "COMMAND")
      list(APPEND command "${word}")
    elseif(command)
      execute_process(COMMAND ${command} RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
      if(NOT status EQUAL 0)
        return()
      endif()
      set(command "")
    endif()
  endforeach()
  set(${result} TRUE PARENT_SCOPE)
endfunction()

function(_gpureco_find_compiler_pair)
  set(suffixes "")
  foreach(version RANGE 11 40)
    list(PREPEND suffixes "-${version}")
  endforeach()
  foreach(suffix IN LISTS suffixes ITEMS "")
    unset(_gpureco_clang)
    unset(_gpureco_translator)
    find_program(_gpureco_translator "llvm-spirv${suffix}" NO_CACHE)
    find_program(_gpureco_clang "clang${suffix}" NO_CACHE)
    if(_gpureco_clang AND _gpureco_translator)
      _gpureco_spirv_tools_work(works "${_gpureco_clang}" "${_gpureco_translator}")
      if(works)
        set(GPURECO_CLANG "${_gpureco_clang}" CACHE FILEPATH "Compiles kernels to LLVM IR" FORCE)
        set(GPURECO_LLVM_SPIRV "${_gpureco_translator}" CACHE FILEPATH "Makes SPIR-V of it" FORCE)
        return()
      endif()
    endif()
  endforeach()
endfunction()

# Gives the lane widths to embed SPIR-V for: none without the tools.
function(_gpureco_spirv_lane_widths result)
  get_property(searched GLOBAL PROPERTY _gpureco_spirv_searched)
  set_property(GLOBAL PROPERTY _gpureco_spirv_searched TRUE)
  if(GPURECO_WITH_SPIRV AND NOT searched)
    find_program(GPURECO_SPIRV_VAL spirv-val)
    if(GPURECO_SPIRV_VAL AND NOT (GPURECO_CLANG AND GPURECO_LLVM_SPIRV))
      _gpureco_find_compiler_pair()
    endif()
  endif()
  if(GPURECO_WITH_SPIRV AND GPURECO_SPIRV_VAL AND GPURECO_CLANG AND GPURECO_LLVM_SPIRV)
    set(${result} 1 4 8 16 PARENT_SCOPE)
    set(outcome "SPIR-V from ${GPURECO_CLANG} and ${GPURECO_LLVM_SPIRV}")
  else()
    set(${result} "" PARENT_SCOPE)
    set(outcome "source only; SPIR-V needs GPURECO_WITH_SPIRV, clang, llvm-spirv and spirv-val")
  endif()
  if(NOT searched)
    message(STATUS "gpureco kernels: ${outcome}")
  endif()
endfunction()
