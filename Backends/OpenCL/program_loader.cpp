#include "Backends/OpenCL/program_loader.hpp"

#include <fmt/core.h>

#include <utility>

#include "Backends/OpenCL/first_launch.hpp"
#include "Backends/OpenCL/settings.hpp"

namespace gpureco::opencl {
namespace {

BuildWishes wishes_of(const Settings& settings) {
  const std::string lanes = settings.text(setting::lanes);
  return {settings.text(setting::program), settings.text(setting::build_flags),
          lanes == "auto" ? 0 : static_cast<u32>(std::stoul(lanes))};
}

std::string cache_folder_of(const Settings& settings) {
  if (!settings.flag(setting::cache)) return {};
  std::string folder = settings.text(setting::cache_folder);
  if (!folder.empty()) return folder;
  return detail::default_cache_folder();
}

}  // namespace

void describe_programs(DeviceInfo& device, const DeviceFacts& facts, const Settings& settings) {
  const BuildWishes wishes = wishes_of(settings);
  device.inexact = why_inexact(facts, wishes);
  device.cache_folder = cache_folder_of(settings);
  if (wishes.program == "auto" && !facts.il_versions.empty())
    device.other_program = fmt::format("{}=source", setting::program.key);
}

ProgramLoader::ProgramLoader(SharedContext context, const Settings& settings)
    : context_(std::move(context)),
      wishes_(wishes_of(settings)),
      cache_(cache_folder_of(settings), ".clbin") {
  const std::string reason = why_inexact(context_->facts(), wishes_);
  if (reason.empty()) return;
  context_->log().warning(fmt::format("results on {} may differ in their last bits: {}",
                                      context_->facts().name, reason));
}

std::unique_ptr<BuiltProgram> ProgramLoader::load(const Module& module, ShapeStyle style,
                                                  std::span<const u32> group_sizes) const {
  std::string failure;
  for (const Recipe& recipe : plan_build(module, context_->facts(), style, wishes_)) {
    if (!failure.empty()) context_->log().warning(failure + "\nTrying the source instead.");
    try {
      return follow(recipe, module, group_sizes);
    } catch (const Error& error) {
      failure =
          fmt::format("cannot build the module {} from {} for {}: {}", module.name,
                      recipe.is_spirv ? "SPIR-V" : "source", context_->facts().name, error.what());
    }
  }
  throw Error(ErrorKind::build, failure);
}

std::unique_ptr<BuiltProgram> ProgramLoader::follow(const Recipe& recipe, const Module& module,
                                                    std::span<const u32> group_sizes) const {
  auto program = from_cache(recipe, module);
  const bool is_new = !program;
  if (is_new) {
    context_->log().info(fmt::format("building {} for {}", module.name, context_->facts().name));
    program = std::make_unique<BuiltProgram>(context_, module, recipe);
  }
  const bool works = context_->facts().kind != DeviceKind::cpu ||
                     launch_each_kernel(context_, *program, module, group_sizes);
  if (is_new && works) keep(*program, recipe);
  return program;
}

std::unique_ptr<BuiltProgram> ProgramLoader::from_cache(const Recipe& recipe,
                                                        const Module& module) const {
  const auto binary = cache_.find(cache_key(recipe, context_->facts()));
  if (!binary) return nullptr;
  try {
    return std::make_unique<BuiltProgram>(context_, module, recipe, *binary);
  } catch (const Error& error) {
    context_->log().debug(fmt::format("the cached {} is stale: {}", module.name, error.what()));
    return nullptr;
  }
}

void ProgramLoader::keep(const BuiltProgram& program, const Recipe& recipe) const {
  if (cache_.folder().empty()) return;
  try {
    const std::string binary = program.binary();
    if (binary.empty() || cache_.store(cache_key(recipe, context_->facts()), binary)) return;
    context_->log().warning(
        fmt::format("cannot write to {}, so the next run builds again; set opencl.cache_folder to "
                    "another place",
                    cache_.folder()));
  } catch (const Error& error) {
    context_->log().debug(fmt::format("the program cannot be cached: {}", error.what()));
  }
}

}  // namespace gpureco::opencl
