#include <mpi.h>

#include "Standalone/Runner/detail/ranks/network.hpp"

namespace gpureco::runner::detail {
namespace {

class MpiNetwork final : public Network {
 public:
  MpiNetwork() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &place_.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &place_.ranks);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, place_.rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place_.rank_on_node);
    MPI_Comm_size(node, &place_.ranks_on_node);
    MPI_Comm_free(&node);
  }

  [[nodiscard]] Place place() const override { return place_; }

  void send(const Message& message) override {
    MPI_Send(message.bytes.data(), static_cast<int>(message.bytes.size()), MPI_BYTE, message.rank,
             0, MPI_COMM_WORLD);
  }

  std::optional<Message> poll() override {
    int found = 0;
    MPI_Status status;
    // Open MPI looks for news only after it has found no match, so the second call sees them.
    for (int call = 0; call < 2 && found == 0; ++call) {
      MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    }
    if (found == 0) return {};
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    Message message{status.MPI_SOURCE, std::string(static_cast<std::size_t>(bytes), '\0')};
    MPI_Recv(message.bytes.data(), bytes, MPI_BYTE, message.rank, 0, MPI_COMM_WORLD, &status);
    return message;
  }

  void leave() override { MPI_Finalize(); }
  void abort(int code) override { MPI_Abort(MPI_COMM_WORLD, code); }

 private:
  Place place_;
};

}  // namespace
}  // namespace gpureco::runner::detail

GPURECO_EXPORT const char gpureco_release[] = GPURECO_VERSION;

void gpureco_mpi_join(std::unique_ptr<gpureco::runner::detail::Network>& network) {
  network = std::make_unique<gpureco::runner::detail::MpiNetwork>();
}
