#include "Kernels/Tpc/compression/container.hpp"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <utility>

namespace gpureco::tpc::detail::ctf {
namespace {

/// As PNG's: a copy that takes the file for text changes it.
constexpr std::string_view signature = "\211CTF\r\n\032\n";
constexpr std::size_t size_place = signature.size() + sizeof format_version;
constexpr std::size_t preamble_size = size_place + sizeof(u64);

void put_section(ByteWriter& file, std::span<const std::byte> content) {
  file.put<u64>(content.size());
  file.put_all(content);
  file.put(checksum(content));
}

std::span<const std::byte> take_section(ByteReader& file, const std::string& name) {
  const std::span<const std::byte> content = file.take(file.get<u64>());
  if (file.get<u64>() != checksum(content)) throw_damaged(name + " has a wrong checksum");
  return content;
}

std::string block_name(std::size_t index) { return fmt::format("block {}", index); }

/// Symbols of one sign are two apart, and their weights alike.
int expected_weight(const u16* weights, u32 symbol) { return symbol < 2 ? 0 : weights[symbol - 2]; }

void put_weights(ByteWriter& out, const u16* weights) {
  u32 used = symbol_count;
  while (used > 0 && weights[used - 1] == 0) --used;
  out.put_code(used);
  for (u32 symbol = 0; symbol < used; ++symbol) {
    const int change = weights[symbol] - expected_weight(weights, symbol);
    out.put_code(static_cast<u32>(change < 0 ? -2 * change - 1 : 2 * change));
  }
}

void get_weights(ByteReader& in, u16* weights) {
  const u32 used = in.get_code();
  in.require(used <= symbol_count, "has a table with too many symbols");
  for (u32 symbol = 0; symbol < used; ++symbol) {
    const auto code = static_cast<int>(in.get_code());
    const int weight = expected_weight(weights, symbol) + (code % 2 != 0 ? ~(code / 2) : code / 2);
    in.require(std::in_range<u16>(weight), "has a weight out of range");
    weights[symbol] = static_cast<u16>(weight);
  }
}

/// Returns the bytes after it.
std::span<const std::byte> check_preamble(std::span<const std::byte> file) {
  const auto refuse = [](const std::string& cause) { throw Error(ErrorKind::input, cause); };
  const auto expected = std::as_bytes(std::span(signature));
  const std::size_t compared = std::min(file.size(), expected.size());
  if (!std::ranges::equal(file.first(compared), expected.first(compared))) {
    refuse("this is not a .ctf file of gpureco, or its first bytes are damaged");
  }
  if (file.size() < preamble_size)
    refuse(fmt::format("the file is cut after {} bytes", file.size()));
  ByteReader in(file.subspan(signature.size()), "its start");
  if (const auto version = in.get<u32>(); version != format_version) {
    refuse(
        fmt::format("the file has version {} of the format, and this gpureco reads version {}: "
                    "it is from a later gpureco, or damaged",
                    version, format_version));
  }
  const auto size = in.get<u64>();
  if (file.size() < size) {
    refuse(fmt::format("the file is cut: it has {} of its {} bytes", file.size(), size));
  }
  if (file.size() > size) {
    throw_damaged(fmt::format("it has {} bytes, and was written with {}", file.size(), size));
  }
  return file.subspan(preamble_size);
}

FrameAttributes::mapped_type get_attribute(ByteReader& in) {
  const auto kind = in.get<u8>();
  if (kind == 0) return in.get<std::int64_t>();
  if (kind == 1) return in.get<double>();
  in.require(kind == 2, "has an attribute of an unknown type");
  return in.get_text();
}

Header get_header(ByteReader in) {
  Header header;
  header.detector = in.get<u64>();
  header.calibration = in.get<u64>();
  header.detector_name = in.get_text();
  header.readout = {.time_bin = in.get<double>(), .drift_velocity = in.get<double>()};
  header.time_origin = in.get<std::int64_t>();
  while (!in.at_end()) {
    const std::string name = in.get_text();
    header.attributes[name] = get_attribute(in);
  }
  return header;
}

Block get_block_start(ByteReader& in) {
  Block block;
  block.first_time = in.get<int>();
  in.require(-time_limit <= block.first_time && block.first_time < time_limit,
             "has a time out of range");
  block.clusters = in.get<u32>();
  in.require(0 < block.clusters && block.clusters <= most_block_clusters,
             "has a number of clusters out of range");
  block.digest = in.get<u64>();
  return block;
}

}  // namespace

u64 checksum(std::span<const std::byte> bytes) { return XXH64(bytes.data(), bytes.size(), 0); }

FileWriter::FileWriter(const Header& header) {
  file_.put_all(std::span(signature));
  file_.put(format_version);
  file_.put(u64{0});  // The size, once it is known.
  ByteWriter out;
  out.put(header.detector);
  out.put(header.calibration);
  out.put(header.detector_name);
  out.put(header.readout.time_bin);
  out.put(header.readout.drift_velocity);
  out.put(header.time_origin);
  for (const auto& [name, value] : header.attributes) {
    out.put(name);
    out.put(static_cast<u8>(value.index()));
    std::visit([&](const auto& held) { out.put(held); }, value);
  }
  put_section(file_, out.bytes());
}

void FileWriter::add(const Block& block) {
  ByteWriter out;
  out.put(block.first_time);
  out.put(block.clusters);
  out.put(block.digest);
  for (std::size_t table = 0; table < table_count; ++table) {
    put_weights(out, &block.weights[table * symbol_count]);
  }
  for (std::size_t i = 1; i < block.starts.size(); ++i) {
    out.put(static_cast<u16>(block.starts[i] - block.starts[i - 1]));
  }
  out.put_all(std::span(block.words));
  put_section(file_, out.bytes());
}

std::vector<std::byte> FileWriter::finish() && {
  const u64 size = file_.bytes().size();
  std::memcpy(&file_.bytes()[size_place], &size, sizeof size);
  return std::move(file_.bytes());
}

FileReader::FileReader(std::span<const std::byte> file) {
  ByteReader in(check_preamble(file), "a section");
  header_ = get_header({take_section(in, "its header"), "its header"});
  while (!in.at_end()) blocks_.push_back(take_section(in, block_name(blocks_.size())));
}

std::size_t FileReader::clusters() const {
  std::size_t sum = 0;
  for (std::size_t index = 0; index < blocks(); ++index) {
    ByteReader in(blocks_[index], block_name(index));
    sum += get_block_start(in).clusters;
  }
  return sum;
}

Block FileReader::block(std::size_t index) const {
  ByteReader in(blocks_[index], block_name(index));
  Block block = get_block_start(in);
  block.weights.resize(std::size_t{table_count} * symbol_count);
  for (std::size_t table = 0; table < table_count; ++table) {
    get_weights(in, &block.weights[table * symbol_count]);
  }
  block.starts = {0};
  for (const u16 length : in.get_all<u16>(static_cast<u32>(streams_for(block.clusters)))) {
    in.require(state_words <= length && length <= most_stream_words,
               "has a stream of an impossible length");
    block.starts.push_back(block.starts.back() + length);
  }
  block.words = in.get_all<u32>(block.starts.back(), most_stream_words);
  in.require(in.at_end(), "goes on after its last stream");
  return block;
}

}  // namespace gpureco::tpc::detail::ctf
