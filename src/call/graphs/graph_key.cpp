#include "call/graphs/graph_key.hpp"

#include <cstddef>

#include "device/order/stream_scope.hpp"

namespace viewbridge::call {
namespace {

template <class... Values>
void append(std::string& bytes, Values... values) {
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
}

void append_text(std::string& bytes, const char* text, std::size_t length) {
  append(bytes, length);
  bytes.append(text, length);
}

bool is_on_cuda_device(const vb_array& array) {
  return array.space == VB_CUDA_SPACE || array.space == VB_CUDA_UVM_SPACE;
}

}  // namespace

GraphKey::GraphKey(const vb_call& call, const Arguments& arguments, const void* self,
                   ReadObject read_object) {
  for (std::size_t number = 0; number < arguments.array_count() && !place; ++number) {
    const vb_array& array = *arguments.array(number).array;
    if (is_on_cuda_device(array)) place = core::place_of(array);
  }
  if (!place) return;
  if (const core::Stream* const current = core::stream_at(*place)) stream = current->name();
  bytes.reserve(96 * arguments.nodes().size());
  append(bytes, stream, reinterpret_cast<std::uintptr_t>(self));
  for (const Node& node : arguments.nodes()) add(arguments, node, read_object);
  if (call.result != nullptr) {
    obstacle = "the call asks for a result, and a graph returns none. Write the result to a View";
  }
}

void GraphKey::add(const Arguments& arguments, const Node& node, ReadObject read_object) {
  const auto object_to = [&](const char* text) { obstacle = arguments.mention(node) + text; };
  const auto [kind, value] = node.value;
  append(bytes, kind, node.parent, node.name != nullptr);
  if (node.name != nullptr) append_text(bytes, node.name->name, node.name->length);
  if (const vb_array* const array = node.array) {
    if (!is_on_cuda_device(*array) || (place && array->device != place->device)) {
      object_to(" is not on the GPU of the other arrays. Copy it there");
    }
    append(bytes, reinterpret_cast<std::uintptr_t>(array->data), array->dtype, array->rank,
           array->readonly, array->space);
    for (int axis = 0; axis < array->rank; ++axis) {
      append(bytes, array->extents[axis], array->strides[axis]);
    }
  } else if (kind == VB_SCALAR_ARGUMENT) {
    const auto& scalar = *static_cast<const vb_scalar*>(value);
    append(bytes, scalar.dtype, scalar.integer, scalar.real, scalar.imaginary);
  } else if (kind == VB_TEXT_ARGUMENT) {
    const auto& text = *static_cast<const vb_text*>(value);
    append_text(bytes, text.data, text.length);
  } else if (kind == VB_CALLBACK_ARGUMENT) {
    object_to(" is a callback, which a replay would not run. Call it between two functions");
  } else if (kind == VB_COMMUNICATOR_ARGUMENT) {
    object_to(" is a communicator, and a replay would send nothing. Communicate between two calls");
  } else if (kind == VB_OBJECT_ARGUMENT &&
             (read_object == nullptr || !read_object(static_cast<_object*>(value), bytes))) {
    object_to(" is a Python object, whose changes a replay would miss. Pass Views and numbers");
  }
}

}  // namespace viewbridge::call
