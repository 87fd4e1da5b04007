// The program `pixels`: the chain as a workflow of gpureco's runner.
#include <cmath>

#include "Standalone/Runner/setting.hpp"
#include "occupancy.hpp"
#include "toy_detector.hpp"

namespace pixels {

constexpr Setting modules_file =
    runner::option::text("input.modules", "modules", "",
                         "The modules' geometry, as a CSV file. Without it, a toy barrel");
constexpr Setting particles = runner::option::integer("simulation.particles", "particles", "1000",
                                                      0, 1e6, "Particles in an event");

std::vector<Placement> read_modules(const std::string& path) {
  io::TableFormat format{"modules",
                         {{.name = "module", .type = io::Type::u32, .high = last_module}}};
  for (const char* name : {"x", "y", "z", "u_x", "u_y", "u_z", "v_x", "v_y", "v_z"}) {
    format.columns.push_back({name, io::Type::f32, "mm"});
  }
  const io::Table table = io::read_csv(path, format);
  if (table.rows() == 0) throw Error(ErrorKind::input, path + ": it lists no module");
  const std::span<const u32> numbers = table.get<u32>("module");
  std::vector<Placement> modules(std::ranges::max(numbers) + 1, {{std::nanf("")}, {}, {}});
  for (std::size_t row = 0; row < table.rows(); ++row) {
    Placement& module = modules[numbers[row]];
    if (!std::isnan(module.origin[0])) {
      throw Error(ErrorKind::input,
                  path + ": it has module " + std::to_string(numbers[row]) + " twice");
    }
    for (int i = 0; const std::string axis : {"x", "y", "z"}) {
      module.origin[i] = table.get<float>(axis)[row];
      module.u_step[i] = table.get<float>("u_" + axis)[row];
      module.v_step[i++] = table.get<float>("v_" + axis)[row];
    }
  }
  return modules;
}

class Pixels : public runner::WorkflowOf<PixelChain> {
 public:
  static runner::Description description() {
    const io::TableFormat cells{"cells",
                                {{.name = "module", .type = io::Type::u32, .high = last_module},
                                 {.name = "u", .type = io::Type::u16, .high = last_pixel},
                                 {.name = "v", .type = io::Type::u16, .high = last_pixel},
                                 {.name = "charge", .type = io::Type::f32, .low = 0}}};
    const io::TableFormat hits{
        "hits", {{"module", io::Type::u32}, {"cells", io::Type::u32}, {"x"}, {"y"}, {"z"}}};
    return {.program = "pixels",
            .summary = "Finds the clusters of a silicon pixel detector, and their positions",
            .layout = {cells, hits},
            .file_settings = {&modules_file, 1},
            .simulation_settings = {&particles, 1}};
  }

  explicit Pixels(const Settings& settings)
      : modules_(settings.text(modules_file).empty() ? toy_barrel()
                                                     : read_modules(settings.text(modules_file))),
        particles_(static_cast<std::size_t>(settings.integer(particles))) {}

  PixelChain& add_chain(Reconstruction& rec) const override {
    return rec.add_chain<PixelChain>(modules_);
  }

  Future<Results> submit(PixelChain& chain, const Input& input,
                         const SubmitOptions& options) const override {
    const io::Table& cells = input.table;
    return chain.submit({{"module", cells.get<u32>("module")},
                         {"u", cells.get<u16>("u")},
                         {"v", cells.get<u16>("v")},
                         {"charge", cells.get<float>("charge")}},
                        options);
  }

  [[nodiscard]] Output output(const Input&, const Results& results) const override {
    std::vector<u32> module, cells;
    std::vector<float> xyz[3];
    for (const Hit& hit : results.get<Hit>("hits")) {
      module.push_back(hit.module);
      cells.push_back(hit.cells);
      for (int i = 0; i < 3; ++i) xyz[i].push_back(hit.position[i]);
    }
    return {{{{"module", module}, {"cells", cells}, {"x", xyz[0]}, {"y", xyz[1]}, {"z", xyz[2]}}}};
  }

  [[nodiscard]] std::vector<io::Table> simulate(std::uint64_t seed) const override {
    return {toy_event(modules_, particles_, seed)};
  }

  [[nodiscard]] std::vector<std::unique_ptr<runner::Analysis>> analyses(
      const runner::Wanted&) const override {
    std::vector<std::unique_ptr<runner::Analysis>> all;
    all.push_back(std::make_unique<Occupancy>(modules_.size()));
    return all;
  }

 private:
  std::vector<Placement> modules_;
  std::size_t particles_;
};

}  // namespace pixels

int main(int argc, char** argv) { gpureco::runner::main<pixels::Pixels>(argc, argv); }
