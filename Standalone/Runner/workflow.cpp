#include "Standalone/Runner/workflow.hpp"

namespace gpureco::runner {

std::vector<io::Table> Workflow::simulate(std::uint64_t /*seed*/) const {
  throw Error(ErrorKind::usage, "this program simulates no events; give it files");
}

}  // namespace gpureco::runner
