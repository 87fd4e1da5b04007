// The figures of QA, for people and for programs.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "Standalone/Tpc/qa/matching.hpp"

namespace gpureco::tpc::app {

/// Tables, overall and against pT and eta. `events_done` is the run's count, with or without truth.
std::string to_text(const Tally& tally, std::size_t events_done, Findable findable);

/// docs/reports.md lists the keys.
nlohmann::ordered_json to_json(const Tally& tally, Findable findable);

}  // namespace gpureco::tpc::app
