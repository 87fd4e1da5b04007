# Run with cmake -P in a module's folder. Compiles NAME.cu with NVCC to NAME.ptx, and writes
# NAME_cuda.inc, the C++ that defines `ptx` and `why_no_ptx`.
#
# A module may be right for OpenCL and the CPU, and still not be CUDA. Unless MUST_BUILD is set,
# it then goes without PTX, and keeps the reason for whoever runs it on that backend.
cmake_minimum_required(VERSION 3.22)

# nvcc's default target is the oldest that it knows. The host's compiler only preprocesses.
execute_process(
  COMMAND "${NVCC}" --ptx --fmad=false --ftz=false --prec-div=true --prec-sqrt=true -w
          --allow-unsupported-compiler -Wno-deprecated-gpu-targets "${NAME}.cu" -o "${NAME}.ptx"
  RESULT_VARIABLE status OUTPUT_VARIABLE log ERROR_VARIABLE log)
if(status EQUAL 0)
  file(READ "${NAME}.ptx" ptx)
  set(why "")
else()
  set(ptx "")
  set(why "nvcc could not compile it (${status}):\n${log}")
  if(MUST_BUILD)
    message(FATAL_ERROR "${NAME}: ${why}")
  endif()
  message(WARNING "${NAME} will not run with backend = cuda, because ${why}")
  file(WRITE "${NAME}.ptx" "")
endif()

set(code "")
foreach(text IN ITEMS ptx why)
  string(APPEND code "constexpr char ${text}_text[] = R\"gpureco_text(${${text}})gpureco_text\";\n")
endforeach()
file(WRITE "${NAME}_cuda.inc" "${code}
constexpr std::string_view ptx(ptx_text, sizeof ptx_text - 1);
constexpr std::string_view why_no_ptx(why_text, sizeof why_text - 1);
")
