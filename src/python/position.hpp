// Where an array stands among the arguments of a call.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "python/errors.hpp"

namespace viewbridge::python {

struct Position {
  std::size_t index = 0;
  nb::object keyword;             // empty for a positional argument
  nb::object entry;               // the key or index in the innermost dict or list, if there is one
  std::vector<nb::object> outer;  // those in the containers around that one

  /// These go around the entries of a container.
  void enter() {
    if (entry) outer.push_back(std::move(entry));
  }
  void leave() {
    entry.reset();
    if (outer.empty()) return;
    entry = std::move(outer.back());
    outer.pop_back();
  }
};

/// `argument 2 ("humidity")` or `argument fields['qv']`, for messages.
std::string name_argument(const Position& position, const vb_array* array = nullptr);
std::string name_argument(const Position& position, const std::string& label);

/// The interned `str` for a named argument. Recent ones are remembered.
nb::object name_of(const vb_named& named);

}  // namespace viewbridge::python
