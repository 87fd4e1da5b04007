#include "Standalone/Tpc/frame_workflow.hpp"
#include "Standalone/Tpc/refit_workflow.hpp"
#include "Standalone/Tpc/workflow.hpp"

int main(int argc, char** argv) {
  using namespace gpureco::tpc::app;
  gpureco::runner::main<Workflow, FramesOfDigits, FramesOfClusters, RefitWorkflow>(argc, argv);
}
