find_package(Boost REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

add_library(gpureco_base STATIC
  base_settings.cpp launch_shape.cpp log.cpp registry.cpp settings.cpp settings_file.cpp
  statistics.cpp
  detail/util/ini.cpp detail/util/text.cpp
  detail/util/process_mark.cpp detail/util/shortage.cpp detail/util/text_decoder.cpp
  event.cpp host.cpp detail/sync/callback_thread.cpp detail/sync/completion.cpp
  detail/device/device.cpp detail/device/device_choice.cpp detail/device/programs.cpp
  detail/device/assertions.cpp detail/device/survey.cpp
  detail/device/timers.cpp detail/device/watchdog.cpp detail/device/watched_queue.cpp
  buffer.cpp slot.cpp detail/memory/arena.cpp detail/memory/arena_memory.cpp
  detail/memory/heap.cpp detail/memory/host_pool.cpp detail/memory/placement.cpp
  reconstruction.cpp scope.cpp stream.cpp detail/exec/commands.cpp detail/exec/executor.cpp
  detail/exec/runtime.cpp detail/exec/stream_state.cpp detail/exec/workers.cpp
  detail/exec/device_opening.cpp detail/exec/device_set.cpp detail/exec/reopener.cpp
  detail/exec/stray_writes.cpp detail/exec/proof.cpp detail/chain/chain_proof.cpp
  detail/device/verdicts.cpp detail/util/disk_cache.cpp
  chain.cpp plan.cpp processor.cpp results.cpp joined_results.cpp
  detail/chain/accumulators.cpp detail/chain/bindings.cpp
  detail/chain/chain_plan.cpp detail/chain/chain_state.cpp detail/chain/conditions.cpp
  detail/chain/downloads.cpp detail/chain/event_layout.cpp detail/chain/event_recorder.cpp
  detail/chain/job.cpp detail/chain/rerouting.cpp detail/chain/scheduler.cpp
  detail/chain/submission.cpp detail/chain/tally.cpp)
add_library(gpureco::base ALIAS gpureco_base)
target_include_directories(gpureco_base PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
target_compile_features(gpureco_base PUBLIC cxx_std_20)
target_link_libraries(gpureco_base PUBLIC Threads::Threads PRIVATE fmt::fmt $<BUILD_INTERFACE:Boost::headers>)
gpureco_build_quickly(gpureco_base)
