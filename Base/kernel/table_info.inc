// The facts of a table that backends and error messages need at run time.
#define GR_KERNEL(name, load, group_size, arguments) \
  {#name, ::gpureco::detail::Load::load, group_size, name::argument_count},
constexpr ::gpureco::detail::KernelInfo kernel_infos[] = {
#include "Base/kernel/table.inc"
};

#define GR_ERROR(name, message) message,
constexpr std::string_view error_messages[] = {
    "no error",
    "capacity {} of size {} is too small for {}",
#include "Base/kernel/table.inc"
};
