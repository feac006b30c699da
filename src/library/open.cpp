#include "library/open.hpp"

#include <viewbridge/process/paths.hpp>

#include "array/errors.hpp"
#include "call/failure.hpp"
#include "call/python_loader.hpp"
#include "network/model/network_model.hpp"
#include "record/recorded_run.hpp"

namespace viewbridge::library {

vb_model* open(const std::string& name, const char* python) {
  const std::size_t colon = name.find(':');
  const bool has_suffix = name.size() > 5 && name.compare(name.size() - 5, 5, ".onnx") == 0;
  const bool is_path = has_suffix || name.find('/') != std::string::npos || detail::exists(name);
  if (is_path) {
    record::prepare(python);
    return network::open_model(name);
  }
  if (colon == std::string::npos || colon == 0 || colon + 1 == name.size()) {
    throw core::Refusal(R"(viewbridge::Model: expected an ONNX file or "module:function", got ")" +
                        name + "\", which is neither. Correct the name.");
  }
  vb_model* model = nullptr;
  call::check(call::load_python(python, "viewbridge::Model: \"" + name + '"')
                  .open(name.substr(0, colon).c_str(), name.c_str() + colon + 1, &model));
  return model;
}

}  // namespace viewbridge::library
