#include "emulator/settings.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "array/errors.hpp"
#include "array/text.hpp"
#include "emulator/range_file.hpp"

namespace viewbridge::emulator {
namespace {

/// Indexed by `vb_setting`.
constexpr std::array setting_names{"by_row",          "bounds",           "training_range",
                                   "limit_fallbacks", "record_fallbacks", "routine_fills_out",
                                   "along",           "tolerance",        "element_tolerance"};

void require_setting(bool holds, const std::string& rule, const std::string& value) {
  if (!holds) throw core::Refusal("expected " + rule + ", got " + value + ". Correct it.");
}

int axis_from(double number) {
  require_setting(number >= -VB_MAX_RANK && number < VB_MAX_RANK && number == std::floor(number),
                  "an axis from -8 to 7", core::number_text(number));
  return static_cast<int>(number);
}

double from_zero(double number) {
  require_setting(number >= 0, "a number from 0", core::number_text(number));
  return number;
}

/// Those of one kind for one field replace the earlier ones.
void add_bound(std::vector<Bound>& bounds, Bound added) {
  const auto old = std::find_if(bounds.begin(), bounds.end(), [&](const Bound& one) {
    return one.field == added.field && one.is_training_range == added.is_training_range;
  });
  (old != bounds.end() ? *old : bounds.emplace_back()) = std::move(added);
}

void choose(Settings& settings, std::int32_t setting, const std::string& name, double first,
            double second) {
  switch (setting) {
    case VB_BOUNDS:
      require_setting(!name.empty(), "a field's name", "none");
      require_setting(first <= second, "a low bound that is no more than the high one",
                      core::number_text(first) + " and " + core::number_text(second));
      add_bound(settings.bounds,
                {name, std::make_shared<Limits>(std::vector{first, second}), false});
      break;
    case VB_TRAINING_RANGE:
      for (auto& [field, limits] : read_range_file(name))
        add_bound(settings.bounds, {field, std::move(limits), true});
      break;
    case VB_FALLBACK_LIMIT:
      require_setting(first >= 0 && first <= 1, "a share from 0 to 1", core::number_text(first));
      settings.fallback_limit = first;
      settings.limited_from = from_zero(second);
      break;
    case VB_RECORD_FALLBACKS:
      require_setting(!name.empty(), "a name to record under", "none");
      settings.recorded_as = name;
      break;
    case VB_ROUTINE_FILLS_OUT:
      settings.routine_fills_out = true;
      break;
    case VB_TOLERANCE:
      settings.shares[name] = from_zero(first);
      break;
    case VB_ELEMENT_TOLERANCE:
      settings.elements[name] = {from_zero(second), from_zero(first)};
      break;
    default:
      settings.axis = axis_from(first);
  }
}

}  // namespace

void Settings::set(std::int32_t kind, std::int32_t setting, const std::string& name, double first,
                   double second) {
  core::in_operation("set_trial", [&] {
    require_setting(setting >= VB_BY_ROW && setting <= VB_ELEMENT_TOLERANCE, "a vb_setting",
                    std::to_string(setting));
  });
  core::in_operation(setting_names.at(setting), [&] {
    const bool is_for_shadow = setting >= VB_ALONG;
    require_setting(is_for_shadow == (kind == VB_SHADOW), is_for_shadow ? "a shadow" : "a guard",
                    is_for_shadow ? "a guard" : "a shadow");
    choose(*this, setting, name, first, second);
  });
}

FieldTolerance Settings::tolerance_for(const std::string& field) const {
  // Anything that names the field replaces all that is said of the others.
  const std::string key = shares.count(field) + elements.count(field) != 0 ? field : "";
  FieldTolerance found;
  if (shares.count(key) != 0) found.share = shares.at(key);
  if (elements.count(key) != 0) found.element = elements.at(key);
  found.is_element_general = found.element && key.empty();
  return found;
}

void Settings::require_tolerances_among(const std::vector<std::string>& fields) const {
  const auto require_known = [&](const auto& tolerances) {
    for (const auto& entry : tolerances) {
      const std::string& name = entry.first;
      if (name.empty() || std::find(fields.begin(), fields.end(), name) != fields.end()) continue;
      require_setting(false, "a tolerance for one of the fields " + quoted_list(fields),
                      "one for " + quoted_list({name}));
    }
  };
  require_known(shares);
  require_known(elements);
}

int axis_in(const vb_array& array, std::optional<int> axis) {
  if (!axis || *axis >= array.rank || *axis < -array.rank) return VB_ANY;
  return *axis < 0 ? *axis + array.rank : *axis;
}

std::string quoted_list(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) text += (text.empty() ? "\"" : ", \"") + name + '"';
  return text.empty() ? "(none)" : text;
}

}  // namespace viewbridge::emulator
