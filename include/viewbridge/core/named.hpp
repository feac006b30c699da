#pragma once

#include <string_view>
#include <utility>

namespace viewbridge {
namespace detail {

/// `Value` is a reference, or a temporary that was moved in.
template <class Value>
struct Named {
  std::string_view name;
  Value value;
};

template <class T>
inline constexpr bool is_named = false;
template <class Value>
inline constexpr bool is_named<Named<Value>> = true;

}  // namespace detail

/// Passes any argument by name, after the others. The name's text has to outlive the call.
template <class Value>
detail::Named<Value> named(std::string_view name, Value&& value) {
  return {name, std::forward<Value>(value)};
}

}  // namespace viewbridge
