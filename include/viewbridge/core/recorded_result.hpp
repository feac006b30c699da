// A routine's result in the ABI's form, with tuples, lists and dicts at any depth.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>
#include <viewbridge/core/argument.hpp>

namespace viewbridge::detail {

template <class T>
inline constexpr bool is_tuple = false;
template <class... Parts>
inline constexpr bool is_tuple<std::tuple<Parts...>> = true;
template <class First, class Second>
inline constexpr bool is_tuple<std::pair<First, Second>> = true;

/// What it gives lasts as long as both it and the result do. A part that has no form is nothing.
class RecordedResult {
 public:
  template <class T>
  vb_argument describe([[maybe_unused]] const T& value) {
    if constexpr (is_describable<T> || kind_of<T>() != VB_ANY || is_text<T>) {
      return keep<Argument<T>>(value, CallSite{"", false}).get();
    } else if constexpr (is_dict<T>) {
      auto& items = keep<std::vector<vb_argument>>();
      for (const auto& [key, item] : value) items.push_back(describe_entry(key, item));
      return group(VB_DICT_ARGUMENT, items);
    } else if constexpr (is_stored_range<T>()) {
      auto& items = keep<std::vector<vb_argument>>();
      for (const auto& item : value) items.push_back(describe(item));
      return group(VB_LIST_ARGUMENT, items);
    } else if constexpr (is_tuple<T>) {
      auto& items = keep<std::vector<vb_argument>>();
      std::apply([&](const auto&... parts) { items = {this->describe(parts)...}; }, value);
      return group(VB_LIST_ARGUMENT, items);
    } else {
      return {VB_NONE_ARGUMENT, nullptr};
    }
  }

 private:
  /// Not one that makes its items on demand, nor one of its own type, such as a path.
  template <class T>
  static constexpr bool is_stored_range() {
    if constexpr (has<Item, T>) {
      return std::is_reference_v<decltype(*std::begin(std::declval<const T&>()))> &&
             !std::is_same_v<Item<T>, T>;
    } else {
      return false;
    }
  }

  template <class T>
  vb_argument describe_entry(std::string_view key, const T& value) {
    const vb_named entry{0, static_cast<std::uint32_t>(key.size()), key.data(), describe(value)};
    return {VB_NAMED_ARGUMENT, &keep<vb_named>(entry)};
  }

  vb_argument group(vb_argument_kind kind, const std::vector<vb_argument>& items) {
    const auto count = static_cast<std::uint32_t>(items.size());
    return {kind, &keep<vb_group>(vb_group{0, count, items.data()})};
  }

  template <class Part, class... Values>
  Part& keep(const Values&... values) {
    return *static_cast<Part*>(parts_.emplace_back(std::make_shared<Part>(values...)).get());
  }

  std::vector<std::shared_ptr<void>> parts_;
};

}  // namespace viewbridge::detail
