// Which proofs a device must give, and what became of those that it gave in earlier runs.
#pragma once

#include "Base/backend.hpp"
#include "Base/detail/util/disk_cache.hpp"
#include "Base/error.hpp"

namespace gpureco::detail {

struct ProofRules {
  bool is_on = false;           ///< A known answer comes before a chain's first event.
  bool tests_at_start = false;  ///< The self-test comes when the device opens.
  bool is_required = false;     ///< A proof that cannot be given fails the device too.
  bool only_warns = false;
  bool may_be_replaced = false;  ///< Nobody asked for this device, so another may take its place.
  u64 cross_check = 0;           ///< One event in so many runs on the host too.
};

ProofRules proof_rules(const Settings& settings, const DeviceInfo& device, bool is_host);

/// A device ran, and did not give the host's bits.
class WrongAnswer : public Error {
 public:
  explicit WrongAnswer(const std::string& message) : Error(ErrorKind::device, message) {}
};

/// They hold for one device with its driver and its backend's settings, and lie beside its
/// programs.
class Verdicts {
 public:
  Verdicts(const DeviceInfo& device, const Settings& settings);

  /// `subject` is all else that the verdict depends on. Nothing is found with `proof = again`.
  [[nodiscard]] std::optional<std::string> find(std::string_view subject) const;
  void keep(std::string_view subject, std::string_view verdict) const;

 private:
  DiskCache cache_;
  std::string device_;
  bool are_trusted_;
};

}  // namespace gpureco::detail
