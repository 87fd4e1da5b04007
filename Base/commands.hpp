// The commands that both a stream and a processor's step can enqueue, with their type checks.
#pragma once

#include <array>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "Base/buffer.hpp"
#include "Base/module.hpp"

namespace gpureco::detail {

/// A buffer, or else a value.
struct Argument {
  const BufferRange* buffer = nullptr;
  u64 value = 0;
  bool is_written = false;
  bool is_in_range = true;
};

struct LaunchRequest {
  const Module& module;
  u32 kernel;
  std::size_t items;
  std::span<const Argument> arguments;
};

/// Throws, with the parameter's name, for a value out of range or a handle to no buffer.
void check_arguments(const LaunchRequest& request, std::span<const std::string_view> names);

template <class T>
Argument argument(In<T> /*parameter*/, const Buffer<T>& buffer) {
  return {&buffer.range()};
}
template <class T>
Argument argument(Out<T> /*parameter*/, const Buffer<T>& buffer) {
  return {&buffer.range(), 0, true};
}
template <class T>
Argument argument(Permanent<T> /*parameter*/, const PermanentBuffer<T>& buffer) {
  return {&buffer.range()};
}
template <class T>
Argument argument(Const<T> /*parameter*/, const Constant<T>& constant) {
  return {&constant.range()};
}

template <class T>
constexpr bool is_integer = std::is_integral_v<T> && !std::is_same_v<T, bool>;

/// An integer may have another type if its value fits; all else needs the table's type.
template <class T, class Given>
  requires std::is_same_v<T, Given> ||
           (is_integer<T> && (is_integer<Given> || std::is_enum_v<Given>))
Argument argument(Value<T> /*parameter*/, const Given& given) {
  const auto value = static_cast<T>(given);
  Argument result;
  if constexpr (!std::is_same_v<T, Given> && is_integer<Given>) {
    result.is_in_range = std::in_range<T>(given);
  }
  std::memcpy(&result.value, &value, sizeof value);
  return result;
}

template <class Parameter, class Given>
concept Accepts = requires(const Given& given) { argument(Parameter{}, given); };

// What a launch's arguments can be, in words that a compiler's message shows.
struct RightArguments {};
struct TooManyArguments {};
template <class Parameter, class Given>
struct WrongArgument {};
template <class Parameter>
struct MissingArgument {};

template <class Parameters, class... Given>
struct Verdict : std::conditional<sizeof...(Given) == 0, RightArguments, TooManyArguments> {};
template <class Parameter, class... Later>
struct Verdict<ParameterList<Parameter, Later...>>
    : std::type_identity<MissingArgument<Parameter>> {};
template <class Parameter, class... Later, class Given, class... GivenLater>
struct Verdict<ParameterList<Parameter, Later...>, Given, GivenLater...>
    : std::conditional<Accepts<Parameter, Given>,
                       typename Verdict<ParameterList<Later...>, GivenLater...>::type,
                       WrongArgument<Parameter, Given>> {};

template <class Found>
concept IsRight = std::is_same_v<Found, RightArguments>;

/// The arguments are those of the kernel's line in its table.
template <class Kernel, class... Given>
concept ArgumentsOf = IsRight<typename Verdict<typename Kernel::Parameters, Given...>::type>;

/// `Self` has enqueue_launch, enqueue_fill and enqueue_copy. Every command returns it, for
/// chaining.
template <class Self>
class Commands {
 public:
  /// Runs a kernel over `items`, which may be 0. Its buffers must all lie in one slot.
  template <class Kernel, class... Given>
    requires ArgumentsOf<Kernel, Given...>
  Self& launch(std::size_t items, const Given&... given) {
    return launch_with<Kernel>(typename Kernel::Parameters{}, items, given...);
  }

  template <class T>
  Self& fill(const Buffer<T>& buffer, const std::type_identity_t<T>& value) {
    static_assert(sizeof(T) <= sizeof(u64) && sizeof(u64) % sizeof(T) == 0,
                  "fill takes elements of 1, 2, 4 or 8 bytes; zero takes any");
    self().enqueue_fill(buffer.range(), std::as_bytes(std::span(&value, 1)));
    return self();
  }

  template <class T>
  Self& zero(const Buffer<T>& buffer) {
    constexpr std::array<std::byte, 1> pattern{};
    self().enqueue_fill(buffer.range(), pattern);
    return self();
  }

  /// Copies all of `from` to the start of `to`, within the device.
  template <class T>
  Self& copy(const Buffer<T>& from, const Buffer<T>& to) {
    self().enqueue_copy(from.range(), to.range());
    return self();
  }

 private:
  Self& self() { return static_cast<Self&>(*this); }

  template <class Kernel, class... Parameter, class... Given>
  Self& launch_with(ParameterList<Parameter...> /*parameters*/, std::size_t items,
                    const Given&... given) {
    const std::array<Argument, sizeof...(Given)> arguments{argument(Parameter{}, given)...};
    static constexpr std::array<std::string_view, sizeof...(Given)> names{Parameter::name...};
    const LaunchRequest request{Kernel::module(), Kernel::index, items, arguments};
    check_arguments(request, names);
    self().enqueue_launch(request);
    return self();
  }
};

}  // namespace gpureco::detail
