// Ownership and errors for HDF5's C interface.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>

#include "Base/error.hpp"

namespace gpureco::io::detail {

/// Held during every call, as the library may have been built without threads.
class LibraryLock {
 public:
  LibraryLock() : lock_(mutex()) {
    // Its handler at exit crashes on a file that could not be closed, as on a full disk.
    [[maybe_unused]] static const herr_t once = H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // Each thread has its own.
  }

 private:
  static std::recursive_mutex& mutex() {
    static std::recursive_mutex one;
    return one;
  }

  std::scoped_lock<std::recursive_mutex> lock_;
};

[[noreturn]] inline void fail(const std::string& cause) { throw Error(ErrorKind::input, cause); }

/// In our words for the common causes, and else in those of the innermost call.
inline std::string last_cause() {
  std::string all;
  const auto add = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    static_cast<std::string*>(text)->append(error->desc != nullptr ? error->desc : "") += '\0';
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, add, &all);
  constexpr std::string_view system_cause = "error message = '";
  if (const std::size_t at = all.find(system_cause); at != std::string::npos) {
    const std::size_t start = at + system_cause.size();
    return all.substr(start, all.find('\'', start) - start);
  }
  constexpr std::pair<const char*, const char*> known[] = {
      {"file signature not found", "this is not an HDF5 file"},
      {"truncated file", "the file is cut off; copy it again"},
      {"checksum", "a checksum is wrong, so the file is damaged; copy it again"},
      {"already open for write", "a program is still writing the file, or did not close it"},
      {"not a dataset", "expected a table with named columns, not a group"},
      {"bad version number for",
       "its format is too new for " H5_VERS_INFO "; write it without libver='latest'"},
      {"external raw data file", "its data are in another file, which cannot be opened"},
      {"required filter", "it is packed with a filter that is not installed; use gzip or none"},
  };
  for (const auto& [sign, cause] : known) {
    if (all.find(sign) != std::string::npos) return cause;
  }
  return "the file seems damaged (" + all.substr(0, all.find('\0')) + ")";
}

template <class Result>
Result check(Result result) {
  if (result < 0) fail(last_cause());
  return result;
}

/// Owns the result of a call that opens or makes something.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(check(id)) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  ~Handle() {
    const LibraryLock lock;
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

}  // namespace gpureco::io::detail
