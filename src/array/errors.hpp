#pragma once

#include <stdexcept>
#include <string>
#include <type_traits>

namespace viewbridge::core {

/// A request that cannot be met as it stands. Its text gives the rule, the value and the remedy.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class OutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Runs `action`, and puts the operation's name, which `name()` gives, in front of its refusals.
template <class Name, class Action, std::enable_if_t<std::is_invocable_v<Name>, int> = 0>
decltype(auto) in_operation(const Name& name, const Action& action) {
  try {
    return action();
  } catch (const Refusal& refusal) {
    throw Refusal(std::string(name()) + ": " + refusal.what());
  } catch (const OutOfMemory& shortage) {
    throw OutOfMemory(std::string(name()) + ": " + shortage.what());
  }
}

template <class Action>
decltype(auto) in_operation(const char* name, const Action& action) {
  return in_operation([name] { return name; }, action);
}

/// Throws the error that a function of a `vb_runtime` or `vb_instance` returned, if any.
inline void check_kokkos(const char* error) {
  if (error != nullptr) throw std::runtime_error(std::string("Kokkos failed: ") + error);
}

}  // namespace viewbridge::core
