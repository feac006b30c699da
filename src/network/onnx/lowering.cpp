#include "network/onnx/lowering.hpp"

#include <algorithm>
#include <unordered_map>

#include "network/graph/limits.hpp"
#include "network/onnx/support.hpp"

namespace viewbridge::network::onnx {
namespace {

/// A primitive's type does not tell a bool from a float32, nor an int32 from an int64.
struct Typed {
  Value value;
  Element element = Element::none;
};

using TypedValues = std::vector<Typed>;

class Scope {
 public:
  explicit Scope(const Scope* outer) : outer_(outer) {}

  void define(const std::string& name, Typed value) {
    if (!name.empty() && !values_.emplace(name, value).second) {
      refuse("expected one value named " + in_quotes(name) + ", got two.");
    }
  }

  Typed operator[](const std::string& name) const {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    if (outer_ == nullptr)
      refuse("expected an earlier value named " + in_quotes(name) + ", got none.");
    return (*outer_)[name];
  }

 private:
  const Scope* outer_;
  std::unordered_map<std::string_view, Typed> values_;
};

Element element_of(const Call& call, std::size_t position, Type type) {
  const std::string& name = call.operation.type;
  if (call.operation.is_predicate()) return Element::boolean;
  if (name == "Dropout" && position == 1) return Element::boolean;
  if (name == "Cast") return Element{call.integer("to")};
  const Attribute* value = call.find("value");
  if (value != nullptr && !value->tensors.empty()) return value->tensors[0].element;
  const std::size_t model = name == "Where" || name == "CastLike" ? 1 : 0;
  const bool counts = name == "Shape" || name == "Size" || name == "ArgMax" || name == "ArgMin";
  if (!counts && call.optional(model) && call[model].type() == type) return call.element(model);
  return type == Type::int64     ? Element::int64
         : type == Type::float64 ? Element::float64
                                 : Element::float32;
}

class Lowering {
 public:
  Lowering(Builder& builder, Index opset) : builder_(builder), opset_(opset) {}

  TypedValues run(const Body& body, const TypedValues& arguments, const Scope* outer) {
    require(arguments.size() == body.inputs.size(),
            "expected a value for each input of its graph.");
    Scope scope(outer);
    for (std::size_t which = 0; which < arguments.size(); ++which) {
      define(scope, body.inputs[which].name, arguments[which]);
    }
    for (const Tensor& weight : body.weights) {
      const Value value = builder_.constant(type_of(weight.element), weight.shape, weight.data);
      define(scope, weight.name, {value, weight.element});
    }
    for (const Operation& operation : body.operations) {
      const auto named = [&](const core::Refusal& refusal) {
        const std::string name = operation.name.empty() ? "" : " " + in_quotes(operation.name);
        return operation.type + name + ": " + refusal.what();
      };
      try {
        run(operation, scope);
      } catch (const Unsupported& refusal) {
        throw Unsupported(named(refusal));
      } catch (const core::Refusal& refusal) {
        refuse(named(refusal));
      }
    }
    TypedValues results;
    for (const Declaration& output : body.outputs) results.push_back(find(scope, output.name));
    return results;
  }

 private:
  // A loop repeats these, so they count against the limits.
  void define(Scope& scope, const std::string& name, Typed value) {
    builder_.charge(16 + static_cast<Index>(name.size()) / 8);
    scope.define(name, value);
  }

  Typed find(const Scope& scope, const std::string& name) {
    builder_.charge(16 + static_cast<Index>(name.size()) / 8);
    return name.empty() ? Typed() : scope[name];
  }

  void run(const Operation& operation, Scope& scope) {
    builder_.count_step();
    require(!operation.outputs.empty() && operation.attributes.size() <= 32,
            "expected an output, and each attribute once.");
    Call call{builder_, operation, opset_, {}, {}};
    for (const std::string& name : operation.inputs) {
      const Typed input = find(scope, name);
      call.inputs.push_back(input.value);
      call.elements.push_back(input.element);
    }
    TypedValues results;
    if (operation.type == "If") {
      results = run(body_of(call, known_integer(call[0]) != 0 ? "then_branch" : "else_branch"), {},
                    &scope);
    } else if (operation.type == "Loop") {
      results = unroll(call, scope);
    } else if (const Operator* known = find_operator(operation.type)) {
      for (const Value value : known->lower(call)) {
        results.push_back({value, element_of(call, results.size(), value.type())});
      }
    }
    for (std::size_t which = 0; which < operation.outputs.size(); ++which) {
      if (operation.outputs[which].empty()) continue;
      require(which < results.size() && results[which].value, "expected fewer outputs.");
      define(scope, operation.outputs[which], results[which]);
    }
  }

  static const Body& body_of(const Call& call, const char* name) {
    const Attribute* attribute = call.find(name);
    if (attribute == nullptr || attribute->bodies.size() != 1) refuse("expected a graph to run.");
    for (const Declaration& output : attribute->bodies[0].outputs) {
      require(!output.name.empty(), "expected a name for each output of its graph.");
    }
    return attribute->bodies[0];
  }

  /// The body takes the step, a condition and the carried values. It gives the condition, the
  /// carried values, and values to stack.
  TypedValues unroll(const Call& call, const Scope& scope) {
    const Body& body = body_of(call, "body");
    const Index most = call.optional(0) ? known_integer(call[0]) : INT64_MAX;
    const Value yes = builder_.constant(Type::float32, {}, std::vector<double>{1});
    TypedValues state{{}, {call.optional(1) ? call[1] : yes, Element::boolean}};
    while (state.size() < call.inputs.size())
      state.push_back({call[state.size()], call.element(state.size())});
    const std::size_t carried = state.size() - 1;
    require(body.outputs.size() >= carried, "expected its graph to give each carried value.");

    std::vector<Values> histories(body.outputs.size() - carried);
    TypedValues last;
    Index step = 0;
    for (; step < most && (!call.optional(1) || known_integer(state[1].value) != 0); ++step) {
      state[0] = {builder_.integers({}, {step}), Element::int64};
      last = run(body, state, &scope);
      std::copy_n(last.begin(), carried, state.begin() + 1);
      for (std::size_t which = 0; which < histories.size(); ++which) {
        histories[which].push_back(last[carried + which].value);
      }
    }
    builder_.note_decision(step);
    require(step > 0 || histories.empty(), "expected at least one step to stack.");
    TypedValues results(state.begin() + 2, state.end());
    for (std::size_t which = 0; which < histories.size(); ++which) {
      results.push_back({stack(histories[which], 0), last[carried + which].element});
    }
    return results;
  }

  Builder& builder_;
  Index opset_;
};

}  // namespace

Lowered lower(const Model& model, const std::vector<Shape>& shapes, bool marks_picks) {
  Index given_bytes = model.weight_bytes;
  for (const Shape& shape : shapes) given_bytes += count_of(shape) * 8;
  Builder builder(given_bytes, marks_picks);
  TypedValues inputs;
  for (const Declaration& input : model.body.inputs) {
    inputs.push_back({builder.input(type_of(input.element), shapes[inputs.size()]), input.element});
  }
  Values outputs;
  for (const Typed& output : Lowering(builder, model.opset).run(model.body, inputs, nullptr)) {
    const Declaration& declared = model.body.outputs[outputs.size()];
    if (!output.value || output.value.type() != type_of(declared.element)) {
      refuse("expected the declared type for the output " + in_quotes(declared.name) +
             ", got another.");
    }
    outputs.push_back(output.value);
  }
  return {builder.finish(outputs), builder.decisions()};
}

}  // namespace viewbridge::network::onnx
