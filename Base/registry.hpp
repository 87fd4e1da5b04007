// The backends that a Reconstruction may choose from.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "Base/backend.hpp"

namespace gpureco {

struct BackendEntry {
  std::string name;  ///< What the setting `backend` calls it.
  SettingsTable settings;
  /// Called only when the backend's devices are wanted, so this is the place to load a library.
  /// An error of the kind `no_device` says why the backend is not to be had.
  std::function<std::unique_ptr<backend::Backend>()> create;
  /// Runs on the host, everywhere: `auto` takes it where there is no GPU, and so does a fallback.
  bool is_host = false;
  /// If set, the backend is a reserve: `auto` loads it only if this says so, given what the
  /// backends before it have. It asks again whenever it has passed over a device.
  std::function<bool(const Settings&, std::span<const DeviceInfo> others)> is_needed{};
};

/// A plain list; there is no global one.
///
///     auto backends = gpureco::builtin_backends();
///     backends.add({"mine", my_settings, [] { return std::make_unique<MyBackend>(); }});
///     gpureco::Reconstruction rec(settings, {}, backends);
class BackendRegistry {
 public:
  void add(BackendEntry entry);
  [[nodiscard]] const std::vector<BackendEntry>& entries() const { return entries_; }

  /// Base's table, then each backend's.
  [[nodiscard]] std::vector<SettingsTable> settings_tables() const;
  /// Throws unless the setting `backend` is auto or names one of these. Loads none.
  void check_name(const Settings& settings) const;

  /// The devices of every backend, or of the one that the settings name, each backend's best first.
  /// A backend without devices gives one unusable line with no id, which says why.
  [[nodiscard]] std::vector<DeviceInfo> devices(const Settings& settings,
                                                const Logger& log = {}) const;

  /// For `inject_fault = hang`: a module whose first kernel spins while a slot's word is 0.
  void set_endless_module(const Module& module) { endless_module_ = &module; }
  [[nodiscard]] const Module* endless_module() const { return endless_module_; }
  /// For the proof of a device: a module whose kernels each take one buffer of words.
  void set_self_test_module(const Module& module) { self_test_module_ = &module; }
  [[nodiscard]] const Module* self_test_module() const { return self_test_module_; }

 private:
  std::vector<BackendEntry> entries_;
  const Module* endless_module_ = nullptr;
  const Module* self_test_module_ = nullptr;
};

/// The backends that come with gpureco. Defined in the library gpureco::backends.
BackendRegistry builtin_backends();

}  // namespace gpureco
