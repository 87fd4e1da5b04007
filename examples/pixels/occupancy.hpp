// Takes the chain's histogram to the reports, summed over the ranks of a job.
#pragma once

#include <sstream>

#include "Standalone/Runner/workflow.hpp"
#include "chain.hpp"

namespace pixels {

class Occupancy : public runner::Analysis {
 public:
  explicit Occupancy(std::size_t modules) : cells_(modules) {}

  void collect(Chain& chain) override {
    const auto totals = chain.take_totals(static_cast<PixelChain&>(chain).occupancy);
    for (std::size_t module = 0; module < cells_.size(); ++module) {
      cells_[module] += totals.sums[module];
    }
    has_counts_ = true;
  }

  std::string take_share() override { return std::exchange(has_counts_, false) ? list(' ') : ""; }

  void add_share(std::string_view text) override {
    std::istringstream counts{std::string(text)};
    for (u64 count = 0; u64 & cells : cells_) cells += counts >> count ? count : 0;
  }

  runner::Findings conclude(const io::Texts&) override {
    return {.json = "{\"occupancy\": [" + list(',') + "]}"};
  }

 private:
  [[nodiscard]] std::string list(char separator) const {
    std::string text;
    for (const u64 cells : cells_) text += separator + std::to_string(cells);
    return text.substr(1);
  }

  std::vector<u64> cells_;  // By module.
  bool has_counts_ = false;
};

}  // namespace pixels
