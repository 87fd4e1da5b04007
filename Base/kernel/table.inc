// One pass over the kernel table GR_TABLE. The includer defines the words that it needs; the others
// expand to nothing, and all are undefined afterwards.
//
//   GR_KERNEL(name, load, group size, arguments)   `name` is the body's too
//       load       light, heavy: the body loops over items that cost nano- or microseconds each
//                  tiles: one group for each item; the only kind that may use barriers
//       arguments  in the body's order after its Work, with no commas between them:
//                  GR_IN(type, name)         a buffer of the slot, read
//                  GR_OUT(type, name)        a buffer of the slot, written and perhaps read
//                  GR_PERMANENT(type, name)  a permanent buffer
//                  GR_CONST(type, name)      one value in the constant block
//                  GR_VALUE(type, name)      a value of at most eight bytes
//                  GR_SHARED(type, name)     one value in the group's local memory; not passed
//                  GR_GROUP(make, arguments) the body gets make(work, arguments) as one argument
//   GR_ERROR(name, message)                        a code for raise_error; each {} takes a value
#ifndef GR_KERNEL
#define GR_KERNEL(name, load, group_size, arguments)
#endif
#ifndef GR_ERROR
#define GR_ERROR(name, message)
#endif
#ifndef GR_IN
#define GR_IN(type, name)
#define GR_OUT(type, name)
#define GR_PERMANENT(type, name)
#define GR_CONST(type, name)
#define GR_VALUE(type, name)
#endif
#ifndef GR_SHARED
#define GR_SHARED(type, name)
#endif
#ifndef GR_GROUP
#define GR_GROUP(make, arguments) arguments
#endif

#include GR_TABLE

#undef GR_KERNEL
#undef GR_ERROR
#undef GR_IN
#undef GR_OUT
#undef GR_PERMANENT
#undef GR_CONST
#undef GR_VALUE
#undef GR_SHARED
#undef GR_GROUP
