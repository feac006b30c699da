#include "network/onnx/differentiable.hpp"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_set>

namespace viewbridge::network::onnx {
namespace {

bool is_real(Element element) { return element == Element::float32 || element == Element::float64; }

bool gives_whole_numbers(const Operation& operation) {
  const auto leaves_reals = [](const Attribute& attribute) {
    return attribute.name == "to" && !attribute.integers.empty() &&
           !is_real(Element{attribute.integers[0]});
  };
  return operation.is_predicate() || operation.type == "ArgMax" || operation.type == "ArgMin" ||
         std::any_of(operation.attributes.begin(), operation.attributes.end(), leaves_reals);
}

}  // namespace

std::string find_obstacle_to_derivatives(const Body& body) {
  std::unordered_set<std::string_view> varying;
  for (const Declaration& input : body.inputs) {
    if (is_real(input.element)) varying.insert(input.name);
  }
  const std::string remedy = " Export a model that ends in real numbers, such as the scores.";
  if (varying.empty()) {
    return "expected a real input to differentiate by, got only integers and bools. Export the "
           "part of the model that starts from real numbers.";
  }
  const auto varies = [&](const std::string& name) { return varying.count(name) != 0; };
  std::set<std::string> obstacles;
  for (const Operation& operation : body.operations) {
    // These two may read any earlier value.
    const bool has_body = operation.type == "If" || operation.type == "Loop";
    if (!has_body && std::none_of(operation.inputs.begin(), operation.inputs.end(), varies))
      continue;
    if (gives_whole_numbers(operation)) {
      obstacles.insert(operation.type);
    } else if (operation.type != "Shape" && operation.type != "Size") {
      varying.insert(operation.outputs.begin(), operation.outputs.end());
      varying.erase("");
    }
  }
  bool has_real_output = false;
  for (const Declaration& output : body.outputs) {
    if (is_real(output.element) && (varies(output.name) || obstacles.empty())) return {};
    has_real_output = has_real_output || is_real(output.element);
  }
  std::string names;
  for (const std::string& name : obstacles) names += (names.empty() ? "" : ", ") + name;
  if (names.empty()) return "expected a real output, got only integers and bools." + remedy;
  return "expected an output with a derivative, got only " +
         std::string(has_real_output ? "what follows from" : "the results of") + " " + names +
         (obstacles.size() == 1 ? ", which has none." : ", which have none.") + remedy;
}

}  // namespace viewbridge::network::onnx
