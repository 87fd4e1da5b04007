#include "Standalone/Tpc/apparatus.hpp"

#include <fmt/core.h>

#include "Kernels/Tpc/detector_text.hpp"
#include "Standalone/Io/detail/bytes/fingerprint.hpp"
#include "Standalone/Tpc/frames/files.hpp"
#include "Standalone/Tpc/settings.hpp"

namespace gpureco::tpc::app {

Apparatus::Apparatus(const Settings& settings)
    : detector(std::make_shared<const Detector>(tpc::detector(settings.text(option::detector)))) {
  const std::string file = settings.text(option::calibration);
  if (file.empty()) return;
  calibration = read_calibration(file, *detector);
  if (calibration.field.empty() || !settings.entries().contains("tpc.bz")) return;
  if (is_same_field(field_of(settings), calibration.field)) return;
  throw Error(ErrorKind::settings,
              fmt::format("--bz or tpc.bz is {}, but the field map of {} has {} T at the origin; "
                          "leave it out to take the map's",
                          field_of(settings), file, central_field(calibration.field)));
}

std::string Apparatus::fingerprint() const {
  std::string text = std::to_string(detector->sectors);
  Detector numbers = *detector;
  for (const auto& number : detail::detector_numbers()) {
    text += fmt::format(" {}", number.field(numbers));
  }
  for (const auto& [x, length, width, pads] : detector->rows) {
    text += fmt::format(" {} {} {} {}", x, length, width, pads);
  }
  const auto& [field, map, gains] = calibration;
  io::detail::Fingerprinter sum;
  sum.add_all(std::array{field.r, field.z, map.pad, map.drift});
  for (const auto* values : {&field.br, &field.bz, &map.dx, &map.dy, &map.dz, &gains})
    sum.add_all(*values);
  return text + fmt::format(" {}", sum.result());
}

void take_field_from_calibration(Settings& settings) {
  const std::string file = settings.text(option::calibration);
  if (file.empty()) return;
  const FieldMap field = Apparatus(settings).calibration.field;
  if (!field.empty()) settings.set("tpc.bz", fmt::format("{}", central_field(field)), file);
}

}  // namespace gpureco::tpc::app
