#include "Standalone/Tpc/frames/truth_file.hpp"

#include <fmt/core.h>

#include <functional>
#include <map>

#include "Standalone/Io/flat_file.hpp"

namespace gpureco::tpc::app {
namespace {

constexpr std::pair<const char*, double ParticleState::*> parts_of_state[] = {
    {"x", &ParticleState::x},   {"y", &ParticleState::y},   {"z", &ParticleState::z},
    {"px", &ParticleState::px}, {"py", &ParticleState::py}, {"pz", &ParticleState::pz}};

constexpr std::pair<const char*, float Crossing::*> parts_of_crossing[] = {
    {"pad", &Crossing::pad},
    {"time", &Crossing::time},
    {"sigma_pad", &Crossing::sigma_pad},
    {"sigma_time", &Crossing::sigma_time},
    {"charge", &Crossing::charge}};

/// A group of the file, with a row for each item.
template <class Item>
struct GroupWriter {
  io::FlatFileWriter& file;
  std::string group;
  const std::vector<Item>& items;

  template <class Number>
  void column(const std::string& name, const auto& part) const {
    std::vector<Number> values;
    values.reserve(items.size());
    for (const Item& item : items) values.push_back(static_cast<Number>(std::invoke(part, item)));
    file.write(group + "/" + name, values);
  }
};

class GroupReader {
 public:
  /// It has as many rows as the column `first`.
  GroupReader(const io::FlatFile& file, const std::string& group, const std::string& first)
      : file_(file), prefix_(group + "/"), first_(prefix_ + first), rows_(file.rows({first_})) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] bool has(const std::string& name) const { return file_.has(prefix_ + name); }

  /// Calls take(row, value).
  template <class Number>
  void each(io::ColumnFormat format, const auto& take) const {
    format.name.insert(0, prefix_);
    if (file_.rows({first_, format.name}) == 0) return;
    std::size_t row = 0;
    for (const Number value : file_.read<Number>(format)) take(row++, value);
  }

 private:
  const io::FlatFile& file_;
  std::string prefix_, first_;
  std::size_t rows_;
};

io::ColumnFormat index_below(std::string name, std::size_t count) {
  return {.name = std::move(name), .low = 0, .high = static_cast<double>(count) - 1};
}

// A cosmic gets a collision of its own, which gives its time.
void write_particles(io::FlatFileWriter& file, const FrameTruth& truth) {
  std::vector<Collision> collisions = truth.collisions;
  std::map<double, std::size_t> by_time;
  for (std::size_t i = 0; i < collisions.size(); ++i) by_time.emplace(collisions[i].time, i);
  const GroupWriter<Particle> particles{file, "particles", truth.particles};
  particles.column<u32>("collision", [&](const Particle& p) {
    const auto [place, is_new] = by_time.emplace(p.time, collisions.size());
    if (is_new) collisions.push_back({p.time, p.birth.z});
    return place->second;
  });
  particles.column<u8>("primary", &Particle::primary);
  particles.column<u8>("whole", &Particle::whole);
  particles.column<int>("charge", &Particle::charge);
  particles.column<double>("mass", &Particle::mass);
  particles.column<u32>("clusters", &Particle::clusters);
  particles.column<double>("pt", [](const Particle& p) { return p.birth.pt(); });
  for (const auto& [name, part] : parts_of_state) {
    particles.column<double>(name, [part = part](const Particle& p) { return p.birth.*part; });
    particles.column<double>(name + std::string("_first"),
                             [part = part](const Particle& p) { return p.first.*part; });
  }
  const GroupWriter<Collision> group{file, "collisions", collisions};
  group.column<double>("time", &Collision::time);
  group.column<double>("z", &Collision::z);
}

std::vector<Collision> read_collisions(const io::FlatFile& file) {
  const GroupReader group(file, "collisions", "time");
  std::vector<Collision> all(group.rows());
  group.each<double>({"time"}, [&](std::size_t i, double time) { all[i].time = time; });
  group.each<double>({"z"}, [&](std::size_t i, double z) { all[i].z = z; });
  return all;
}

// Of the birth, QA needs pT, eta and the collision's z only.
void read_births(const GroupReader& group, std::vector<Particle>& all) {
  group.each<double>({.name = "pt", .low = 0}, [&](std::size_t i, double pt) {
    const ParticleState& first = all[i].first;
    all[i].birth.px = pt;
    all[i].birth.pz = first.pt() > 0 ? pt * first.pz / first.pt() : 0;
  });
  if (!group.has("pz")) return;
  group.each<double>({"pz"}, [&](std::size_t i, double pz) { all[i].birth.pz = pz; });
}

std::vector<Particle> read_particles(const io::FlatFile& file,
                                     const std::vector<Collision>& collisions) {
  const GroupReader group(file, "particles", "collision");
  std::vector<Particle> all(group.rows());
  const auto into = [&](auto Particle::*member) {
    return [&all, member](std::size_t i, auto value) { all[i].*member = value; };
  };
  group.each<u32>(index_below("collision", collisions.size()), [&](std::size_t i, u32 index) {
    all[i].time = collisions[index].time;
    all[i].birth.z = collisions[index].z;
  });
  group.each<u8>(index_below("primary", 2), into(&Particle::primary));
  group.each<u8>(index_below("whole", 2), into(&Particle::whole));
  group.each<int>({.name = "charge", .low = -1, .high = 1}, into(&Particle::charge));
  group.each<u32>({"clusters"}, into(&Particle::clusters));
  if (group.has("mass")) group.each<double>({"mass"}, into(&Particle::mass));
  for (const auto& [name, part] : parts_of_state) {
    // A particle without clusters may have NaN there.
    group.each<double>(
        {.name = name + std::string("_first"), .optional = true},
        [&, part = part](std::size_t i, double value) { all[i].first.*part = value; });
  }
  read_births(group, all);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].clusters == 0 || all[i].first.pt() > 0) continue;
    file.fail(fmt::format("particle {} has clusters, but no px_first and py_first", i));
  }
  return all;
}

