#include <fmt/core.h>

#include <numeric>

#include "Standalone/Io/detail/bytes/output_file.hpp"
#include "Standalone/Runner/command.hpp"
#include "Standalone/Runner/detail/commands/command.hpp"
#include "Standalone/Runner/detail/run/selection.hpp"
#include "Standalone/Runner/detail/run/supervised_chain.hpp"

namespace gpureco::runner::detail {
namespace {

class CommandSession final : public Session {
 public:
  CommandSession(std::string_view command, const Invocation& invocation)
      : command_(command), invocation_(invocation) {}

  [[nodiscard]] const Settings& settings() const override { return invocation_.settings; }
  [[nodiscard]] const io::Texts& paths() const override { return invocation_.paths; }
  [[nodiscard]] const Logger& log() const override { return invocation_.log; }
  [[nodiscard]] std::stop_token interruption() const override {
    return invocation_.supervisor.interruption();
  }

  [[nodiscard]] std::string output(std::string_view what) const override {
    if (is_given(settings(), option::output)) return settings().text(option::output);
    throw Error(ErrorKind::usage, fmt::format("{} needs --output with {}", command_, what));
  }

  void print(const std::string& text) const override {
    if (!settings().flag(option::quiet)) invocation_.console.print(text);
  }

  void prepare_outputs(const io::Texts& outputs, const io::Texts& inputs) override {
    io::Texts kept = selection_
                         ? selection_->files()
                         : invocation_.program.files_named(settings(), invocation_.settings_files);
    kept.insert(kept.end(), inputs.begin(), inputs.end());
    io::detail::prepare_outputs(outputs, kept);
  }

  [[nodiscard]] std::vector<std::uint64_t> seeds() const override {
    std::vector<std::uint64_t> all(std::max<std::size_t>(settings().integer(option::count), 1));
    std::iota(all.begin(), all.end(), first_seed(settings()));
    return all;
  }

  std::span<const io::Source> events() override { return selection().events(); }
  std::shared_ptr<const Input> load(std::size_t event) override { return selection().load(event); }

  Reconstruction& device() override {
    if (!device_) {
      device_.emplace(invocation_, settings());
      invocation_.supervisor.device_is_ready();
    }
    return device_->rec();
  }

  void wait(const Event& event) override {
    device();
    device_->wait(event);
    gpureco::detail::wait_or_throw(event, {}, interruption());
  }

 private:
  Selection& selection() {
    if (!selection_) selection_.emplace(invocation_).list(log());
    return *selection_;
  }

  const std::string_view command_;
  const Invocation& invocation_;
  std::optional<Selection> selection_;
  std::optional<SupervisedChain> device_;
};

}  // namespace

ExitCode own_command(const OwnCommand& command, const Invocation& invocation) {
  CommandSession session(command.name, invocation);
  const bool is_done = command.execute(session);
  if (invocation.is_interrupted() && !is_done) return ExitCode::interrupted;
  return is_done ? ExitCode::done : ExitCode::events_failed;
}

}  // namespace gpureco::runner::detail
