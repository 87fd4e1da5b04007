#include "Base/joined_results.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "Base/detail/chain/event_output.hpp"
#include "Base/reconstruction.hpp"

namespace gpureco {

JoinedResults::JoinedResults(Reconstruction& rec)
    : output_(std::make_shared<detail::EventOutput>()), home_(rec.device().backend) {
  auto parameters = std::make_shared<detail::Parameters>();
  parameters->settings = std::make_shared<Settings>(rec.settings());
  output_->parameters = std::move(parameters);
  output_->backend = home_;
  output_->device_id = rec.device().id;
}

void JoinedResults::note(const Results& part, std::string_view label) {
  detail::EventOutput before = std::exchange(*output_, *part.output_);
  for (detail::Download& download : output_->downloads) {
    if (download.step.empty()) continue;
    download.step = fmt::format("{} of {}", download.step, label);
    download.bytes.owner = part.output_;
    before.downloads.push_back(std::move(download));
  }
  output_->downloads = std::move(before.downloads);
  output_->reruns += before.reruns;
  if (before.backend == home_) return;
  output_->backend = before.backend;
  output_->device_id = before.device_id;
}

void JoinedResults::add_bytes(std::string_view name, detail::ElementType type,
                              detail::HostBytes bytes, std::string_view step) {
  output_->downloads.push_back({std::make_shared<detail::BufferState>(name, detail::Space::slot),
                                type, std::move(bytes), std::string(step)});
}

Results JoinedResults::finish() {
  const auto is_of_step = [](const detail::Download& download) { return !download.step.empty(); };
  output_->has_steps = std::ranges::any_of(output_->downloads, is_of_step);
  return Results(std::move(output_));
}

}  // namespace gpureco
