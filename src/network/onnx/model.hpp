// The parts of an ONNX file that bear on what it computes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "network/graph/graph.hpp"

namespace viewbridge::network::onnx {

/// ONNX's codes for the element types that we run. A file may hold any other.
enum class Element : Index {
  none = 0,
  float32 = 1,
  int32 = 6,
  int64 = 7,
  boolean = 9,
  float64 = 11
};

constexpr bool is_supported(Element element) {
  return element == Element::float32 || element == Element::float64 || element == Element::int32 ||
         element == Element::int64 || element == Element::boolean;
}

constexpr Type type_of(Element element) {
  if (element == Element::float64) return Type::float64;
  return element == Element::int32 || element == Element::int64 ? Type::int64 : Type::float32;
}

struct Tensor {
  std::string name;
  Element element = Element::none;
  Shape shape;
  std::shared_ptr<const Bytes> data;  // as `type_of(element)`, or null if that is not supported
};

struct Body;

/// A single value is a list of one.
struct Attribute {
  std::string name;
  Indices integers;
  std::vector<float> reals;
  std::vector<std::string> texts;
  std::vector<Tensor> tensors;
  std::vector<Body> bodies;
};

/// An empty name stands for an input or an output that is left out.
struct Operation {
  std::string type;  // with its domain in front, unless that is the standard one
  std::string name;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;

  /// Whether it makes bools of numbers.
  bool is_predicate() const {
    return type == "Equal" || type == "Greater" || type == "GreaterOrEqual" || type == "Less" ||
           type == "LessOrEqual" || type == "IsInf" || type == "IsNaN";
  }
};

inline constexpr Index free_extent = -1;

struct Declaration {
  std::string name;
  Element element = Element::none;
  bool has_shape = false;
  Shape shape;
  std::vector<std::string> symbols;  // the name of each free extent, if it has one
};

struct Body {
  std::vector<Operation> operations;
  std::vector<Tensor> weights;
  std::vector<Declaration> inputs;
  std::vector<Declaration> outputs;
};

struct Model {
  Body body;
  Index opset = 0;
  Index weight_bytes = 0;
  std::map<std::string, std::string> metadata;
  /// Of external weights, relative to the model's folder.
  std::set<std::string> weight_files;
};

/// With its external weights. The inputs leave out those that a weight gives a value.
Model read_model(const std::string& path);

/// Text from a file, cut short and made printable, for a message.
std::string printable(const std::string& text);
inline std::string in_quotes(const std::string& text) { return '"' + printable(text) + '"'; }

}  // namespace viewbridge::network::onnx
