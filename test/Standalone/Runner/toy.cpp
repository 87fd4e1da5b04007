#include "test/Standalone/Runner/toy_workflow.hpp"

int main(int argc, char** argv) { gpureco::runner::main<gpureco::test::ToyWorkflow>(argc, argv); }
