// What --resume goes by: a line for each track file, in a hidden file beside them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "Kernels/Tpc/tracking.hpp"
#include "Standalone/input/input_event.hpp"
#include "Standalone/output/fingerprint.hpp"

namespace gpureco::standalone {

constexpr const char* receipts_file = ".gpureco-receipts";

Fingerprint fingerprint_of(std::string_view bytes);
/// Of the clusters that the tracker gets and of their ids, in whatever form they were saved.
Fingerprint fingerprint_of(const InputEvent& input);
/// Of all that decides the tracks, but the clusters: the release, detector, field and cuts.
Fingerprint physics_fingerprint(const Settings& settings, const tpc::Detector& detector);
/// Nothing if it cannot be read.
std::optional<Fingerprint> file_fingerprint(const std::string& path);

/// It holds nothing that differs between backends, so equal results are equal folders.
struct Receipt {
  Fingerprint physics = 0;
  Fingerprint input = 0;
  Fingerprint output = 0;
  std::size_t tracks = 0;
  tpc::Caps caps;
};

/// By the name of the event.
using Receipts = std::map<std::string, Receipt>;

std::string receipt_line(const std::string& event, const Receipt& receipt);

/// The last line for an event counts. A damaged line is passed over, so its event runs again.
Receipts read_receipts(const std::string& folder);

/// The receipts of a folder, open for more. Several runs may have one each. Any thread may call it.
class ReceiptBook {
 public:
  explicit ReceiptBook(std::string folder);
  ReceiptBook(const ReceiptBook&) = delete;
  ReceiptBook& operator=(const ReceiptBook&) = delete;
  ~ReceiptBook();

  /// Once this returns, the lines survive a kill.
  void add(std::string_view lines) const;
  /// Whether no other run has them open. False where the file system has no locks to tell.
  [[nodiscard]] bool is_alone() const;
  /// Leaves one line for each event, in the order of their names.
  void tidy() const;

 private:
  std::string folder_;
  int descriptor_;
};

}  // namespace gpureco::standalone
