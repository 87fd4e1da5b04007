#include "Standalone/Tpc/formats/truth.hpp"

#include <fmt/core.h>

#include "Base/error.hpp"
#include "Standalone/Tpc/formats/columns.hpp"

namespace gpureco::tpc::app {
namespace {

using Whole = std::int32_t;

constexpr std::pair<const char*, double ParticleState::*> state_parts[] = {
    {"x", &ParticleState::x},   {"y", &ParticleState::y},   {"z", &ParticleState::z},
    {"px", &ParticleState::px}, {"py", &ParticleState::py}, {"pz", &ParticleState::pz}};

io::Table particle_table(const Truth& truth) {
  const std::vector<Particle>& all = truth.particles;
  io::Table table{
      {column_of<Whole>("particle", all, [&](const Particle& p) { return &p - all.data() + 1; }),
       column_of<Whole>("primary", all, &Particle::primary),
       column_of<Whole>("charge", all, &Particle::charge),
       column_of<double>("mass", all, &Particle::mass),
       column_of<Whole>("clusters", all, &Particle::clusters),
       {"bz", std::vector(all.size(), truth.bz)}}};
  const auto add = [&](const std::string& name, ParticleState Particle::*state, auto part) {
    const auto value = [&](const Particle& p) { return std::invoke(part, p.*state); };
    table.columns.push_back(column_of<double>(name, all, value));
  };
  for (const auto& [name, part] : state_parts) add(name, &Particle::birth, part);
  add("pt", &Particle::birth, &ParticleState::pt);
  add("eta", &Particle::birth, &ParticleState::eta);
  for (const auto& [name, part] : state_parts)
    add(name + std::string("_first"), &Particle::first, part);
  add("pt_first", &Particle::first, &ParticleState::pt);
  return table;
}

std::vector<Particle> particles_in(const io::Table& table) {
  std::vector<Particle> particles(table.rows());
  for (const auto& [name, part] : state_parts) {
    const std::span values = table.get<double>(name + std::string("_first"));
    for (std::size_t i = 0; i < values.size(); ++i) particles[i].first.*part = values[i];
  }
  const std::span numbers = table.get<Whole>("particle"), primaries = table.get<Whole>("primary"),
                  charges = table.get<Whole>("charge"), clusters = table.get<Whole>("clusters");
  const std::span pts = table.get<double>("pt");
  const auto etas = table.find("eta") ? table.get<double>("eta") : std::span<const double>();
  for (std::size_t i = 0; i < particles.size(); ++i) {
    if (std::cmp_not_equal(numbers[i], i + 1)) {
      table.fail(i, fmt::format("expected particle {}; they go in order, from 1", i + 1));
    }
    Particle& particle = particles[i];
    particle.primary = primaries[i] == 1;
    particle.charge = charges[i];
    particle.clusters = static_cast<u32>(clusters[i]);
    if (particle.clusters > 0 && particle.first.pt() == 0) {
      table.fail(i, "the particle has clusters, but px_first and py_first are 0");
    }
    // Of the birth, QA needs pT and eta only.
    const double eta_first = particle.clusters > 0 ? particle.first.eta() : 0;
    particle.birth.px = pts[i];
    particle.birth.pz =
        pts[i] * std::sinh(etas.empty() || !std::isfinite(etas[i]) ? eta_first : etas[i]);
  }
  return particles;
}

std::vector<u32> labels_in(const io::Table& table, const char* column, std::size_t particles) {
  std::vector<u32> labels;
  for (const Whole label : table.get<Whole>(column)) {
    const bool is_empty = label == std::numeric_limits<Whole>::max();
    if (!is_empty && std::cmp_greater(label, particles)) {
      table.fail(labels.size(), fmt::format("{} is {}, but the table of particles has only {}",
                                            column, label, particles));
    }
    labels.push_back(is_empty ? Truth::noise : static_cast<u32>(label));
  }
  return labels;
}

}  // namespace

std::vector<io::TableFormat> truth_formats() {
  constexpr Whole most_particles = 10'000'000;
  const io::ColumnFormat label{
      .name = "particle", .type = io::Type::i32, .low = 0, .high = most_particles};
  io::ColumnFormat second = label;
  second.name = "second";
  second.optional = true;
  io::TableFormat particles{"particles", {}};
  for (const io::Column& column : particle_table({}).columns) {
    const std::string& name = column.name;
    io::ColumnFormat format{name, static_cast<io::Type>(column.values.index())};
    const bool is_of_first = name.ends_with("_first") && name != "pt_first";
    format.optional = format.type == io::Type::f64 && name != "bz" && name != "pt" && !is_of_first;
    if (format.type == io::Type::i32) format.low = name == "charge" ? -1 : 0;
    if (name == "primary" || name == "charge") format.high = 1;
    particles.columns.push_back(format);
  }
  return {{"labels", {label, second}}, particles};
}

std::vector<io::Table> truth_tables(const Truth& truth) {
  io::Table labels{{column_of<Whole>("particle", truth.labels, std::identity())}};
  if (!truth.second_labels.empty()) {
    labels.columns.push_back(column_of<Whole>("second", truth.second_labels, std::identity()));
  }
  return {labels, particle_table(truth)};
}

Truth truth_from(const std::vector<io::Table>& tables, std::size_t clusters) {
  const io::Table& labels = tables.at(0);
  const io::Table& particles = tables.at(1);
  Truth truth;
  truth.particles = particles_in(particles);
  if (particles.rows() > 0) truth.bz = particles.get<double>("bz").back();
  truth.labels = labels_in(labels, "particle", particles.rows());
  if (labels.find("second")) truth.second_labels = labels_in(labels, "second", particles.rows());
  if (labels.rows() == clusters) return truth;
  throw Error(
      ErrorKind::input,
      fmt::format("{}: there are {} labels than the event's {} clusters; is it another's truth?",
                  labels.place, labels.rows() < clusters ? "fewer" : "more", clusters));
}

}  // namespace gpureco::tpc::app
