#include "network/onnx/support.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "array/text.hpp"

namespace viewbridge::network::onnx {
namespace {

constexpr Index oldest_opset = 7;
constexpr Index newest_opset = 29;

const std::map<std::string_view, Operator>& all_operators() {
  // Never destroyed, since a model may still be in use while the process exits.
  static const auto* table = [] {
    auto* all = new std::map<std::string_view, Operator>;
    for (const Operators& family :
         {pointwise_operators(), shape_operators(), indexing_operators(), reduction_operators(),
          product_operators(), window_operators(), resize_operators(), recurrent_operators(),
          Operators{{"If", "then_branch else_branch", nullptr}, {"Loop", "body", nullptr}}}) {
      for (const Operator& entry : family) all->emplace(entry.name, entry);
    }
    return all;
  }();
  return *table;
}

std::string element_name(Element element) {
  constexpr std::array names{"a type that is not a tensor",
                             "float32",
                             "uint8",
                             "int8",
                             "uint16",
                             "int16",
                             "int32",
                             "int64",
                             "string",
                             "bool",
                             "float16",
                             "float64",
                             "uint32",
                             "uint64",
                             "complex64",
                             "complex128",
                             "bfloat16"};
  const auto code = static_cast<Index>(element);
  if (code == 0) return names[0];
  return "the type " +
         (code > 0 && code < Index(names.size()) ? names[code] : std::to_string(code));
}

class Survey {
 public:
  explicit Survey(const Model& model) : opset_(model.opset) {
    if (opset_ < oldest_opset || opset_ > newest_opset) {
      note("opset " + std::to_string(opset_) + " (outside " + std::to_string(oldest_opset) +
           " to " + std::to_string(newest_opset) + ")");
    }
    for (const Declaration& input : model.body.inputs) {
      check(input.element);
      if (!input.has_shape) note("the input " + in_quotes(input.name) + " without a shape");
    }
    for (const Declaration& output : model.body.outputs) check(output.element);
    check(model.body);
  }

  std::vector<std::string> findings;

 private:
  void note(const std::string& finding) {
    if (seen_.insert(finding).second) findings.push_back(finding);
  }

  void check(Element element) {
    if (!is_supported(element)) note(element_name(element));
  }

  void check(const Body& body) {
    for (const Tensor& weight : body.weights) check(weight.element);
    for (const Operation& operation : body.operations) check(operation);
  }

  void check(const Operation& operation) {
    const Operator* known = find_operator(operation.type);
    if (known == nullptr) {
      note("the operator " + printable(operation.type));
    } else if (opset_ >= oldest_opset && opset_ < known->first_opset) {
      note(operation.type + " before opset " + std::to_string(known->first_opset));
    }
    if (operation.type == "MaxPool" && operation.outputs.size() > 1 &&
        !operation.outputs[1].empty()) {
      note("the indices of MaxPool");
    }
    for (const Attribute& attribute : operation.attributes) {
      if (known != nullptr) check(*known, attribute);
      for (const Tensor& tensor : attribute.tensors) check(tensor.element);
      for (const Body& body : attribute.bodies) check(body);
    }
  }

  void check(const Operator& known, const Attribute& attribute) {
    const std::string mention = std::string(known.name) + " with " + printable(attribute.name);
    for (const std::string_view rule : core::split(known.attributes, ' ')) {
      const std::vector<std::string_view> sides = core::split(rule, '=');
      if (sides[0] != attribute.name) continue;
      if (sides.size() == 1) return;
      const std::vector<std::string_view> allowed = core::split(sides[1], '|');
      std::vector<std::string> values = attribute.texts;
      if (!attribute.integers.empty()) values.push_back(std::to_string(attribute.integers[0]));
      for (const std::string& value : values) {
        if (std::count(allowed.begin(), allowed.end(), value) != 0) continue;
        const bool is_type = attribute.name == "to" && attribute.texts.empty();
        note(is_type ? element_name(Element{attribute.integers[0]})
                     : mention + "=" + printable(value));
      }
      return;
    }
    note(mention);
  }

  Index opset_;
  std::set<std::string> seen_;
};

}  // namespace

const Operator* find_operator(const std::string& name) {
  const auto found = all_operators().find(name);
  return found == all_operators().end() ? nullptr : &found->second;
}

std::vector<std::string> operator_names() {
  std::vector<std::string> names;
  for (const auto& [name, entry] : all_operators()) names.emplace_back(name);
  return names;
}

std::vector<std::string> find_unsupported(const Model& model) { return Survey(model).findings; }

}  // namespace viewbridge::network::onnx
