// From the ABI's form of a value to a C++ type: that of a result, or of a routine's parameter.
#pragma once

#include <viewbridge/abi.h>

#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <viewbridge/core/any_view.hpp>
#include <viewbridge/core/library.hpp>

namespace viewbridge::detail {

/// Throws ConversionError, unless the argument is as wanted or is a number that converts.
VIEWBRIDGE_LOCAL inline vb_scalar convert(const vb_argument& argument, const vb_wanted& wanted) {
  vb_scalar converted{};
  check(known_library.load()->convert(&argument, &wanted, &converted));
  return converted;
}

/// For numbers and strings. Other headers add Views and Python objects.
template <class T, class>
struct Parameter {
  static constexpr bool is_number = std::is_arithmetic_v<T> || kind_of<T>() == VB_COMPLEX;
  static_assert(is_number || std::is_same_v<T, std::string>,
                "viewbridge: a result, or a callback's parameter, must be a number, a std::string, "
                "a View or an Object");

  static vb_wanted wanted() {
    if constexpr (is_number) {
      using Stored = std::conditional_t<std::is_same_v<T, long double>, double, T>;
      return {VB_SCALAR_ARGUMENT, dtype_of<Stored>(), nullptr};
    } else {
      return {VB_TEXT_ARGUMENT, {}, nullptr};
    }
  }

  static T from(const vb_argument& argument) {
    [[maybe_unused]] const vb_scalar scalar = convert(argument, wanted());
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(scalar.integer);
    } else if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(scalar.real);
    } else if constexpr (is_number) {
      using Part = typename T::value_type;
      return T(static_cast<Part>(scalar.real), static_cast<Part>(scalar.imaginary));
    } else {
      const auto& text = *static_cast<const vb_text*>(argument.value);
      return T(text.data, text.length);
    }
  }
};

inline bool is_array(const vb_argument& argument) {
  return argument.kind == VB_ARRAY_ARGUMENT || argument.kind == VB_OUT_ARGUMENT;
}

template <>
struct Parameter<AnyView> {
  static vb_wanted wanted() { return {VB_ARRAY_ARGUMENT, {}, nullptr}; }

  static AnyView from(const vb_argument& argument) {
    if (!is_array(argument)) convert(argument, wanted());
    return AnyView(*static_cast<const vb_array*>(argument.value));
  }
};

/// Receives the result of a call.
template <class Result>
class Taker : public vb_result {
 public:
  explicit Taker(const char* name) : vb_result{Parameter<Result>::wanted(), &receive}, name_(name) {
    static_assert(
        is_view<Result> || !(is_span<Result> || is_mdspan<Result>),
        "viewbridge: a span cannot keep a returned array alive; ask for a vector or an AnyView");
    if constexpr (is_view<Result>) {
      static_assert(!Result::memory_traits::is_unmanaged,
                    "viewbridge: an unmanaged View cannot keep a returned array alive");
    }
  }

  vb_result* request() { return this; }

  Result get() {
    if (!value_) receive_value({VB_NONE_ARGUMENT, nullptr});
    return std::move(*value_);  // NOLINT(bugprone-unchecked-optional-access): or that threw
  }

 private:
  void receive_value(const vb_argument& value) {
    in_context([this] { return std::string(name_) + ", result"; },
               [&] { value_.emplace(Parameter<Result>::from(value)); });
  }

  static std::int32_t receive(vb_result* self, const vb_argument* value) {
    return status_from([&] { static_cast<Taker*>(self)->receive_value(*value); });
  }

  const char* name_;
  std::optional<Result> value_;
};

template <>
class Taker<void> {
 public:
  explicit Taker(const char* /*name*/) {}
  static vb_result* request() { return nullptr; }
  static void get() {}
};

}  // namespace viewbridge::detail
