// What --resume goes by: a line for each event that has its results.
#pragma once

#include <map>

#include "Standalone/Io/detail/bytes/fingerprint.hpp"
#include "Standalone/Runner/detail/cli/invocation.hpp"
#include "Standalone/Runner/detail/run/run_report.hpp"

namespace gpureco::runner::detail {

using io::detail::Fingerprint;

/// Of all that decides the results, but the event: the program's build, which stands for its
/// kernels, its host code and their flags; the chain's settings; and the files that settings name.
Fingerprint physics_fingerprint(const Invocation& invocation, const Workflow& workflow);

/// It holds nothing that differs between backends, so equal results are equal folders.
struct Receipt {
  Fingerprint physics = 0;
  Fingerprint input = 0;
  Fingerprint output = 0;  ///< Of the results as a CSV file, plus those of any further files.
  std::size_t rows = 0;
  std::vector<std::size_t> counts;

  bool operator==(const Receipt&) const = default;
};

/// By the name of the event.
using Receipts = std::map<std::string, Receipt>;

std::string receipt_line(const std::string& event, const Receipt& receipt);

/// An event's results beside its table: PREFIX, the event's name, and each of the endings.
class FurtherFiles {
 public:
  FurtherFiles(std::string prefix, io::Texts endings)
      : prefix_(std::move(prefix)), endings_(std::move(endings)) {}

  [[nodiscard]] io::Texts paths(std::span<const io::Source> events) const;
  /// Of files that an earlier run of another kind wrote for these events, and this one will not.
  void warn_of_leftovers(const Invocation& invocation, std::span<const io::Source> events) const;
  /// Both give the sum of the files' fingerprints, which is 0 if there are none.
  Fingerprint write(const std::string& event, const Output& output) const;
  [[nodiscard]] Fingerprint fingerprint(const std::string& event) const;

 private:
  std::string prefix_;
  io::Texts endings_;
};

/// Makes and reads the receipts of one run.
class ReceiptRules {
 public:
  ReceiptRules(const Invocation& invocation, const Workflow& workflow);

  [[nodiscard]] Fingerprint physics() const { return physics_; }
  /// Of the event as the chain gets it, in whatever form it was saved.
  [[nodiscard]] Fingerprint fingerprint_of(const Input& input) const;
  [[nodiscard]] Receipt receipt(const Input& input, const Output& output, Fingerprint csv) const;
  /// The last line for an event counts. A damaged line is passed over, so its event runs again.
  [[nodiscard]] Receipts parse(const io::Texts& lines) const;
  /// Whether the receipt is for this input and this run's physics. If so it completes the record.
  bool recall(const Receipt& receipt, const Input& input, EventRecord& record) const;

 private:
  const Workflow& workflow_;
  const Fingerprint physics_;
  const std::size_t counters_;
};

}  // namespace gpureco::runner::detail
