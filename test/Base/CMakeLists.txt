find_package(rapidcheck REQUIRED)

gpureco_add_kernels(mixing_kernels NAMESPACE gpureco::test::mixing TABLE ../kernels/mixing.def
  BODIES ../kernels/mixing.h)
gpureco_add_kernels(sifting_kernels NAMESPACE gpureco::test::sifting TABLE ../kernels/sifting.def
  BODIES ../kernels/sifting.h)

gpureco_add_test(base_test EVERY_BACKEND
  SOURCES allocation_test.cpp chains_test.cpp decisions_test.cpp events_test.cpp failures_test.cpp
          graphs_test.cpp memory_test.cpp settings_test.cpp streams_test.cpp
          fork_test.cpp proof_test.cpp shortage_test.cpp stray_writes_test.cpp times_test.cpp
          batches_test.cpp devices_test.cpp service_test.cpp ../Backends/Cpu/cpu_test.cpp
  LIBRARIES gpureco::base gpureco::cpu gpureco_rehearsal_kernels mixing_kernels sample_kernels
            sifting_kernels rapidcheck)

find_program(GPURECO_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH)
find_program(GPURECO_PYTHON python3)
if(GPURECO_PYTHON)
  add_test(NAME Layers COMMAND "${GPURECO_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/layers_test.py")
endif()
