#include "python/variables.hpp"

#include <optional>
#include <viewbridge/detail/switch.hpp>

namespace viewbridge::python {

void require_valid_variables() {
  detail::read_switch("VIEWBRIDGE_CHECK");
  detail::read_path_or_off("VIEWBRIDGE_RECORD", "file");
  detail::read_path_or_off("VIEWBRIDGE_CACHE_DIR", "folder");
}

void add_switch_parser(nb::module_& module) {
  module.def("parse_switch", [](nb::handle text) -> nb::object {
    const std::optional<bool> is_on = detail::parse_switch(text_of(text));
    return is_on ? nb::object(nb::bool_(*is_on)) : nb::none();
  });
}

}  // namespace viewbridge::python
