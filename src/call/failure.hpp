// Each thread's latest error, and how exceptions become one and back.
#pragma once

#include <viewbridge/abi.h>

#include <cstdint>
#include <exception>
#include <stdexcept>
#include <string>

namespace viewbridge::call {

const vb_error* latest_error();
/// Gives its status.
std::int32_t set_error(const vb_error* error);
std::int32_t set_error(const std::exception& error);

/// An error that came across the ABI, and goes back as it is.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const vb_error& error);
  vb_error described() const;

 private:
  vb_error error_;
  std::string type_;
  std::string message_;
  std::string traceback_;
};

inline void check(std::int32_t status) {
  if (status != VB_OK) throw Failure(*latest_error());
}

template <class Action>
std::int32_t status_of(const Action& action) {
  try {
    action();
    return VB_OK;
  } catch (const std::exception& error) {
    return set_error(error);
  }
}

}  // namespace viewbridge::call
