include("${CMAKE_CURRENT_LIST_DIR}/gpureco_ptx.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/gpureco_spirv_tools.cmake")

set(GPURECO_INSTRUCTION_SETS "scalar;baseline;avx2;avx512" CACHE STRING
  "The instruction sets that kernels are compiled for. Fewer make a quicker build")

# gpureco_add_kernels(NAME NAMESPACE ns TABLE file [TYPES header...] BODIES header...)
#
# Builds a kernel module as the static library NAME. Code that links it includes "NAME.hpp", which
# declares ns::module() and a type in ns for each kernel. TYPES are the headers that host code
# shares with the kernels. BODIES hold the kernels, and are compiled inside ns.
function(gpureco_add_kernels name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAMESPACE;TABLE" "TYPES;BODIES")
  if(NOT arg_NAMESPACE OR NOT arg_TABLE OR NOT arg_BODIES OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gpureco_add_kernels(${name}) takes NAMESPACE, TABLE, BODIES and TYPES")
  endif()
  set(templates "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  get_filename_component(table "${arg_TABLE}" ABSOLUTE)
  _gpureco_include_lines(include_types ${arg_TYPES})
  _gpureco_include_lines(include_bodies ${arg_BODIES})

  add_library(${name} STATIC "${out}/${name}.cpp")
  target_include_directories(${name} PUBLIC "$<BUILD_INTERFACE:${out}>")
  target_link_libraries(${name} PUBLIC gpureco::base)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)

  _gpureco_add_cpu_code()
  _gpureco_add_opencl_code()
  _gpureco_add_cuda_code()
  configure_file("${templates}/module.hpp.in" "${out}/${name}.hpp" @ONLY)
  configure_file("${templates}/module.cpp.in" "${out}/${name}.cpp" @ONLY)
endfunction()

# The two parts below read the variables of gpureco_add_kernels, as the templates do.
function(_gpureco_add_cpu_code)
  set(instruction_sets ${GPURECO_INSTRUCTION_SETS})
  if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(REMOVE_ITEM instruction_sets avx2 avx512)
  endif()
  set(scalar_flags -DGR_LANES=1)
  set(baseline_flags -DGR_LANES=4)
  set(avx2_flags -DGR_LANES=8 -mavx2)
  set(avx512_flags -DGR_LANES=16 -mavx512f -mavx512dq -mavx512bw -mavx512vl)
  # The same bits everywhere, whatever the flags of the project around us; no double literals.
  set(exact_flags -fno-fast-math -ffp-contract=off -fno-math-errno -fno-trapping-math
                  -Werror=double-promotion -Werror=float-conversion)
  # A project with no build type gets fast kernels too. Its own -O, coming later, wins.
  if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
    target_compile_options(${name} BEFORE PRIVATE "$<$<CONFIG:>:-O2>")
  endif()
  set(cpu_declarations "")
  set(cpu_codes "")
  foreach(isa IN LISTS instruction_sets)
    if(NOT ${isa}_flags)
      message(FATAL_ERROR "GPURECO_INSTRUCTION_SETS takes scalar, baseline, avx2 and avx512: ${isa}")
    endif()
    set(source "${out}/${name}_${isa}.cpp")
    configure_file("${templates}/module_cpu.cpp.in" "${source}" @ONLY)
    target_sources(${name} PRIVATE "${source}")
    set_source_files_properties("${source}" PROPERTIES
      COMPILE_OPTIONS "${exact_flags};${${isa}_flags}" SKIP_UNITY_BUILD_INCLUSION ON)
    string(APPEND cpu_declarations
      "namespace cpu_${isa} { extern const ::gpureco::detail::CpuEntry* const entry_table; }\n")
    string(APPEND cpu_codes "{\"${isa}\", cpu_${isa}::entry_table}, ")
  endforeach()
  set(cpu_declarations "${cpu_declarations}" PARENT_SCOPE)
  set(cpu_codes "${cpu_codes}" PARENT_SCOPE)
endfunction()

# NAME.cl, the whole OpenCL source in one file, stays in the build folder for tools to read.
function(_gpureco_add_opencl_code)
  set(source "${out}/${name}.cl")
  configure_file("${templates}/module.cl.in" "${source}.in" @ONLY)
  add_custom_command(OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" "-DINPUT=${source}.in" "-DOUTPUT=${source}" "-DDEPFILE=${source}.d"
            "-DINCLUDE_DIRS=$<JOIN:$<TARGET_PROPERTY:${name},INCLUDE_DIRECTORIES>,|>"
            -P "${templates}/flatten_source.cmake"
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${source}" "-DCOMPILER=${CMAKE_CXX_COMPILER}"
            "-DCOMPILER_WORDS=${CMAKE_CXX_COMPILER_ARG1}"
            -P "${templates}/check_source.cmake"
    DEPENDS "${source}.in" "${templates}/flatten_source.cmake" "${templates}/check_source.cmake"
    DEPFILE "${source}.d" COMMENT "Gathering and checking the OpenCL source of ${name}" VERBATIM)

  _gpureco_spirv_lane_widths(widths)
  set(spirv_files "")
  foreach(lanes IN LISTS widths)
    set(spirv "${out}/${name}_${lanes}.spv")
    _gpureco_spirv_commands(commands "${GPURECO_CLANG}" "${GPURECO_LLVM_SPIRV}" "${source}"
                            ${lanes} "${spirv}")
    add_custom_command(OUTPUT "${spirv}" ${commands} DEPENDS "${source}"
      COMMENT "Building SPIR-V of ${name}, lane width ${lanes}" VERBATIM)
    list(APPEND spirv_files "${spirv}")
  endforeach()

  set(embedded "${out}/${name}_opencl.inc")
  list(JOIN widths "|" widths)
  add_custom_command(OUTPUT "${embedded}"
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE=${source}" "-DSTEM=${out}/${name}" "-DLANES=${widths}"
            "-DOUTPUT=${embedded}" -P "${templates}/embed_code.cmake"
    DEPENDS "${source}" ${spirv_files} "${templates}/embed_code.cmake"
    COMMENT "Embedding the OpenCL code of ${name}" VERBATIM)
  target_sources(${name} PRIVATE "${embedded}")
  set_source_files_properties("${out}/${name}.cpp" PROPERTIES
    COMPILE_OPTIONS -Wno-overlength-strings OBJECT_DEPENDS "${embedded}")
endfunction()

function(_gpureco_include_lines result)
  set(lines "")
  foreach(header IN LISTS ARGN)
    get_filename_component(header "${header}" ABSOLUTE)
    string(APPEND lines "#include \"${header}\"\n")
  endforeach()
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()