std::vector<Crossing> read_crossings(const io::FlatFile& file, const Detector& detector,
                                     std::size_t particles) {
  const GroupReader group(file, "crossings", "particle");
  std::vector<Crossing> all(group.rows());
  const auto into = [&](auto Crossing::*member) {
    return [&all, member](std::size_t i, auto value) { all[i].*member = value; };
  };
  group.each<u32>(index_below("particle", particles), into(&Crossing::particle));
  group.each<u8>(index_below("sector", std::size_t{2} * detector.sectors), into(&Crossing::sector));
  group.each<u8>(index_below("row", detector.rows.size()), into(&Crossing::row));
  for (const auto& [name, part] : parts_of_crossing) group.each<float>({name}, into(part));
  if (!group.has("visible")) return all;
  std::vector<Crossing> visible;
  group.each<u8>(index_below("visible", 2), [&](std::size_t i, u8 is_visible) {
    if (is_visible == 1) visible.push_back(all[i]);
  });
  return visible;
}

}  // namespace

void write_truth(const std::string& path, const FrameTruth& truth) {
  io::FlatFileWriter file(path);
  file.set_attribute("start", truth.start);
  file.set_attribute("bz", truth.bz);
  write_particles(file, truth);
  const GroupWriter<Crossing> crossings{file, "crossings", truth.crossings};
  crossings.column<u32>("particle", &Crossing::particle);
  crossings.column<u8>("sector", &Crossing::sector);
  crossings.column<u8>("row", &Crossing::row);
  for (const auto& [name, part] : parts_of_crossing) crossings.column<float>(name, part);
  file.commit();
}

FrameTruth read_truth(const std::string& path, const Detector& detector) {
  constexpr double latest_start = 0x1p53;
  const io::FlatFile file(path);
  const std::optional<double> bz = file.number("bz");
  const double start = file.number("start").value_or(0);
  if (!bz || !std::isfinite(*bz))
    file.fail("it needs the attribute bz, the field at the origin in tesla");
  if (!(std::abs(start) <= latest_start) || start != std::floor(start)) {
    file.fail(fmt::format("the attribute start is {}, and must be a whole number of bins", start));
  }
  FrameTruth truth;
  truth.start = static_cast<std::int64_t>(start);
  truth.bz = *bz;
  truth.collisions = read_collisions(file);
  truth.particles = read_particles(file, truth.collisions);
  truth.crossings = read_crossings(file, detector, truth.particles.size());
  return truth;
}

}  // namespace gpureco::tpc::app
