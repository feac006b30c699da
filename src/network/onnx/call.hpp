// What an operator sees while it is lowered: its inputs and its attributes.
#pragma once

#include <optional>
#include <string_view>

#include "core/errors.hpp"
#include "network/graph/algebra.hpp"
#include "network/graph/shapes.hpp"
#include "network/onnx/model.hpp"

namespace viewbridge::network::onnx {

/// A valid model that we cannot run, whatever the extents of its inputs.
class Unsupported : public core::Refusal {
 public:
  using core::Refusal::Refusal;
};

struct Call {
  Builder& builder;
  const Operation& operation;
  Index opset;
  Values inputs;
  std::vector<Element> elements;  // of the inputs

  /// Refuses an input that is left out.
  Value operator[](std::size_t position) const;
  Value optional(std::size_t position) const;
  Values all() const;
  Element element(std::size_t position) const {
    return (*this)[position] ? elements[position] : Element::none;
  }

  const Attribute* find(std::string_view name) const;
  Index integer(std::string_view name, std::optional<Index> absent = std::nullopt) const;
  bool flag(std::string_view name, bool absent = false) const { return integer(name, absent) != 0; }
  double real(std::string_view name, float absent) const;
  std::string text(std::string_view name, const char* absent) const;
  Indices integers(std::string_view name, const Indices& absent = {}) const;
  /// The attribute "axis", among those of the first input.
  int axis(std::optional<Index> absent = std::nullopt) const;

  /// A constant input, or the attribute that older opsets have in its place.
  Indices list(std::size_t position, std::string_view name, const Indices& absent = {}) const;
};

/// These refuse a value that is known only when the model runs.
Indices known_integers(Value value);
std::vector<double> known_reals(Value value);
Index known_integer(Value value);

/// The results of an operator, which is usually one.
struct Results : Values {
  using Values::Values;
  Results(Value only) : Values{only} {}
  Results(Values several) : Values(std::move(several)) {}
};

struct Operator {
  std::string_view name;
  /// Those that it knows, such as "axis mode=edge|wrap", where only some values are supported.
  std::string_view attributes;
  /// Null for the operators that have graphs of their own.
  Results (*lower)(const Call& call);
  Index first_opset = 7;
};

using Operators = std::vector<Operator>;

Operators pointwise_operators();
Operators shape_operators();
Operators indexing_operators();
Operators reduction_operators();
Operators product_operators();
Operators window_operators();
Operators resize_operators();
Operators recurrent_operators();

}  // namespace viewbridge::network::onnx
