#include "Base/host.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace gpureco {

class EventDescriptor::File {
 public:
  File() : descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (descriptor_ >= 0) return;
    throw Error(ErrorKind::out_of_memory,
                "cannot open a descriptor for an event: " + std::generic_category().message(errno));
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

EventDescriptor::EventDescriptor(const Event& event) : file_(std::make_shared<File>()) {
  // By the time the event ends, the number of a closed descriptor may belong to another file.
  event.on_end([weak = std::weak_ptr(file_)](const Event&) {
    if (const auto file = weak.lock()) eventfd_write(file->descriptor(), 1);
  });
}

int EventDescriptor::get() const { return file_->descriptor(); }

}  // namespace gpureco
