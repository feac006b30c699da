#include "python/view/memory_pointer.hpp"

#include <cstdint>
#include <optional>
#include <string>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "device/copies/copy.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/events.hpp"
#include "python/frameworks/framework.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/arguments.hpp"
#include "python/view/new_view.hpp"
#include "python/view/values.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

using nb::literals::operator""_a;
using Size = std::optional<std::int64_t>;

struct MemoryPointer {
  nb::object view;
  char* address;

  const vb_array& array() const { return array_of(view); }
  std::uintptr_t number() const { return reinterpret_cast<std::uintptr_t>(address); }
  std::int32_t device() const { return array().space == VB_HOST_SPACE ? VB_ANY : array().device; }

  /// The bytes from here to the end of the View's last element in memory.
  std::int64_t reach() const {
    const core::ByteRange range = core::byte_range(array());
    return range.begin + range.size - address;
  }
};

Size read_size(nb::handle size) {
  if (size.is_none()) return std::nullopt;
  return read_integer(size, "a size");
}

vb_array bytes_at(const MemoryPointer& pointer, Size size) {
  const vb_array& array = pointer.array();
  if (!size && (!core::is_compact(array) || core::has_negative_stride(array))) {
    throw core::Refusal("without a size, expected contiguous memory, got strides " +
                        text_of(strides_of(array)) + ". Give a size in bytes, or use deep_copy.");
  }
  const std::int64_t bytes = size.value_or(pointer.reach());
  if (bytes < 0 || bytes > pointer.reach()) {
    throw core::Refusal("expected a size from 0 to the " + std::to_string(pointer.reach()) +
                        " bytes that are there, got " + std::to_string(bytes) + ".");
  }
  return core::as_bytes(array, {pointer.address, static_cast<std::size_t>(bytes)});
}

/// The address in an integer, a ctypes pointer or CuPy's pointer. None for anything else.
nb::object raw_address(nb::handle memory) {
  if (PyLong_Check(memory.ptr())) return nb::borrow(memory);
  if (nb::hasattr(memory, "ptr") && nb::hasattr(memory, "device_id")) return memory.attr("ptr");
  const nb::module_ ctypes = nb::module_::import_("ctypes");
  const nb::object void_pointer = ctypes.attr("c_void_p");
  if (!nb::isinstance(
          memory, nb::make_tuple(void_pointer, ctypes.attr("c_char_p"), ctypes.attr("_Pointer")))) {
    return nb::none();
  }
  const nb::object value = ctypes.attr("cast")(memory, void_pointer).attr("value");
  return value.is_none() ? nb::int_(0) : value;
}

/// The other side of a copy.
Imported bytes_of(nb::handle memory, Size size) {
  if (nb::isinstance<MemoryPointer>(memory)) {
    const auto& pointer = nb::cast<const MemoryPointer&>(memory);
    return {bytes_at(pointer, size), pointer.view};
  }
  const nb::object address = raw_address(memory);
  if (address.is_none()) {
    const nb::object view = as_view(memory);
    const MemoryPointer pointer{view, static_cast<char*>(array_of(view).data)};
    bytes_at(pointer, std::nullopt);  // the gaps in another array are not ours to touch
    return {bytes_at(pointer, size), view};
  }
  if (!size) throw core::Refusal("a bare address needs a size. Give one in bytes.");
  auto* data = reinterpret_cast<void*>(read_integer(address, "an address"));
  vb_array array = core::describe_foreign(data, {VB_UINT, 1}, 1, &*size, nullptr);
  if (const auto location = core::cuda::locate(data)) {
    array.space = location->space;
    array.device = location->device;
  } else if (*size != 0 && nb::hasattr(memory, "device_id")) {
    throw core::Refusal("expected a pointer to CUDA memory, got another. Pass its array instead.");
  }
  return {array, nb::borrow(memory)};
}

nb::object copy_from(const MemoryPointer& self, nb::handle memory, Size size) {
  const Imported source = bytes_of(memory, size);
  if (!size) bytes_at(self, size);
  const vb_array destination = bytes_at(self, source.array.extents[0]);
  require_assignable(destination);
  core::copy_with_event(destination, source.array);
  return nb::none();
}

nb::object copy_to(const MemoryPointer& self, nb::handle memory, Size size) {
  const vb_array source = bytes_at(self, size);
  if (memory.is_none()) return numpy_framework().share(copy_to_host(source));
  const Imported destination = bytes_of(memory, source.extents[0]);
  require_assignable(destination.array);
  core::copy_with_event(destination.array, source);
  return nb::borrow(memory);
}

nb::object set_bytes(const MemoryPointer& self, nb::handle value, Size size) {
  const std::int64_t number = read_integer(value, "a value");
  if (number < INT8_MIN || number > UINT8_MAX) {
    throw core::Refusal("expected a value of one byte, got " + std::to_string(number) +
                        ". To set elements, use deep_copy.");
  }
  const vb_array destination = bytes_at(self, size);
  require_assignable(destination);
  const auto byte = static_cast<std::uint8_t>(number);
  core::fill(destination, &byte);
  return nb::none();
}

