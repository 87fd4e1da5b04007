#include "Base/base_settings.hpp"

namespace gpureco {

SettingsTable base_settings() {
  static constexpr Setting table[] = {
      setting::backend,
      setting::device,
      setting::gpu_only,
      setting::threads,
      setting::streams,
      setting::in_flight,
      setting::backlog,
      setting::batch,
      setting::batch_wait_ms,
      setting::timeout_ms,
      setting::on_failure,
      setting::reopen_after_ms,
      setting::proof,
      setting::cross_check,
      setting::inject_fault,
      setting::timers,
      setting::trace_limit,
      setting::log_level,
      setting::memory_initial,
      setting::memory_limit,
      setting::memory_constants,
      setting::launch_shape,
      setting::launch_group_size,
      setting::launch_items_per_group,
      setting::debug_sync,
      setting::debug_poison,
      setting::debug_guards,
  };
  return table;
}

}  // namespace gpureco
