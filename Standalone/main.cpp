#include "Standalone/Tpc/workflow.hpp"

int main(int argc, char** argv) { gpureco::runner::main<gpureco::tpc::app::Workflow>(argc, argv); }
