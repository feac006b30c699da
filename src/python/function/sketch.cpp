#include "python/function/sketch.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "array/array.hpp"
#include "array/overlap.hpp"

namespace viewbridge::python {
namespace {

using call::Usage;

constexpr std::array<std::pair<const char*, bool Usage::*>, 16> facts{{
    {"reads", &Usage::reads},
    {"writes", &Usage::writes},
    {"writes_copy", &Usage::writes_copy},
    {"may_skip", &Usage::may_skip},
    {"is_written", &Usage::is_written},
    {"is_filled", &Usage::is_filled},
    {"updates", &Usage::updates},
    {"may_update", &Usage::may_update},
    {"resizes", &Usage::resizes},
    {"rebinds", &Usage::rebinds},
    {"converts", &Usage::converts},
    {"escapes", &Usage::escapes},
    {"is_kept", &Usage::is_kept},
    {"is_returned", &Usage::is_returned},
    {"feeds_kept", &Usage::feeds_kept},
    {"feeds_result", &Usage::feeds_result},
}};

nb::module_ usage_reader() { return nb::module_::import_("viewbridge._usage.calls"); }

}  // namespace

nb::object Sketch::add(const vb_array& array, bool is_out) {
  nb::object stand_in = usage_reader().attr("Array")(
      arrays.size(), is_out, core::is_dense(array, VB_LAYOUT_RIGHT), array.rank);
  arrays.push_back({array, is_out});
  stand_ins.append(stand_in);
  return stand_in;
}

std::vector<Usage> Sketch::survey(nb::handle function, bool is_immutable) const {
  std::vector<Usage> usages(arrays.size());
  if (arrays.empty()) return usages;
  const nb::object found =
      usage_reader().attr("survey")(function, unnamed, named, stand_ins, containers, is_immutable);
  for (const auto& [name, fact] : facts) {
    for (const nb::handle number : found.attr("get")(name, nb::tuple())) {
      usages.at(nb::cast<std::size_t>(number)).*fact = true;
    }
  }
  for (std::size_t number = 0; number < arrays.size(); ++number) {
    const Array& one = arrays[number];
    Usage& usage = usages[number];
    usage.is_out = one.is_out;
    const bool may_be_copied = usage.resizes || usage.feeds_kept || usage.feeds_result;
    usage.has_alias =
        may_be_copied && std::any_of(arrays.begin(), arrays.end(), [&](const Array& other) {
          return &other != &one && (one.array.readonly == 0 || other.array.readonly == 0) &&
                 core::may_share_elements(one.array, other.array);
        });
  }
  return usages;
}

}  // namespace viewbridge::python
