// Triggered events with the setting tpc.refit: its files, and the command `calibrate`.
#pragma once

#include "Standalone/Tpc/workflow.hpp"

namespace gpureco::tpc::app {

class RefitWorkflow : public Workflow {
 public:
  static runner::Description description();
  using Workflow::Workflow;

  [[nodiscard]] Output output(const Input& input, const Results& results) const override;
};

/// Whether tpc.refit is on.
bool refits(const Settings& settings);

}  // namespace gpureco::tpc::app
