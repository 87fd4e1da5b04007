// What follows a module's bodies on every device: an entry point for each.

// NAME_call turns offsets into pointers. Its variables have a prefix, so as to hide no body.
#define GR_KERNEL(name, load, group_size, arguments)                                              \
  GR_FN void name##_call(Work gr_work, GR_GLOBAL u8* gr_slot, GR_GLOBAL const u8* gr_permanent,   \
                         GR_CONSTANT const u8* gr_constants, const name##_arguments* gr_given,    \
                         GR_LOCAL void* gr_shared) {                                              \
    (void)gr_slot, (void)gr_permanent, (void)gr_constants, (void)gr_given, (void)gr_shared;       \
    name(gr_work arguments);                                                                      \
  }
#define GR_IN(type, name) , (GR_GLOBAL const type*)(gr_slot + gr_given->name)
#define GR_OUT(type, name) , (GR_GLOBAL type*)(gr_slot + gr_given->name)
#define GR_PERMANENT(type, name) , (GR_GLOBAL const type*)(gr_permanent + gr_given->name)
#define GR_CONST(type, name) , (GR_CONSTANT const type*)(gr_constants + gr_given->name)
#ifdef GR_OPENCL
#define GR_VALUE(type, name) , gr_given->name
#else
#define GR_VALUE(type, name)                                                          \
  , ::gpureco::detail::checked(gr_given->name, [](auto gr_parameter) {                \
      static_assert(::gpureco::detail::keeps_every_bit<type, decltype(gr_parameter)>, \
                    "the body's parameter for " #name " cannot hold every " #type     \
                    ". Give it the type that the table has.");                        \
    })
#endif
#define GR_SHARED(type, name) , (GR_LOCAL type*)gr_shared
#define GR_GROUP(make, arguments) , make(gr_work arguments)
#include "Base/kernel/table.inc"

// Local memory has to be declared in the entry point itself.
#define GR_SHARED(type, name)               \
  GR_LOCAL_VARIABLE type the_shared_value;  \
  shared = &the_shared_value;

#ifdef GR_OPENCL

// A group that may meet a barrier has to agree on whether it runs.
#define GR_ENTER_light \
  if (is_stopped(work)) return;
#define GR_ENTER_heavy GR_ENTER_light
#define GR_ENTER_tiles                              \
  GR_LOCAL_VARIABLE u32 stopped;                    \
  if (work.thread == 0) stopped = is_stopped(work); \
  GR_BARRIER();                                     \
  if (stopped) return;

// A narrow group has only thread 0. Testing for it hides that all threads take a loop alike: PoCL
// 7.1 puts barriers into such a loop, and then runs what follows twice in a group of one.
#define GR_KERNEL(name, load, group_size, arguments)                                          \
  __kernel void gr_##name(GR_GLOBAL u8* slot, GR_GLOBAL const u8* permanent,                  \
                          GR_CONSTANT const u8* constants, name##_arguments given) {          \
    const LaunchHeader header = given.gr_header;                                              \
    const Work work = {header.items,           (u32)get_group_id(0),                          \
                       (u32)get_num_groups(0), (u32)get_local_id(0),                          \
                       (u32)get_local_size(0), header.sequence,                               \
                       header.kernel_id,       (GR_GLOBAL ErrorRecord*)slot};                 \
    if (!GR_WIDE_GROUPS && work.thread != 0) return;                                          \
    GR_LOCAL void* shared = 0;                                                                \
    arguments GR_ENTER_##load name##_call(work, slot, permanent, constants, &given, shared);  \
  }
#include "Base/kernel/table.inc"

#else

#define GR_KERNEL(name, load, group_size, arguments)                                          \
  void gr_##name(const ::gpureco::detail::CpuCall& call, u32 group) {                         \
    name##_arguments given;                                                                   \
    __builtin_memcpy(&given, call.argument_block, sizeof given);                              \
    const LaunchHeader header = given.gr_header;                                              \
    const Work work = {header.items,    group,            call.groups, 0, 1,                  \
                       header.sequence, header.kernel_id, (ErrorRecord*)call.slot};           \
    void* shared = nullptr;                                                                   \
    arguments if (is_stopped(work)) return;                                                   \
    name##_call(work, call.slot, call.permanent, call.constants, &given, shared);             \
  }
#include "Base/kernel/table.inc"

#define GR_KERNEL(name, load, group_size, arguments) gr_##name,
constexpr ::gpureco::detail::CpuEntry entries[] = {
#include "Base/kernel/table.inc"
};

#endif
