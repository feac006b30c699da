#pragma once

#include <viewbridge/abi.h>

#include <string>

namespace viewbridge::library {

/// A new reference to the kind of model that `name` stands for. `python` may be null.
vb_model* open(const std::string& name, const char* python);

}  // namespace viewbridge::library
