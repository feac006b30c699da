#include <nanobind/stl/string.h>

#include <memory>
#include <string>

#include "python/parts.hpp"
#include "python/tools/instrumentation.hpp"
#include "python/tools/python_listener.hpp"
#include "python/tools/tuning_callbacks.hpp"
#include "tools/collectors/collector.hpp"
#include "tools/hub.hpp"
#include "tools/python/courier.hpp"

namespace viewbridge::python {
namespace {

using nb::literals::operator""_a;
using tools::Slot;
namespace hub = tools::hub;

std::string read_name(const char* operation, nb::handle name) {
  if (!PyUnicode_Check(name.ptr())) {
    PyErr_Format(PyExc_TypeError, "%s: expected a str, got %R.", operation, name.ptr());
    throw nb::python_error();
  }
  if (PyUnicode_FindChar(name.ptr(), 0, 0, PY_SSIZE_T_MAX, 1) >= 0) {
    PyErr_Format(PyExc_ValueError, "%s: expected a str without a null character, got %R.",
                 operation, name.ptr());
    throw nb::python_error();
  }
  return text_of(name);
}

template <class Result>
void add_named(nb::module_& module, const char* name, Result (*function)(const char*),
               const char* doc) {
  module.def(
      name, [name, function](nb::handle text) { return function(read_name(name, text).c_str()); },
      "name"_a.none(), doc);
}

void add_section_use(nb::module_& module, const char* name, Slot slot, const char* doc) {
  const auto function = [name, slot](nb::handle index) {
    std::uint32_t id = 0;
    if (nb::try_cast(index, id) && tools::use_section(slot, id)) return;
    PyErr_Format(PyExc_ValueError,
                 "%s: expected an index from create_profile_section that is not destroyed, got %R.",
                 name, index.ptr());
    throw nb::python_error();
  };
  module.def(name, function, "index"_a.none(), doc);
}

void add_annotations(nb::module_& module) {
  module.def("profile_library_loaded", &tools::is_profile_library_loaded,
             "Whether any tool listens, a native one or one of viewbridge's.");
  add_named(module, "push_region", &RegionEvent::push, "Open a region on this thread.");
  module.def("pop_region", &RegionEvent::pop, "Close this thread's innermost region.");
  add_named(module, "mark_event", &tools::mark_event, "Mark this moment.");
  add_named(module, "create_profile_section", &tools::create_section,
            "Make a section, which need not nest, and return its index.");
  add_section_use(module, "start_section", Slot::start_profile_section, "Start a section.");
  add_section_use(module, "stop_section", Slot::stop_profile_section, "Stop a section.");
  add_section_use(module, "destroy_profile_section", Slot::destroy_profile_section,
                  "End the use of a section.");
  module.def(
      "declare_metadata",
      [](nb::handle key, nb::handle value) {
        tools::declare_metadata(read_name("declare_metadata", key).c_str(),
                                read_name("declare_metadata", value).c_str());
      },
      "key"_a.none(), "value"_a.none(), "Tell the tools something about this run.");
}

nb::dict callback_positions() {
  nb::dict positions;
#define VIEWBRIDGE_NAME(name, position, symbol, ...) positions[#name] = position;
  VIEWBRIDGE_TOOL_SLOTS(VIEWBRIDGE_NAME)
#undef VIEWBRIDGE_NAME
  // These two are about fences, which a Python tool chooses with a setting.
  nb::del(positions["provide_interface"]);
  nb::del(positions["request_settings"]);
  return positions;
}

struct Callbacks {
  void update(const nb::dict& functions, bool wants_fences) const {
    tools::courier::catch_up();
    for (const auto [position, function] : functions) {
      listener->set(static_cast<Slot>(nb::cast<int>(position)), function);
    }
    listener->wants_fences = wants_fences;
    if (listener->slots != 0) {
      hub::listen(listener);
    } else {
      hub::remove(*listener);
    }
  }

  void stop(bool finalizes) const {
    tools::courier::catch_up();
    tools::Token token{};
    if (finalizes && hub::is_first_time(*listener, Slot::finalize)) {
      hub::notify(*listener, tools::Event(Slot::finalize), token);
    }
    hub::remove(*listener);
    listener->clear();
  }

  std::shared_ptr<PythonListener> listener = std::make_shared<PythonListener>();
};

struct RunningCollector {
  explicit RunningCollector(std::shared_ptr<tools::Collector> made, bool wants_fences)
      : collector(std::move(made)) {
    collector->wants_fences = wants_fences;
    hub::listen(collector);
  }

  void stop() const {
    hub::remove(*collector);
    collector->finish();
  }

  std::shared_ptr<tools::Collector> collector;
};

void add_collectors(nb::module_& module) {
  nb::class_<RunningCollector>(module, "Collector")
      .def("stop", &RunningCollector::stop)
      .def("tables", [](const RunningCollector& self) { return self.collector->tables(); });
  module.def("start_timer",
             [](bool fences) { return RunningCollector(tools::make_timer(nullptr), fences); });
  module.def("start_memory", [] { return RunningCollector(tools::make_memory(nullptr), false); });
  module.def("start_trace", [](const nb::bytes& path, int descriptor, bool fences) {
    auto file = std::make_unique<tools::OutputFile>(path.c_str(), descriptor);
    return RunningCollector(tools::make_trace(std::move(file)), fences);
  });
  module.def("start_nvtx", [](const nb::bytes& path) {
    return RunningCollector(tools::make_nvtx(path.c_str()), false);
  });
}

}  // namespace

void add_tools(nb::module_& module) {
  add_annotations(module);
  add_collectors(module);
  module.attr("callback_positions") = callback_positions();
  module.def("set_argument_classes",
             [](nb::handle classes) { argument_classes = classes.inc_ref(); });
  nb::class_<Callbacks>(module, "Callbacks")
      .def(nb::init<>())
      .def("update", &Callbacks::update)
      .def("stop", &Callbacks::stop);
}

}  // namespace viewbridge::python
