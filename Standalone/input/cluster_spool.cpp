#include "Standalone/input/cluster_spool.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <string>
#include <system_error>
#include <utility>

#include "Base/error.hpp"

namespace gpureco::standalone {
namespace {

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

[[noreturn]] void fail_on_temporary_file() {
  throw Error(ErrorKind::input, "cannot keep the events of a large file in " + temporary_folder() +
                                    ": " + std::generic_category().message(errno) +
                                    "; set TMPDIR to a folder with room");
}

std::shared_ptr<std::FILE> unnamed_file() {
  std::string name = temporary_folder() + "/gpureco-XXXXXX";
  const int descriptor = ::mkstemp(name.data());
  std::FILE* file = descriptor < 0 ? nullptr : ::fdopen(descriptor, "w+b");
  if (file == nullptr) fail_on_temporary_file();
  ::unlink(name.c_str());
  return {file, [](std::FILE* open) { std::fclose(open); }};
}

}  // namespace

std::size_t ClusterSpool::add(std::size_t event, const tpc::Cluster& cluster) {
  if (in_memory_ >= most_in_memory_) move_to_file();
  if (event >= bins_.size()) bins_.resize(event + 1);
  bins_[event].in_memory.push_back(cluster);
  ++in_memory_;
  return ++bins_[event].count;
}

void ClusterSpool::move_to_file() {
  if (!file_) file_ = unnamed_file();
  for (Bin& bin : bins_) {
    const std::vector<tpc::Cluster> clusters = std::exchange(bin.in_memory, {});
    if (clusters.empty()) continue;
    std::fwrite(clusters.data(), sizeof(tpc::Cluster), clusters.size(), file_.get());
    bin.in_file.push_back({file_bytes_, clusters.size()});
    file_bytes_ += clusters.size() * sizeof(tpc::Cluster);
  }
  if (std::fflush(file_.get()) != 0 || std::ferror(file_.get()) != 0) fail_on_temporary_file();
  in_memory_ = 0;
}

std::vector<tpc::Cluster> ClusterSpool::clusters_of(std::size_t event) const {
  if (event >= bins_.size()) return {};
  const Bin& bin = bins_[event];
  std::vector<tpc::Cluster> clusters(bin.count);
  tpc::Cluster* next = clusters.data();
  for (const Extent& extent : bin.in_file) {
    const std::size_t bytes = extent.count * sizeof(tpc::Cluster);
    const ssize_t got =
        ::pread(::fileno(file_.get()), next, bytes, static_cast<off_t>(extent.offset));
    if (got != static_cast<ssize_t>(bytes)) fail_on_temporary_file();
    next += extent.count;
  }
  std::ranges::copy(bin.in_memory, next);
  return clusters;
}

}  // namespace gpureco::standalone
