#include "Base/host.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "Base/detail/sync/completion.hpp"

namespace gpureco {

/// Shared with the event, which may be writing to it while its owner ends.
class EventDescriptor::File : public detail::Waiter {
 public:
  File() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (descriptor_ >= 0) return;
    throw Error(ErrorKind::out_of_memory,
                "cannot open a descriptor for an event: " + std::generic_category().message(errno));
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() override { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }
  void wake() override { eventfd_write(descriptor_, 1); }

 private:
  int descriptor_;
};

EventDescriptor::EventDescriptor(const Event& event)
    : event_(event), file_(std::make_shared<File>()) {
  const auto& state = detail::Access::completion(event_);
  if (!state || !state->add_waiter(file_)) file_->wake();
}

EventDescriptor& EventDescriptor::operator=(EventDescriptor&& other) noexcept {
  std::swap(event_, other.event_);
  std::swap(file_, other.file_);
  return *this;
}

EventDescriptor::~EventDescriptor() {
  if (const auto& state = detail::Access::completion(event_)) state->remove_waiter(file_.get());
}

int EventDescriptor::get() const { return file_->descriptor(); }

}  // namespace gpureco
