#include "Base/detail/device/verdicts.hpp"

#include <fmt/core.h>

#include <tuple>

#include "Base/base_settings.hpp"
#include "Base/detail/device/device_choice.hpp"

namespace gpureco::detail {

ProofRules proof_rules(const Settings& settings, const DeviceInfo& device, bool is_host) {
  const std::string proof = settings.text(setting::proof);
  ProofRules rules;
  rules.is_required = proof == "required" || proof == "again";
  rules.is_on = is_host ? proof == "again" : proof != "off";
  rules.may_be_replaced = !is_host && leaves_choice_open(settings);
  rules.tests_at_start = rules.is_on && (rules.is_required || rules.may_be_replaced);
  rules.only_warns =
      !rules.is_required && (wish_of(settings).is_by_name() || !device.inexact.empty());
  rules.cross_check = is_host ? 0 : static_cast<u64>(settings.integer(setting::cross_check));
  return rules;
}

Verdicts::Verdicts(const DeviceInfo& device, const Settings& settings)
    : cache_(device.cache_folder, ".proof"),
      device_(fmt::format("{} {} {}\n", device.backend, device.id, device.name)),
      are_trusted_(settings.text(setting::proof) != "again") {
  for (const auto& [name, value] : device.properties)
    device_ += fmt::format("{}: {}\n", name, value);
  for (const auto& [key, entry] : settings.entries()) {
    if (key.starts_with(device.backend + "."))
      device_ += fmt::format("{} = {}\n", key, entry.value);
  }
}

std::optional<std::string> Verdicts::find(std::string_view subject) const {
  return are_trusted_ ? cache_.find(device_ + std::string(subject)) : std::nullopt;
}

// A folder that cannot be written has had its warning, for the programs.
void Verdicts::keep(std::string_view subject, std::string_view verdict) const {
  std::ignore = cache_.store(device_ + std::string(subject), verdict);
}

}  // namespace gpureco::detail
