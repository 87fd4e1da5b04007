// What precedes a module's bodies on every device: its error codes and its argument blocks.
#define GR_ERROR(name, message) name,
enum {
  before_module_errors = first_module_error - 1,
#include "Base/kernel/table.inc"
};

#define GR_KERNEL(name, load, group_size, arguments) \
  typedef struct name##_arguments {                  \
    LaunchHeader gr_header;                          \
    arguments                                        \
  } name##_arguments;
#define GR_IN(type, name) u64 name;
#define GR_OUT(type, name) u64 name;
#define GR_PERMANENT(type, name) u64 name;
#define GR_CONST(type, name) u64 name;
#define GR_VALUE(type, name) type name __attribute__((aligned(8)));
#include "Base/kernel/table.inc"
