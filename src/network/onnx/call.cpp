#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {
namespace {

template <class Item>
const Item& only_item(const std::vector<Item>& items, std::string_view name, const char* kind) {
  if (items.size() != 1) refuse("expected " + std::string(kind) + " as " + std::string(name) + ".");
  return items[0];
}

template <class Number>
std::vector<Number> known_values(Value value, Type type) {
  if (!value.is_constant()) {
    throw Unsupported(
        "expected a constant for a shape, an axis, a count or a condition, got a value that "
        "depends "
        "on the data. Make it a constant when you export.");
  }
  const Index count = count_of(value.shape());
  value.builder().charge(count * 8);
  const Number* first = convert(value, type).node().values<Number>();
  return {first, first + count};
}

}  // namespace

Value Call::operator[](std::size_t position) const {
  if (!optional(position)) refuse("expected input " + std::to_string(position + 1) + ", got none.");
  return inputs[position];
}

Value Call::optional(std::size_t position) const {
  return position < inputs.size() ? inputs[position] : Value();
}

Values Call::all() const {
  Values values{(*this)[0]};
  while (values.size() < inputs.size()) values.push_back((*this)[values.size()]);
  return values;
}

const Attribute* Call::find(std::string_view name) const {
  for (const Attribute& attribute : operation.attributes) {
    if (attribute.name == name) return &attribute;
  }
  return nullptr;
}

Index Call::integer(std::string_view name, std::optional<Index> absent) const {
  return only_item(integers(name, absent ? Indices{*absent} : Indices()), name, "an integer");
}

double Call::real(std::string_view name, float absent) const {
  return find(name) != nullptr ? only_item(find(name)->reals, name, "a float") : absent;
}

std::string Call::text(std::string_view name, const char* absent) const {
  return find(name) != nullptr ? only_item(find(name)->texts, name, "a string") : absent;
}

Indices Call::integers(std::string_view name, const Indices& absent) const {
  const Attribute* attribute = find(name);
  if (attribute == nullptr) return absent;
  if (!attribute->reals.empty() || !attribute->texts.empty()) {
    refuse("expected integers as " + std::string(name) + ".");
  }
  builder.charge(static_cast<Index>(attribute->integers.size()));
  return attribute->integers;
}

int Call::axis(std::optional<Index> absent) const {
  return normalize_axis(integer("axis", absent), (*this)[0].rank());
}

Indices Call::list(std::size_t position, std::string_view name, const Indices& absent) const {
  return optional(position) ? known_integers(inputs[position]) : integers(name, absent);
}

Indices known_integers(Value value) { return known_values<Index>(value, Type::int64); }

std::vector<double> known_reals(Value value) { return known_values<double>(value, Type::float64); }

Index known_integer(Value value) { return known_integers(reshape(value, {}))[0]; }

}  // namespace viewbridge::network::onnx
