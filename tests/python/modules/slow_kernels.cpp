// A simulation whose kernels are slow enough to lose any race. It needs CUDA.
#include <cuda_runtime.h>

#include <Kokkos_Core.hpp>
#include <string>
#include <viewbridge/pybind11.hpp>

namespace py = pybind11;
namespace vb = viewbridge;

using Vector = Kokkos::View<double*, Kokkos::CudaSpace>;

KOKKOS_INLINE_FUNCTION void spin([[maybe_unused]] long cycles) {
#ifdef __CUDA_ARCH__
  const long start = clock64();
  while (clock64() - start < cycles) {
  }
#endif
}

void queue_write(const Kokkos::Cuda& space, double* to, double value, long cycles) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Kokkos::Cuda>(space, 0, 1), KOKKOS_LAMBDA(int) {
        spin(cycles);
        *to = value;
      });
}

void queue_read(const Kokkos::Cuda& space, double* to, const double* from, long cycles) {
  Kokkos::parallel_for(
      Kokkos::RangePolicy<Kokkos::Cuda>(space, 0, 1), KOKKOS_LAMBDA(int) {
        spin(cycles);
        *to = *static_cast<const volatile double*>(from);
      });
}

Kokkos::Cuda instance_with_own_stream() {
  static cudaStream_t stream = nullptr;
  if (stream == nullptr) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return Kokkos::Cuda(stream);
}

template <class Space>
class Simulation {
 public:
  explicit Simulation(bool own_stream)
      : space_(own_stream ? instance_with_own_stream() : Kokkos::Cuda()) {
    Kokkos::fence();
  }

  void write(double value, long cycles) { queue_write(space_, field_.data(), value, cycles); }
  void read() { queue_read(space_, seen_.data(), field_.data(), 0); }
  void keep(const Vector& array) { kept_ = array; }
  void write_array(const Vector& array, double value, long cycles) {
    kept_ = array;
    queue_write(space_, array.data(), value, cycles);
  }
  void read_kept(long cycles) { queue_read(space_, seen_.data(), kept_.data(), cycles); }
  void drop_kept() { kept_ = Vector(); }
  void wait(const vb::Object& array) { vb::wait(space_, array.get()); }
  vb::Object view() { return vb::to_python(field_); }
  bool is_busy() const { return cudaStreamQuery(space_.cuda_stream()) == cudaErrorNotReady; }

  /// What the last read saw.
  double seen() {
    Kokkos::fence();
    return seen_(0);
  }

  void call(const std::string& how, const py::object& function) {
    if (how == "function") {
      vb::Function(function.ptr())(field_);
    } else if (how == "instance") {
      vb::Function(function.ptr())(space_, field_);
    } else if (how == "out") {
      vb::Function(function.ptr())(space_, vb::out(field_));
    } else if (how == "no_arguments") {
      vb::Function(function.ptr())();
    } else if (how == "result") {
      kept_ = vb::Function(function.ptr()).call<Vector>(space_);
    } else if (how == "pybind11") {
      function(field_);
    } else {
      const vb::Object arguments = vb::Object::steal(PyTuple_Pack(1, vb::to_python(field_).get()));
      if (!vb::Object::steal(PyObject_Call(function.ptr(), arguments.get(), nullptr))) {
        throw py::error_already_set();
      }
    }
  }

 private:
  Kokkos::Cuda space_;
  Kokkos::View<double*, Space> field_{"field", 1};
  Kokkos::View<double*, Kokkos::CudaHostPinnedSpace> seen_{"seen", 1};
  Vector kept_;
};

template <class Space>
void bind_simulation(py::module_& scope) {
  using Bound = Simulation<Space>;
  py::class_<Bound>(scope, Space::name())
      .def(py::init<bool>())
      .def("write", &Bound::write)
      .def("read", &Bound::read)
      .def("write_array", &Bound::write_array)
      .def("keep", &Bound::keep)
      .def("read_kept", &Bound::read_kept)
      .def("drop_kept", &Bound::drop_kept)
      .def("wait", &Bound::wait)
      .def("view", &Bound::view)
      .def("is_busy", &Bound::is_busy)
      .def("seen", &Bound::seen)
      .def("call", &Bound::call);
}

PYBIND11_MODULE(slow_kernels, scope) {
  vb::attach();
  scope.def("finalize", [] {
    if (Kokkos::is_initialized()) Kokkos::finalize();
  });
  if (!Kokkos::is_initialized()) Kokkos::initialize();
  bind_simulation<Kokkos::CudaSpace>(scope);
  bind_simulation<Kokkos::CudaUVMSpace>(scope);
  bind_simulation<Kokkos::CudaHostPinnedSpace>(scope);
}
