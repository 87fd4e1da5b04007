#include "Base/results.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "Base/detail/chain/event_output.hpp"
#include "Base/detail/util/text.hpp"

namespace gpureco {
namespace {

std::vector<const detail::Download*> step_outputs(const detail::EventOutput& output) {
  if (!output.has_steps) {
    throw Error(ErrorKind::usage,
                "first_difference needs events that were submitted with keep_steps");
  }
  std::vector<const detail::Download*> outputs;
  for (const detail::Download& download : output.downloads) {
    if (!download.step.empty()) outputs.push_back(&download);
  }
  return outputs;
}

/// The word around a byte, in the ways that it might be meant.
std::string word_at(const detail::Download& download, std::size_t byte) {
  const bool has_words = download.type.size % sizeof(u32) == 0;
  if (!has_words)
    return fmt::format("{:#04x}", std::to_integer<unsigned>(download.bytes.data[byte]));
  u32 bits = 0;
  std::memcpy(&bits, download.bytes.data + byte - byte % sizeof bits, sizeof bits);
  return fmt::format("{:#010x} (integer {}, float {})", bits, bits, std::bit_cast<float>(bits));
}

std::optional<Difference> difference_between(const detail::Download& a, const detail::Download& b) {
  const std::span first(a.bytes.data, a.bytes.size);
  const std::span second(b.bytes.data, b.bytes.size);
  if (std::ranges::equal(first, second)) return std::nullopt;
  const auto byte =
      static_cast<std::size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  const std::size_t size = a.type.size;
  const std::string how = byte < std::min(first.size(), second.size())
                              ? fmt::format("at byte {} of it, {} against {}", byte % size,
                                            word_at(a, byte), word_at(b, byte))
                              : fmt::format("{} elements are used against {}", first.size() / size,
                                            second.size() / size);
  return Difference{a.step, a.buffer->name, byte / size,
                    fmt::format("after step {}, the buffer {} differs in element {}: {}", a.step,
                                a.buffer->name, byte / size, how)};
}

}  // namespace

std::span<const std::byte> Results::find(std::string_view name, detail::ElementType type) const {
  const auto is_result = [](const detail::Download& download) { return download.step.empty(); };
  for (const detail::Download& download : output_->downloads) {
    if (!is_result(download) || download.buffer->name != name) continue;
    detail::check_type(name, download.type, type);
    return {download.bytes.data, download.bytes.size};
  }
  std::vector<std::string> names;
  for (const detail::Download& download : output_->downloads) {
    if (is_result(download)) names.push_back(download.buffer->name);
  }
  throw Error(ErrorKind::usage,
              fmt::format("no buffer named '{}' was downloaded; the results have {}", name,
                          detail::listed(names)));
}

const std::string& Results::backend() const { return output_->backend; }

const std::string& Results::device_id() const { return output_->device_id; }

unsigned Results::reruns() const { return output_->reruns; }

std::size_t Results::batch_size() const { return output_->batch_size; }

const std::string& Results::rejected_by() const { return output_->rejected_by; }

const std::string& Results::rejection() const { return output_->rejection; }

const Settings& Results::settings() const { return *output_->parameters->settings; }

const std::map<std::string, u64>& Results::versions() const {
  return output_->parameters->versions;
}

const std::vector<std::string>& Results::steps_off() const {
  return output_->parameters->steps_off;
}

void Results::get_bytes(const detail::BufferRange& constant, std::span<std::byte> value) const {
  const detail::Parameters& parameters = *output_->parameters;
  std::copy_n(parameters.constants.data() + parameters.offset_of(constant), value.size(),
              value.begin());
}

std::optional<Difference> first_difference(const Results& a, const Results& b) {
  auto first = step_outputs(*a.output_);
  auto second = step_outputs(*b.output_);
  const bool is_first_shorter =
      a.is_rejected() && (!b.is_rejected() || first.size() < second.size());
  if (a.rejected_by() != b.rejected_by()) {
    first.resize(std::min(first.size(), second.size()));
    second.resize(first.size());
  }
  const auto correspond = [](const detail::Download* x, const detail::Download* y) {
    return x->step == y->step && x->buffer->name == y->buffer->name && x->type.size == y->type.size;
  };
  if (!std::ranges::equal(first, second, correspond)) {
    throw Error(ErrorKind::usage, "first_difference needs results of chains with the same steps");
  }
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (auto difference = difference_between(*first[i], *second[i])) return difference;
  }
  if (a.rejected_by() == b.rejected_by()) return std::nullopt;
  const std::string& step = (is_first_shorter ? a : b).rejected_by();
  return Difference{step, {}, 0, fmt::format("the step {} rejected only one of the two", step)};
}

}  // namespace gpureco
