#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <vector>

#include "tools/listener.hpp"

namespace viewbridge::tools {

/// An event that outlasts its callback, with copies of all that it points to.
class KeptEvent {
 public:
  explicit KeptEvent(const Event& original);
  KeptEvent(KeptEvent&&) = default;

  Event event;

 private:
  template <class T>
  T* keep(const T* values, std::size_t count);
  const VariableInfo* keep_info(const VariableInfo* original);
  void keep_variables(std::size_t position, std::size_t count);

  std::list<std::vector<char>> blocks_;
};

}  // namespace viewbridge::tools
