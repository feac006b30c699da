// The arguments of a Fortran call in the ABI's form.
#pragma once

#include <viewbridge/c/symbols.h>

#include <array>
#include <cstdint>
#include <vector>

#include "array/space.hpp"

namespace viewbridge::library::fortran {

using Given = vb_detail_argument;

/// It points into what it was given, and allocates only for more arguments than `run` has.
class CallArguments {
 public:
  /// `name` is for messages. Null arguments are absent ones.
  CallArguments(const char* name, const Given* const* given, std::int32_t count);
  CallArguments(const CallArguments&) = delete;
  CallArguments& operator=(const CallArguments&) = delete;
  ~CallArguments() = default;

  const vb_argument* data() const { return arguments_; }
  std::uint32_t size() const { return size_; }

  /// Waits on the host for the work on any arrays that are on a device.
  void wait() const {
    if (on_device_ != nullptr) wait_for_devices();
  }

 private:
  struct Value {
    union {
      vb_array array;
      vb_scalar scalar;
      vb_text text;
      vb_communicator communicator;
    };
    vb_named named;  // its `value` is set even if there is no name

    bool is_array() const {
      return named.value.kind == VB_ARRAY_ARGUMENT || named.value.kind == VB_OUT_ARGUMENT;
    }
  };

  vb_argument convert(const Given& given, Value& value);
  void place_empty_arrays();
  void wait_for_devices() const;

  std::array<Value, 32> few_values_;
  std::array<vb_argument, 32> few_arguments_;
  std::vector<Value> many_values_;
  std::vector<vb_argument> many_arguments_;
  Value* values_ = few_values_.data();
  vb_argument* arguments_ = few_arguments_.data();
  std::uint32_t size_ = 0;
  const char* name_;
  core::Vendor vendor_;
  const vb_array* on_device_ = nullptr;  // any one
};

}  // namespace viewbridge::library::fortran
