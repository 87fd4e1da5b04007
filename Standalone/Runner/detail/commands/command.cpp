#include "Standalone/Runner/detail/commands/command.hpp"

namespace gpureco::runner::detail {

std::vector<Command> commands_of(const Description& workflow) {
  std::vector table = {
      Command{
          "run", "PATH...", "Reconstruct the events of files and folders; - is standard input",
          "output,json,qa,report,PHYSICS,ANALYSIS,backend,threads,runs,first,count,config,set",
          "simulate,trace,device,gpu-only,program,in-flight,batch,memory,warmup,preload,duration,"
          "resume,timeout-ms,on-failure,proof,cross-check,inject-fault,event-column,quiet",
          "events/ --output results/ --report run.html", run_command},
      Command{"generate", "PATH", "Write simulated events to a folder or an .h5 file",
              "count,seed,frames,SIMULATION,PHYSICS,set", "config,quiet", "events/ -n 10",
              generate_command},
      Command{"convert", "FROM TO", "Turn a folder of CSV files into one .h5 file, or back",
              "PHYSICS,config,set", "event-column,quiet", "events/ events.h5", convert_command},
      Command{"compare", "PATH...", "Run two backends in step and name the first difference",
              "backend,against,PHYSICS,simulate,first,count,config,set",
              "device,program,threads,timeout-ms,quiet", "events/ --backend cpu --against opencl",
              compare_command},
      Command{"tune", "[PATH...]", "Time launch shapes and write the best as a settings file",
              "output,backend,device,runs,PHYSICS,config,set",
              "first,count,program,threads,timeout-ms,quiet", "--backend opencl --output tuned.ini",
              tune_command},
      Command{"devices", "", "List the devices, with their rank or why they are unusable",
              "backend,gpu-only,config,set", "", "--backend opencl", devices_command},
      Command{"check", "[PATH...]", "Prove, test and time every usable device",
              "json,backend,device,PHYSICS,config,set", "program,threads,timeout-ms",
              "--json check.json", check_command},
      Command{"config", "", "Print the effective settings as a file that loads back", "config,set",
              "", "--backend opencl --timeout-ms 5000 > mine.ini", config_command},
  };
  for (const OwnCommand& own : workflow.commands) {
    std::erase_if(table, [&](const Command& command) { return command.name == own.name; });
    table.push_back({own.name, own.arguments, own.summary, own.options, "config,set,quiet",
                     own.example, std::bind_front(own_command, own)});
  }
  return table;
}

}  // namespace gpureco::runner::detail
