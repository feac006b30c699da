// The figures of a shadow, for replay and for plots.
#include <cstdint>
#include <optional>
#include <string>

#include "array/errors.hpp"
#include "emulator/figures/packing.hpp"
#include "emulator/figures/report.hpp"
#include "python/parts.hpp"
#include "python/protocols/import_array.hpp"

namespace viewbridge::python {
namespace {

struct JudgedFigures {
  const emulator::Figures& judged() {
    if (settings) figures.take_tolerances(*settings);
    return figures;
  }

  emulator::Figures figures;
  std::optional<emulator::Settings> settings;  // those that were saved carry their tolerances
};

emulator::Settings& settings_of(JudgedFigures& self) {
  return self.settings ? *self.settings : self.settings.emplace();
}

nb::str readable(const std::string& text) { return nb::str(decoded(text, "replace")); }

Imported numbers_of(nb::handle object) {
  if (is_array(object)) return import_to_copy(object);
  if (PyNumber_Check(object.ptr()) == 0) {
    throw core::Refusal("expected a number or an array, got " + class_name(object) + ".");
  }
  return import_to_copy(nb::module_::import_("numpy").attr("asarray")(object));
}

/// Gives the sums that `fault` takes.
nb::tuple add_field(JudgedFigures& self, const char* name, nb::handle actual, nb::handle expected,
                    nb::handle before, bool was_marked, std::int64_t call, std::int32_t rank) {
  const Imported start = numbers_of(before.is_none() ? expected : before);
  const emulator::FieldFigures field =
      emulator::measure(name,
                        {numbers_of(actual).array, numbers_of(expected).array,
                         before.is_none() ? nullptr : &start.array, was_marked},
                        settings_of(self), call, rank);
  self.figures.add(field);
  const core::Difference& sums = field.all;
  return nb::make_tuple(sums.count, sums.unwritten, sums.outside, sums.max_error,
                        sums.squared_error);
}

nb::str fault_in_part(const JudgedFigures& self, const char* name, std::int64_t count,
                      std::int64_t unwritten, std::int64_t outside, double max_error,
                      double squared_error) {
  const core::Difference part{count, unwritten, outside, max_error, 0, squared_error, 0, {}, {}};
  return readable(self.figures.fault_of(self.figures.field(name), part));
}

nb::dict dict_of(const core::Difference& sums) {
  const vb_errors errors = emulator::errors_of(sums);
  nb::dict figures;
  figures["max_error"] = errors.max_error;
  figures["rms_error"] = errors.rms_error;
  figures["bias"] = errors.bias;
  figures["scale"] = errors.scale;
  figures["r_squared"] = errors.r_squared;
  return figures;
}

nb::dict fields_as_dicts(JudgedFigures& self) {
  nb::dict fields;
  for (const emulator::FieldFigures& field : self.judged().fields()) {
    nb::list levels;
    for (const core::Difference& level : field.levels) levels.append(dict_of(level));
    const nb::dict entry = dict_of(field.all);
    entry["levels"] = levels;
    entry["fault"] = readable(self.figures.fault_of(field, field.all));
    fields[readable(field.name)] = entry;
  }
  return fields;
}

}  // namespace

void add_figures(nb::module_& module) {
  using Self = JudgedFigures;
  nb::class_<Self>(module, "Figures")
      .def(nb::init<>())
      .def_static("unpack",
                  [](const nb::bytes& text) {
                    return Self{emulator::unpack({text.c_str(), text.size()}), std::nullopt};
                  })
      .def("along",
           [](Self& self, double axis) { settings_of(self).set(VB_SHADOW, VB_ALONG, "", axis, 0); })
      .def("tolerance",
           [](Self& self, const char* field, double share) {
             settings_of(self).set(VB_SHADOW, VB_TOLERANCE, field, share, 0);
           })
      .def("element_tolerance",
           [](Self& self, const char* field, double absolute, double relative) {
             settings_of(self).set(VB_SHADOW, VB_ELEMENT_TOLERANCE, field, absolute, relative);
           })
      .def("add", &add_field, nb::arg("field"), nb::arg("actual").none(), nb::arg("expected"),
           nb::arg("before").none(), nb::arg("was_marked"), nb::arg("call"), nb::arg("rank"))
      .def("fields", &fields_as_dicts, "Also fixes the tolerances that `fault` goes by.")
      .def("fault", &fault_in_part)
      .def("tables",
           [](Self& self) {
             const emulator::Figures& figures = self.judged();
             return readable(emulator::error_tables(figures) + emulator::faults_text(figures));
           })
      .def("report", [](Self& self) { return readable(emulator::report_of(self.judged())); })
      .def("has_failed", [](Self& self) {
        return self.figures.kind == VB_SHADOW && !self.judged().has_passed();
      });
}

}  // namespace viewbridge::python
