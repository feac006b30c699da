#include "python/staging.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "core/array.hpp"
#include "core/assignment.hpp"
#include "core/dtype.hpp"
#include "core/errors.hpp"
#include "core/overlap.hpp"
#include "python/frameworks/jax.hpp"
#include "python/new_view.hpp"
#include "python/tools/instrumentation.hpp"
#include "python/values.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

vb_dtype dtype_for(const Convention& convention, vb_dtype given) {
  const int precision = core::precision_of(given);
  if (convention.precision == 0 || precision == 0 || precision == convention.precision)
    return given;
  const vb_dtype wanted{
      given.kind, static_cast<std::uint16_t>(given.itemsize / precision * convention.precision)};
  if (core::can_cast(wanted, given)) return wanted;
  throw core::Refusal(std::string("dtype= converts between single and double precision, got ") +
                      core::info(given).name + ". Leave it out, and cast inside the function.");
}

/// The buffer of one argument position. It is replaced if Python or another call still holds it.
nb::object buffer_for(nb::handle buffers, std::size_t position, const core::Place& place,
                      std::int64_t bytes) {
  auto list = nb::borrow<nb::list>(buffers);
  while (list.size() <= position) list.append(nb::none());
  const nb::handle stored = PyList_GET_ITEM(list.ptr(), position);
  if (!stored.is_none()) {
    const vb_array& array = array_of(stored);
    if (array.extents[0] < bytes) {
      bytes += bytes / 4;  // an array that has grown will grow again
    } else if (Py_REFCNT(stored.ptr()) == 1 && array.space == place.space &&
               array.device == place.device) {
      return nb::borrow(stored);
    }
  }
  nb::object buffer = new_view(core::describe_shape({VB_UINT, 1}, 1, &bytes), place,
                               nb::str("viewbridge::staging"), core::Contents::undefined);
  list[position] = buffer;
  return buffer;
}

void add_cast(core::CastBatch& casts, const vb_array& destination, const vb_array& source,
              core::Written written) {
  const CopyEvent event(destination, source);
  casts.add(destination, source, written);
  if (event.is_heard()) casts.flush();  // a tool times each copy by itself
}

void copy_in(PassedArray& argument, const Convention& convention, vb_dtype dtype,
             std::size_t position, core::CastBatch& casts) {
  const vb_array& original = argument.original;
  if (argument.is_writable) require_assignable(original);
  vb_array& seen = argument.seen;
  seen = convention.library == Library::jax ? core::packed(original, VB_LAYOUT_RIGHT)
                                            : copy_pattern(original);
  seen.dtype = dtype;
  argument.buffer = buffer_for(convention.buffers, position, core::place_of(original),
                               static_cast<std::int64_t>(core::bytes_in(seen)));
  seen.data = array_of(argument.buffer).data;
  seen.allocation = nullptr;
  seen.owner = argument.buffer.ptr();
  if (core::same_dtype(dtype, original.dtype)) {
    const CopyEvent event(seen, original);
    core::assign({seen, original});
  } else {
    add_cast(casts, seen, original, core::Written::all);
  }
}

}  // namespace

void stage_last(std::vector<PassedArray>& arguments, const Convention& convention,
                core::CastBatch& casts) {
  PassedArray& argument = arguments.back();
  const vb_dtype dtype = dtype_for(convention, argument.original.dtype);
  const bool needs_copy = !core::same_dtype(dtype, argument.original.dtype) ||
                          (convention.library == Library::jax && !jax_can_share(argument.original));
  if (!needs_copy) return;
  // Writing one of two such copies back would undo the changes to the other.
  const auto rival = std::find_if(arguments.begin(), arguments.end() - 1, [&](const auto& other) {
    return argument.is_writable && other.is_writable &&
           core::may_share_elements(other.original, argument.original);
  });
  if (rival != arguments.end() - 1) {
    throw core::Refusal("it may share elements with " + rival->name() +
                        ", and both are writable, so they cannot be copied. Pass one with "
                        "viewbridge::in, or leave dtype= out.");
  }
  copy_in(argument, convention, dtype, arguments.size() - 1, casts);
}

void write_back(const std::vector<PassedArray>& arguments) {
  core::CastBatch casts;
  for (const PassedArray& argument : arguments) {
    if (!argument.buffer || !argument.is_writable || argument.is_returned) continue;
    // An output must not depend on what it held before.
    add_cast(casts, argument.original, argument.seen,
             argument.is_out ? core::Written::all : core::Written::changes);
  }
  casts.flush();
}

}  // namespace viewbridge::python