MemoryPointer moved(const MemoryPointer& self, std::int64_t offset) {
  const std::int64_t before = self.address - core::byte_range(self.array()).begin;
  if (offset < -before || offset > self.reach()) {
    throw core::Refusal("data: expected an offset from " + std::to_string(-before) + " to " +
                        std::to_string(self.reach()) + ", got " + std::to_string(offset) + ".");
  }
  return {self.view, self.address + offset};
}

using Operation = nb::object (*)(const MemoryPointer&, nb::handle, Size);

/// Adds `name` and `name_async`. Every operation is ordered on every stream, so none is read.
template <class Operand>
void add_operation(nb::class_<MemoryPointer>& type, const char* name, Operation operation,
                   const Operand& operand) {
  const auto run = [name, operation](const MemoryPointer& self, nb::handle first, nb::handle size) {
    return core::in_operation(name, [&] { return operation(self, first, read_size(size)); });
  };
  type.def(name, run, operand, "size"_a = nb::none());
  type.def((std::string(name) + "_async").c_str(),
           [run](const MemoryPointer& self, nb::handle first, nb::handle size,
                 nb::handle /*stream*/) { return run(self, first, size); },
           operand, "size"_a = nb::none(), "stream"_a = nb::none());
}

/// An int that also has `id`, as CuPy's devices do.
nb::handle make_device_type(nb::module_& module) {
  const nb::module_ builtins = nb::module_::import_("builtins");
  nb::dict members;
  members["id"] = builtins.attr("property")(builtins.attr("int"));
  members["__module__"] = module.attr("__name__");
  members["__slots__"] = nb::tuple();
  nb::object type = builtins.attr("type")("Device", nb::make_tuple(builtins.attr("int")), members);
  module.attr("Device") = type;
  return type.release();
}

}  // namespace

nb::object make_memory_pointer(nb::handle view) {
  // Whoever takes the address may use it on the host if the host can read it.
  const vb_array& array = array_of(view);
  const core::Side reader =
      core::host_can_read(array.space) ? core::Side::host : core::Side::device;
  admit_default_stream(array);
  return nb::cast(MemoryPointer{hand_over(view, reader), static_cast<char*>(array.data)});
}

void add_memory_pointer(nb::module_& module) {
  nb::class_<MemoryPointer> type(
      module, "MemoryPointer", nb::is_final(),
      "`view.data`: the address of a View's first element. It keeps the memory alive.\n\n"
      "It has the members of CuPy's and dpnp's pointers. Sizes and offsets count bytes, and `data "
      "+ n` is a pointer `n` bytes further. One that reaches past the View is refused. `size` "
      "reaches to the end of the last element, and `device` is -1 in `HostSpace`.\n\n"
      "The other side of a copy is a pointer, a contiguous array, or a bare address. Without a "
      "size the memory has to be contiguous, and a bare address always needs one. `copy_to_host()` "
      "returns its target, by default a new NumPy array of bytes. The `_async` forms ignore "
      "`stream`, since each operation is ordered on every stream.");
  type.def_prop_ro("ptr", &MemoryPointer::number)
      .def_prop_ro("_pointer", &MemoryPointer::number)
      .def("__int__", &MemoryPointer::number)
      .def_prop_ro("size", &MemoryPointer::reach)
      .def_prop_ro("nbytes", &MemoryPointer::reach)
      .def_prop_ro("device_id", &MemoryPointer::device)
      .def_prop_ro("device", [device_type = make_device_type(module)](
                                 const MemoryPointer& self) { return device_type(self.device()); })
      .def_prop_ro("mem", [](nb::handle self) { return nb::borrow(self); })
      .def("__add__", &moved, nb::is_operator())
      .def("__radd__", &moved, nb::is_operator())
      .def(
          "__sub__",
          [](const MemoryPointer& self, std::int64_t offset) {
            return moved(self, -std::max(offset, -INT64_MAX));
          },
          nb::is_operator())
      .def("tobytes", [](nb::handle self) { return self.attr("copy_to_host")().attr("tobytes")(); })
      .def("__repr__", [](const MemoryPointer& self) {
        return checked(PyUnicode_FromFormat("<viewbridge.MemoryPointer %p size=%zd %s>",
                                            self.address, self.reach(),
                                            core::space_info(self.array().space).name));
      });
  add_operation(type, "copy_from", &copy_from, "mem"_a);
  add_operation(type, "copy_from_host", &copy_from, "mem"_a);
  add_operation(type, "copy_from_device", &copy_from, "src"_a);
  add_operation(type, "copy_to_host", &copy_to, "mem"_a = nb::none());
  add_operation(type, "memset", &set_bytes, "value"_a = 0);
}

}  // namespace viewbridge::python
