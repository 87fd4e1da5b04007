#include "Standalone/output/receipts.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <fstream>
#include <sstream>
#include <system_error>

#include "Kernels/Tpc/detector_text.hpp"
#include "Standalone/output/output_file.hpp"
#include "Standalone/settings.hpp"

namespace gpureco::standalone {
namespace {

std::string receipts_path(const std::string& folder) { return folder + "/" + receipts_file; }

[[noreturn]] void fail_on_receipts(const std::string& folder) {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + receipts_path(folder));
}

}  // namespace

Fingerprint fingerprint_of(std::string_view bytes) {
  Fingerprinter sum;
  sum.add_all(bytes);
  return sum.result();
}

Fingerprint fingerprint_of(const InputEvent& input) {
  Fingerprinter sum;
  sum.add_all(input.clusters);
  sum.add_all(input.ids.gaps());
  return sum.result();
}

Fingerprint physics_fingerprint(const Settings& settings, const tpc::Detector& detector) {
  // By value, so that 0.5 and 0.50 agree, and a preset with a copy of its file.
  std::string text = fmt::format("{} {}", GPURECO_VERSION, detector.sectors);
  for (const Setting& setting : tpc::tracking_settings()) {
    text += " " + canonical_value(settings, setting);
  }
  tpc::Detector numbers = detector;
  for (const auto& number : tpc::detail::detector_numbers()) {
    text += fmt::format(" {}", number.field(numbers));
  }
  Fingerprinter sum;
  sum.add_all(text);
  sum.add_all(detector.rows);
  return sum.result();
}

std::optional<Fingerprint> file_fingerprint(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  Fingerprinter sum;
  for (std::array<char, 1 << 14> block; file;) {
    file.read(block.data(), block.size());
    sum.add_bytes(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  return file.eof() && !file.bad() ? std::optional(sum.result()) : std::nullopt;
}

std::string receipt_line(const std::string& event, const Receipt& r) {
  return fmt::format("{:x} {:x} {:x} {} {} {} {} {}\n", r.physics, r.input, r.output, r.tracks,
                     r.caps.links, r.caps.searches, r.caps.matches, event);
}

Receipts read_receipts(const std::string& folder) {
  Receipts receipts;
  std::ifstream file(receipts_path(folder));
  for (std::string line; std::getline(file, line) && !file.eof();) {
    std::istringstream words(line);
    Receipt r;
    std::string event;
    words >> std::hex >> r.physics >> r.input >> r.output >> std::dec >> r.tracks;
    words >> r.caps.links >> r.caps.searches >> r.caps.matches;
    if (std::getline(words.ignore(1), event)) receipts[event] = r;
  }
  return receipts;
}

ReceiptBook::ReceiptBook(std::string folder) : folder_(std::move(folder)) {
  constexpr mode_t as_umask_allows = 0666;
  descriptor_ = ::open(receipts_path(folder_).c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC,
                       as_umask_allows);
  if (descriptor_ < 0) fail_on_receipts(folder_);
  ::flock(descriptor_, LOCK_SH);
  // A full disk may have left half a line, which must not swallow the next one.
  char last = '\n';
  const off_t size = ::lseek(descriptor_, 0, SEEK_END);
  if (size > 0 && ::pread(descriptor_, &last, 1, size - 1) == 1 && last != '\n') add("\n");
}

ReceiptBook::~ReceiptBook() {
  const bool is_empty = ::lseek(descriptor_, 0, SEEK_END) == 0;
  if (is_empty && is_alone()) ::unlink(receipts_path(folder_).c_str());
  ::close(descriptor_);
}

void ReceiptBook::add(std::string_view lines) const {
  while (!lines.empty()) {
    const ssize_t count = ::write(descriptor_, lines.data(), lines.size());
    if (count < 0 && errno != EINTR) fail_on_receipts(folder_);
    if (count > 0) lines.remove_prefix(static_cast<std::size_t>(count));
  }
}

bool ReceiptBook::is_alone() const {
  const bool alone = ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
  ::flock(descriptor_, LOCK_SH);
  return alone;
}

void ReceiptBook::tidy() const {
  const Receipts receipts = is_alone() ? read_receipts(folder_) : Receipts();
  if (receipts.empty()) return;
  OutputFile file(receipts_path(folder_));
  for (const auto& [event, receipt] : receipts) file.write(receipt_line(event, receipt));
  file.commit();
}

}  // namespace gpureco::standalone
