// A command that a program adds to the runner's. docs/runner.md shows one.
#pragma once

#include "Standalone/Runner/workflow.hpp"

namespace gpureco::runner {

/// What a command is given. Ctrl-C and a blocked driver are supervised as they are for `run`.
class Session {
 public:
  virtual ~Session() = default;

  [[nodiscard]] virtual const Settings& settings() const = 0;
  [[nodiscard]] virtual const io::Texts& paths() const = 0;
  /// --output. Throws a usage error that asks for `what` if it is not given: "a folder".
  [[nodiscard]] virtual std::string output(std::string_view what) const = 0;
  [[nodiscard]] virtual const Logger& log() const = 0;
  /// To standard output, unless --quiet is given.
  virtual void print(const std::string& text) const = 0;
  /// Requested by Ctrl-C.
  [[nodiscard]] virtual std::stop_token interruption() const = 0;

  /// Makes the folders of these files. Throws a usage error if one cannot be written, or is among
  /// `inputs`, the listed events or the files that settings name.
  virtual void prepare_outputs(const io::Texts& outputs, const io::Texts& inputs) = 0;

  /// Those that `generate` would take: one, or --count from --seed on.
  [[nodiscard]] virtual std::vector<std::uint64_t> seeds() const = 0;
  /// The events that `run` would take.
  virtual std::span<const io::Source> events() = 0;
  virtual std::shared_ptr<const Input> load(std::size_t event) = 0;

  /// The first call opens a proven device, without any chain.
  virtual Reconstruction& device() = 0;
  /// For a future of that device. Throws its error, or one of the kind `cancelled` after Ctrl-C.
  virtual void wait(const Event& event) = 0;
};

/// For a command line that is shown to the user: quoted so that a shell gives the text back.
std::string shell_word(const std::string& text);

}  // namespace gpureco::runner
