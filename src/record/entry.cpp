#include "record/entry.hpp"

#include <array>
#include <charconv>
#include <cstring>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/space.hpp"
#include "call/arguments.hpp"
#include "call/failure.hpp"
#include "device/events.hpp"
#include "device/memory/buffer.hpp"
#include "record/writer.hpp"

namespace viewbridge::record {
namespace {

constexpr std::size_t array_alignment = 16;

void copy_to_host(char* data, const vb_array& source) {
  if (core::element_count(source) == 0) return;
  if (!core::host_can_read(source.space)) {  // a GPU copies fastest into pinned memory
    std::memcpy(data, core::snapshot_on_host(source).array.data, core::bytes_in(source));
    return;
  }
  vb_array destination = core::describe_shape(source.dtype, source.rank, source.extents);
  destination.data = data;
  core::copy_with_event(destination, source);
}

}  // namespace

void Entry::add(const vb_argument& value) {
  switch (value.kind) {
    case VB_OBJECT_ARGUMENT:
      return call::check(writer().add_object(*this, static_cast<_object*>(value.value)));
    case VB_ARRAY_ARGUMENT:
    case VB_OUT_ARGUMENT: {
      vb_array array = *static_cast<const vb_array*>(value.value);
      call::admit(array);
      return add_array(array, value.kind == VB_OUT_ARGUMENT, "", true);
    }
    case VB_NAMED_ARGUMENT: {
      const auto& named = *static_cast<const vb_named*>(value.value);
      add_text({named.name, named.length});
      return add(named.value);
    }
    case VB_LIST_ARGUMENT:
    case VB_DICT_ARGUMENT: {
      const auto& group = *static_cast<const vb_group*>(value.value);
      const auto container = value.kind == VB_LIST_ARGUMENT ? Container::list : Container::dict;
      open(container);
      add_all(group.items, group.count);
      return close(container);
    }
    case VB_SCALAR_ARGUMENT:
      return add_scalar(*static_cast<const vb_scalar*>(value.value));
    case VB_TEXT_ARGUMENT: {
      const auto& text = *static_cast<const vb_text*>(value.value);
      return add_text({text.data, text.length});
    }
    case VB_CALLBACK_ARGUMENT:
      return add_unrecorded("callback");
    case VB_COMMUNICATOR_ARGUMENT:
      return add_unrecorded("communicator");
    default:
      return add_json("null");
  }
}

void Entry::add_all(const vb_argument* values, std::size_t count) {
  for (std::size_t index = 0; index < count; ++index) add(values[index]);
}

void Entry::add_scalar(const vb_scalar& scalar) {
  switch (scalar.dtype.kind) {
    case VB_BOOL:
      return add_json(scalar.integer != 0 ? "true" : "false");
    case VB_INT:
      return add_integer(scalar.integer);
    case VB_UINT:
      return add_json(std::to_string(static_cast<std::uint64_t>(scalar.integer)));
    case VB_COMPLEX:
      text_ += R"({"complex":[)";
      add_real(scalar.real);
      add_real(scalar.imaginary);
      return end_with("]}");
    default:
      return add_real(scalar.real);
  }
}

void Entry::add_real(double value) {
  std::array<char, 32> digits{};
  // The shortest digits that give the same bits, in any locale, and with no arithmetic to trap.
  const char* const end =
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::scientific).ptr;
  const std::string_view text(digits.data(), end - digits.data());
  if (text.find("nan") != std::string_view::npos) return add_json("NaN");
  if (text.back() == 'f') return add_json(text.front() == '-' ? "-Infinity" : "Infinity");
  add_json(text);
}

void Entry::add_text(std::string_view text) {
  constexpr std::string_view hexadecimal = "0123456789abcdef";
  text_ += '"';
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ' || letter == '"' || letter == '\\') {
      text_.append("\\u00").append(1, hexadecimal[code / 16]).append(1, hexadecimal[code % 16]);
    } else {
      text_ += letter;
    }
  }
  text_ += "\",";
}

void Entry::add_unrecorded(std::string_view type) {
  text_ += R"({"unrecorded":[)";
  add_text(type);
  end_with("]}");
}

void Entry::add_foreign(const vb_array& array, std::string_view module) {
  add_array(array, false, module, false);
}

void Entry::add_values(const vb_array& array) {
  copies_.push_back({array, data_size_});
  add_json(std::to_string(data_size_));
  data_size_ += (core::bytes_in(array) + array_alignment - 1) / array_alignment * array_alignment;
}

void Entry::add_array(const vb_array& array, bool is_out, std::string_view module, bool is_hosts) {
  const char* const intent = array.readonly != 0 ? "in" : "inout";
  text_ += R"({"array":[)";
  add_text(core::info(array.dtype).name);
  add_text(is_out ? "out" : intent);
  add_text(core::space_info(array.space).name);
  add_text(core::layout_names.at(array.layout));
  add_text(module);
  add_integer(twin_of(array));
  if (array.owner != nullptr) {
    call::check(writer().add_label(*this, array));
  } else {
    add_text(core::label_of(array));
  }
  add_axes(array.extents, array.rank);
  add_axes(array.strides, array.rank);
  is_out ? add_json("null") : add_values(array);
  end_with("]}");
  sources_.push_back({array, core::Holder(array), is_hosts});
}

std::int64_t Entry::twin_of(const vb_array& array) {
  if (core::element_count(array) == 0) return -1;
  const auto [first, last] = by_address_.equal_range(array.data);
  for (auto other = first; other != last; ++other) {
    const vb_array& earlier = sources_[other->second].array;
    if (core::same_elements(earlier, array) && core::same_dtype(earlier.dtype, array.dtype)) {
      return static_cast<std::int64_t>(other->second);
    }
  }
  by_address_.emplace(array.data, sources_.size());
  return -1;
}

void Entry::add_axes(const std::int64_t* values, int count) {
  open(Container::list);
  for (int axis = 0; axis < count; ++axis) add_integer(values[axis]);
  close(Container::list);
}

void Entry::open(Container container) {
  constexpr std::array openings{"[", R"({"tuple":[)", R"({"dict":[)"};
  text_ += openings.at(static_cast<std::size_t>(container));
}

void Entry::close(Container container) { end_with(container == Container::list ? "]" : "]}"); }

void Entry::end_with(std::string_view ending) {
  if (text_.back() == ',') text_.pop_back();
  add_json(ending);
}

void Entry::copy_data(char* data) const {
  for (const Copy& copy : copies_) copy_to_host(data + copy.offset, copy.array);
}

}  // namespace viewbridge::record
