// The settings of Base. Backends and chains bring their own, under their own prefix.
#pragma once

#include "Base/settings.hpp"

namespace gpureco::setting {

inline constexpr Setting backend{
    .key = "backend",
    .preset = "auto",
    .help = "The backend, by name. auto takes a usable GPU, and else the host's processor",
    .option = "backend"};
inline constexpr Setting device{
    .key = "device",
    .help =
        "The device, by its listed id or a part of its name. Empty takes the best. Events are "
        "shared among the devices of a list such as 0:0,0:1, or of all",
    .option = "device"};
inline constexpr Setting gpu_only{.key = "gpu_only",
                                  .type = SettingType::flag,
                                  .preset = "false",
                                  .help = "Refuse every device that is not a GPU",
                                  .option = "gpu-only"};
inline constexpr Setting threads{.key = "threads",
                                 .type = SettingType::integer,
                                 .preset = "0",
                                 .help = "Threads that run kernels on a CPU. 0 takes every core",
                                 .low = 0,
                                 .high = 4096,
                                 .option = "threads"};
inline constexpr Setting streams{.key = "streams",
                                 .type = SettingType::integer,
                                 .preset = "16",
                                 .help = "Streams that run at once. Further ones wait their turn",
                                 .low = 1,
                                 .high = 256};
inline constexpr Setting in_flight{.key = "in_flight",
                                   .type = SettingType::integer,
                                   .preset = "1",
                                   .help =
                                       "Events, or batches, that a chain works on at once, on each "
                                       "device. On a GPU, 3 unless given",
                                   .low = 1,
                                   .high = 256,
                                   .option = "in-flight"};
inline constexpr Setting backlog{.key = "backlog",
                                 .type = SettingType::integer,
                                 .preset = "2",
                                 .help = "Events that may wait for their turn before submit blocks",
                                 .low = 0,
                                 .high = 65536};
inline constexpr Setting batch{.key = "batch",
                               .type = SettingType::integer,
                               .preset = "1",
                               .help =
                                   "The most events that share their launches, in a chain whose "
                                   "steps allow it. On a GPU, up to 64 small ones unless given",
                               .low = 1,
                               .high = 4096,
                               .option = "batch"};
inline constexpr Setting batch_wait_ms{
    .key = "batch_wait_ms",
    .type = SettingType::real,
    .preset = "0",
    .help = "A batch that is not full waits this long for more events",
    .low = 0,
    .high = 60'000};
inline constexpr Setting timeout_ms{
    .key = "timeout_ms",
    .type = SettingType::integer,
    .preset = "60000",
    .help = "A device with work that completes nothing for this long is stuck. 0 waits for ever",
    .low = 0,
    .high = 86'400'000,
    .option = "timeout-ms"};
inline constexpr Setting on_failure{.key = "on_failure",
                                    .type = SettingType::choice,
                                    .preset = "fail",
                                    .help =
                                        "What becomes of the events when the last device is stuck "
                                        "or has failed. fallback reruns them on the CPU",
                                    .choices = "fail|skip|fallback",
                                    .option = "on-failure"};
inline constexpr Setting reopen_after_ms{
    .key = "reopen_after_ms",
    .type = SettingType::integer,
    .preset = "0",
    .help =
        "Open a failed device again after this pause, if it then passes its proof. 0 never does",
    .low = 0,
    .high = 86'400'000,
    .option = "reopen-after-ms"};
inline constexpr Setting proof{
    .key = "proof",
    .type = SettingType::choice,
    .preset = "auto",
    .help =
        "A device must give a known answer before its first event. With auto, one that was asked "
        "for by name only gets a warning. again ignores the verdicts of earlier runs",
    .choices = "auto|required|again|off",
    .option = "proof"};
inline constexpr Setting cross_check{
    .key = "cross_check",
    .type = SettingType::integer,
    .preset = "0",
    .help = "Run one event in this many on the CPU too; a difference fails the device. 0 runs none",
    .low = 0,
    .high = 1e9,
    .option = "cross-check"};
inline constexpr Setting inject_fault{.key = "inject_fault",
                                      .type = SettingType::choice,
                                      .preset = "none",
                                      .help = "Rehearse a failure on the first event",
                                      .choices = "none|hang|device-error|overflow",
                                      .option = "inject-fault"};
inline constexpr Setting timers{.key = "timers",
                                .type = SettingType::choice,
                                .preset = "totals",
                                .help = "Time kernels, transfers and steps. trace keeps every span",
                                .choices = "off|totals|trace"};
inline constexpr Setting trace_limit{.key = "trace_limit",
                                     .type = SettingType::integer,
                                     .preset = "500000",
                                     .help = "A trace keeps this many spans, and none after them",
                                     .low = 1,
                                     .high = 1e9};
inline constexpr Setting log_level{.key = "log_level",
                                   .type = SettingType::choice,
                                   .preset = "info",
                                   .help = "The least important messages that are logged",
                                   .choices = "debug|info|warning|error|off",
                                   .option = "log-level"};

inline constexpr Setting memory_initial{
    .key = "memory.initial",
    .type = SettingType::bytes,
    .preset = "4M",
    .help = "Size of the arena at the start, when it is touched. It grows as events need",
    .low = 0,
    .option = "memory"};
inline constexpr Setting memory_limit{
    .key = "memory.limit",
    .type = SettingType::bytes,
    .preset = "0",
    .help = "The arena never grows past this. 0 takes the device's limit",
    .low = 0};
inline constexpr Setting memory_constants{.key = "memory.constants",
                                          .type = SettingType::bytes,
                                          .preset = "16K",
                                          .help = "Size of each slot's constant block",
                                          .low = 64,
                                          .high = 1 << 30};

inline constexpr Setting launch_shape{
    .key = "launch.shape",
    .type = SettingType::choice,
    .preset = "auto",
    .help = "cpu: groups of one thread with vector lanes. gpu: wide groups with one lane",
    .choices = "auto|cpu|gpu"};
inline constexpr Setting launch_group_size{
    .key = "launch.group_size.*",
    .type = SettingType::integer,
    .preset = "0",
    .help = "Threads in a group of the named kernel, in the GPU shape. 0 takes the table's",
    .low = 0,
    .high = 4096};
inline constexpr Setting launch_items_per_group{
    .key = "launch.items_per_group.*",
    .type = SettingType::integer,
    .preset = "0",
    .help = "Items that one group of the named kernel gets. 0 goes by its load",
    .low = 0,
    .high = 1 << 30};

inline constexpr Setting debug_sync{
    .key = "debug.sync",
    .type = SettingType::flag,
    .preset = "false",
    .help = "Wait after every kernel and transfer, log it, and name the one that fails"};
inline constexpr Setting debug_poison{
    .key = "debug.poison",
    .type = SettingType::flag,
    .preset = "false",
    .help = "Fill fresh and released arena memory with the byte 0xFF, which reads as NaN"};
inline constexpr Setting debug_guards{
    .key = "debug.guards",
    .type = SettingType::flag,
    .preset = "false",
    .help = "Name the kernel and the buffer of a stray write. Slow; launch.shape = auto takes gpu"};

}  // namespace gpureco::setting
