// Any bytes give an error, or clusters that exist in the detector. The checksums are mended first,
// so that the tables, the coder and the model are reached. The kernels are called as functions, on
// buffers of the sizes that the chain gives them, so that the sanitizers see every overrun.
#include <cstdlib>

#include "Base/kernel/dialect.h"
#include "Kernels/Tpc/compression/layout.hpp"
#include "Kernels/Tpc/compression/restoration.hpp"
#include "test/Kernels/resealing.hpp"

namespace gpureco::tpc::detail::ctf {
namespace {

#include "Kernels/Tpc/compression/streams.h"
#include "Kernels/Tpc/compression/tables.h"

Work over(std::size_t items) { return {static_cast<u32>(items), 0, 1, 0, 1, 0, 0, nullptr}; }

/// Goes on where the library would stop for an unsound stream or a wrong digest.
void decode(const Block& block, const Layout& layout) {
  std::vector<Table> tables(table_count);
  std::vector<u8> sound(block.starts.size() - 1);
  std::vector<Packed> clusters(block.clusters);
  make_tables(over(tables.size()), block.weights.data(), tables.data());
  index_tables(over(tables.size() << index_bits), tables.data());
  read_streams(over(sound.size()), &layout, tables.data(), block.starts.data(), block.words.data(),
               &block.clusters, clusters.data(), sound.data());
  const DecodedBlock decoded{block.first_time, clusters};
  if (sorted_columns({&decoded, 1}, layout).size() != block.clusters) std::abort();
}

void try_file(std::span<const std::byte> file) try {
  constexpr std::size_t max_clusters = 20'000;
  static const Layout layout = layout_of(detector("alice-run3"));
  const FileReader reader(file);
  if (reader.clusters() > max_clusters) return;
  for (std::size_t index = 0; index < reader.blocks(); ++index) decode(reader.block(index), layout);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::input) throw;
}

}  // namespace
}  // namespace gpureco::tpc::detail::ctf

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, std::size_t size) {
  std::vector<std::byte> file(data, data + size);
  // Now and then the file stays as it is, for the checks that mending would pass.
  if (size % 8 != 1) gpureco::test::reseal(file);
  gpureco::tpc::detail::ctf::try_file(file);
  return 0;
}
