// The host's view of a module: a type for each kernel, to name it in a launch.
const ::gpureco::Module& module();

enum class KernelIndex : ::gpureco::u32 {
#define GR_KERNEL(name, load, group_size, arguments) name,
#include "Base/kernel/table.inc"
};

#define GR_KERNEL(name, load, group_size, arguments) \
  struct name : ::gpureco::detail::KernelTag<module, KernelIndex::name arguments> {};
#define GR_IN(type, name) , ::gpureco::detail::Named<#name, ::gpureco::detail::In<type>>
#define GR_OUT(type, name) , ::gpureco::detail::Named<#name, ::gpureco::detail::Out<type>>
#define GR_PERMANENT(type, name) , ::gpureco::detail::Named<#name, ::gpureco::detail::Permanent<type>>
#define GR_CONST(type, name) , ::gpureco::detail::Named<#name, ::gpureco::detail::Const<type>>
#define GR_VALUE(type, name) , ::gpureco::detail::Named<#name, ::gpureco::detail::Value<type>>
#include "Base/kernel/table.inc"
