#include "Standalone/cli/command.hpp"

#include <array>

namespace gpureco::standalone {

std::span<const Command> commands() {
  static constexpr std::array table = {
      Command{"run", "PATH...", "Reconstruct the events of files and folders; - is standard input",
              "output,json,qa,report,detector,bz,backend,threads,runs,first,count,config,set",
              "simulate,trace,device,gpu-only,program,in-flight,memory,warmup,preload,duration,"
              "resume,timeout-ms,on-failure,inject-fault,quiet",
              "gpureco run events/ --detector alice-run1 --bz=-0.5 --output tracks/", run_command},
      Command{"generate", "PATH",
              "Write simulated events with their truth, to a folder or .h5 file",
              "count,particles,seed,species,spectrum,mean-pt,secondaries,noise,pile-up,curlers,"
              "detector,bz,set",
              "config,quiet", "gpureco generate events/ -n 10 --particles 2000", generate_command},
      Command{"convert", "FROM TO", "Turn a folder of CSV files into one .h5 file, or back",
              "detector,bz,config,set", "quiet", "gpureco convert events/ events.h5",
              convert_command},
      Command{"compare", "PATH...", "Run two backends in step and name the first difference",
              "backend,against,detector,bz,simulate,first,count,config,set",
              "device,program,threads,timeout-ms,quiet",
              "gpureco compare events/ --backend cpu --against opencl", compare_command},
      Command{"tune", "[PATH...]", "Time launch shapes and write the best as a settings file",
              "output,backend,device,runs,particles,detector,bz,config,set",
              "first,count,program,threads,timeout-ms,quiet",
              "gpureco tune --backend opencl --output tuned.ini", tune_command},
      Command{"devices", "", "List the devices, with their rank or why they are unusable",
              "backend,gpu-only,config,set", "", "gpureco devices --backend opencl",
              devices_command},
      Command{"config", "", "Print the effective settings as a file that loads back", "config,set",
              "", "gpureco config --config config/opencl.ini --timeout-ms 5000 > mine.ini",
              config_command},
  };
  return table;
}

}  // namespace gpureco::standalone
