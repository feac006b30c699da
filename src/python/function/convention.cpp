#include "python/function/convention.hpp"

#include <string>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "device/copies/cast.hpp"
#include "python/function/abi_values.hpp"

namespace viewbridge::python {
namespace {

/// The entry of a dict for that node, or null if it leaves the node out.
nb::handle precision_at(nb::handle precision, const call::Arguments& arguments,
                        const call::Node& node, std::size_t shift) {
  if (node.parent >= 0)
    precision = precision_at(precision, arguments, arguments.nodes()[node.parent], shift);
  if (!precision || !PyDict_Check(precision.ptr())) return precision;
  const nb::object key = node.name != nullptr
                             ? name_of(*node.name)
                             : nb::int_(node.index + (node.parent < 0 ? shift : 0));
  return PyDict_GetItem(precision.ptr(), key.ptr());
}

}  // namespace

bool needs_own_copy(const Convention& convention, const call::Usage& usage, const vb_array& array,
                    bool keeps_result) {
  const bool is_kept = usage.is_kept || (usage.is_returned && keeps_result);
  if (convention.library == Library::jax) return is_kept;
  // A tensor that is kept on purpose has to go on showing the View.
  if (convention.library != Library::torch || is_kept || usage.has_alias ||
      core::has_repeats(array)) {
    return false;
  }
  const bool stays_in_graph =
      usage.feeds_kept || usage.outlived || (usage.feeds_result && keeps_result);
  return (convention.grad && stays_in_graph) || (usage.resizes && !core::is_compact(array));
}

long precision_for(const Convention& convention, const call::Arguments& arguments,
                   std::size_t number, std::size_t shift) {
  nb::handle found = convention.precision;
  if (convention.is_by_argument())
    found = precision_at(found, arguments, arguments.array(number), shift);
  return found && PyLong_Check(found.ptr()) ? PyLong_AsLong(found.ptr()) : 0;
}

vb_dtype with_precision(vb_dtype given, long wants) {
  const int has = core::precision_of(given);
  if (has == 0 || wants == 0 || wants == has) return given;
  const vb_dtype wanted{given.kind, static_cast<std::uint16_t>(given.itemsize / has * wants)};
  if (core::can_cast(wanted, given)) return wanted;
  throw core::Refusal(std::string("dtype= converts between single and double precision, got ") +
                      core::info(given).name + ". Leave it out, and cast inside the function.");
}

}  // namespace viewbridge::python
