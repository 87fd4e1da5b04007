// What the runner needs of MPI. module.cpp has it, in libgpureco_mpi.so.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "Standalone/Io/detail/bytes/optional_module.hpp"

namespace gpureco::runner::detail {

struct Place {
  int rank = 0;
  int ranks = 1;
  int rank_on_node = 0;
  int ranks_on_node = 1;
};

struct Message {
  int rank = 0;  ///< At the other end.
  std::string bytes;
};

/// Only the thread that joined may call it. If a call fails, MPI ends the job.
class Network {
 public:
  virtual ~Network() = default;

  [[nodiscard]] virtual Place place() const = 0;
  virtual void send(const Message& message) = 0;
  /// Does not wait, because MPI's own waiting keeps a core busy.
  virtual std::optional<Message> poll() = 0;
  /// Every rank must.
  virtual void leave() = 0;
  /// Ends every rank with this exit code.
  virtual void abort(int code) = 0;
};

}  // namespace gpureco::runner::detail

GPURECO_EXPORT void gpureco_mpi_join(std::unique_ptr<gpureco::runner::detail::Network>& network);
