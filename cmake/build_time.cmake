# What keeps the build short.

# gpureco_build_quickly(TARGET [LEVEL])
#
# Compiles the target's sources as one file, because parsing and instantiating the same templates
# for each would take most of the build. A build for editing gets smaller groups. LEVEL replaces
# the -O3 of a release build. The default, -O1, suits code without loops over data.
function(gpureco_build_quickly target)
  set(level ${ARGN} -O1)
  list(GET level 0 level)
  set(group 0)
  if(CMAKE_BUILD_TYPE MATCHES "^(Debug|None)$")
    set(group 16)
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE ${group})
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:${level}>)
endfunction()

# -DGPURECO_THIS_MACHINE_ONLY=ON leaves out what this machine cannot run, or has no use for: other
# vector instructions than its widest, and CUDA without a driver. It holds for one run of CMake, so
# that nobody gets such a build without having asked for it.
set(partial_build_mark "${PROJECT_BINARY_DIR}/this-machine-only")
file(REMOVE "${partial_build_mark}")
if(GPURECO_THIS_MACHINE_ONLY)
  file(STRINGS /proc/cpuinfo cpu_flags REGEX "^flags" LIMIT_COUNT 1)
  set(GPURECO_INSTRUCTION_SETS scalar baseline)  # The GPU shape runs as scalar code.
  if(cpu_flags MATCHES " avx512vl")
    set(GPURECO_INSTRUCTION_SETS scalar avx512)
  elseif(cpu_flags MATCHES " avx2")
    set(GPURECO_INSTRUCTION_SETS scalar avx2)
  endif()
  find_library(nvidia_driver libcuda.so.1 PATHS /usr/lib/wsl/lib ENV LD_LIBRARY_PATH NO_CACHE)
  if(NOT nvidia_driver AND NOT EXISTS /proc/driver/nvidia)
    set(GPURECO_WITH_CUDA OFF)
  endif()
  file(TOUCH "${partial_build_mark}")
  install(CODE [[message(FATAL_ERROR "This build is for this machine only, as scripts/run makes it. \
Complete it first: cmake -B build && cmake --build build")]])
endif()
unset(GPURECO_THIS_MACHINE_ONLY CACHE)
