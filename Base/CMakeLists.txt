find_package(Threads REQUIRED)
find_package(fmt REQUIRED)

add_library(gpureco_base STATIC
  base_settings.cpp launch_shape.cpp log.cpp registry.cpp settings.cpp settings_file.cpp
  statistics.cpp detail/device_choice.cpp detail/placement.cpp detail/text.cpp detail/timers.cpp
  event.cpp host.cpp detail/callback_thread.cpp detail/event_state.cpp
  buffer.cpp detail/arena.cpp detail/arena_memory.cpp detail/host_pool.cpp detail/open_device.cpp
  detail/programs.cpp detail/watchdog.cpp detail/watched_queue.cpp
  reconstruction.cpp scope.cpp stream.cpp detail/commands.cpp detail/executor.cpp
  detail/runtime.cpp detail/stream_state.cpp detail/workers.cpp
  chain.cpp plan.cpp results.cpp detail/chain_plan.cpp detail/chain_state.cpp
  detail/event_layout.cpp detail/event_recorder.cpp detail/job.cpp)
add_library(gpureco::base ALIAS gpureco_base)
target_include_directories(gpureco_base PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>")
target_compile_features(gpureco_base PUBLIC cxx_std_20)
target_link_libraries(gpureco_base PUBLIC Threads::Threads PRIVATE fmt::fmt)
# The standard headers take longer to compile than these files do.
set_target_properties(gpureco_base PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 20)
