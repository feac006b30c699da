// Reads the arguments of an operation, finds its device and stream, and gathers its results.
#pragma once

#include <array>
#include <initializer_list>
#include <optional>

#include "device/order/stream_scope.hpp"
#include "linalg/call.hpp"
#include "linalg/cpu/engine.hpp"
#include "linalg/cuda/engine.hpp"
#include "python/linalg/result_arrays.hpp"
#include "python/protocols/imported.hpp"

namespace viewbridge::python {

/// As NumPy would take it: lists too, and any byte order or alignment.
nb::object as_array(nb::handle object);

/// For work on the current stream of the array's own library, which then needs no ordering.
Imported import_unordered(nb::handle object, Maker maker);

struct Argument {
  const char* name;
  nb::handle object;
  bool may_overwrite = false;
};

class PythonCaller final : public linalg::Caller {
 public:
  /// `out` is None, an array, or a tuple with an array or None for each result.
  PythonCaller(std::initializer_list<Argument> arguments, int result_count, nb::handle out);
  ~PythonCaller() override;
  PythonCaller(const PythonCaller&) = delete;
  PythonCaller& operator=(const PythonCaller&) = delete;

  const linalg::Input& operator[](std::size_t index) const { return arguments_[index].input; }

  linalg::Engine& engine() override;
  const vb_array* out(int position) override;
  void* make_result(int position, const vb_array& pattern) override;
  bool try_return(int position, const char* name) override;

  /// One array, or a tuple of them. `model` is the argument whose NumPy subclass they take.
  nb::object results(std::size_t model);

 private:
  struct Held {
    nb::object object;
    nb::object owner;
    linalg::Input input;
  };

  void hold(Held& held, const Argument& argument);
  void read_outs(nb::handle out);
  void protect_shared_memory();
  void end_work() noexcept;

  std::array<Held, 4> arguments_;
  std::array<Held, linalg::most_results> outs_;
  std::array<nb::object, linalg::most_results> results_;
  std::array<bool, linalg::most_results> is_new_{};
  int result_count_;
  Maker maker_ = Maker::numpy;
  core::Place place_{};
  /// Whether one library's current stream does not order every array.
  bool orders_device_ = false;
  cuda::Handle stream_ = nullptr;
  std::optional<core::cuda::InContext> context_;
  std::optional<core::StreamScope> capture_;  // for a capture that the user has begun
  std::optional<cuda::GpuEngine> gpu_;
  linalg::cpu::HostEngine host_;
};

}  // namespace viewbridge::python
