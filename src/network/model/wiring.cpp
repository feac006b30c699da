#include "network/model/wiring.hpp"

#include <algorithm>
#include <string_view>

#include "array/errors.hpp"
#include "array/text.hpp"
#include "network/arguments.hpp"
#include "network/onnx/model.hpp"

namespace viewbridge::network {
namespace {

using call::Arguments;
using core::Refusal;
using onnx::in_quotes;

/// Whether `name` is `head`, or an entry of it.
bool is_within(std::string_view name, std::string_view head) {
  return name.substr(0, head.size()) == head &&
         (name.size() == head.size() || name[head.size()] == '.');
}

template <class Item, class Value>
bool holds(const std::vector<Item>& items, const Value& value) {
  return std::find(items.begin(), items.end(), value) != items.end();
}

bool holds_out(const std::vector<call::Node>& nodes, std::int32_t place) {
  // A container's entries, at any depth, are the nodes after it whose parent is not before it.
  for (std::size_t at = place + 1; at < nodes.size() && nodes[at].parent >= place; ++at) {
    if (nodes[at].is_out()) return true;
  }
  return nodes[place].is_out();
}

/// The out argument under `parent` that a returned array fills, as for a Python function: a
/// sequence in order, and a dict by name. `path` is empty, or like ".0.qv".
const call::Node* find_out(const std::vector<call::Node>& nodes, std::int32_t parent,
                           std::string_view path) {
  if (parent >= 0 && !nodes[parent].is_group()) return path.empty() ? &nodes[parent] : nullptr;
  const std::string_view rest = path.substr(path.empty() ? 0 : 1);
  const call::Node* found = nullptr;
  std::int32_t last = -1;
  int count = 0;
  for (std::int32_t at = parent + 1; at < static_cast<std::int32_t>(nodes.size()); ++at) {
    if (nodes[at].parent != parent || !holds_out(nodes, at)) continue;
    const std::string ordinal = std::to_string(count++);
    last = at;
    if (found == nullptr && nodes[at].name != nullptr && !path.empty() &&
        is_within(rest, nodes[at].key())) {
      found = find_out(nodes, at, rest.substr(nodes[at].key().size()));
    }
    if (found == nullptr && is_within(rest, ordinal))
      found = find_out(nodes, at, rest.substr(ordinal.size()));
  }
  // The result for a single argument needs no tuple around it.
  const bool is_single = count == 1 && (path.empty() || parent < 0);
  return found == nullptr && is_single ? find_out(nodes, last, path) : found;
}

/// The list or dict that holds all the out arguments, or -1.
std::int32_t only_out_group(const std::vector<call::Node>& nodes) {
  std::int32_t found = -1;
  for (std::int32_t at = 0; at < static_cast<std::int32_t>(nodes.size()); ++at) {
    if (nodes[at].parent >= 0 || !holds_out(nodes, at)) continue;
    if (found >= 0 || !nodes[at].is_group()) return -1;
    found = at;
  }
  return found;
}

bool has_value(const call::Node& node, const std::string& text, std::optional<double> number) {
  const auto [kind, value] = node.value;
  if (node.is_group()) return number == static_cast<const vb_group*>(value)->count;
  if (kind == VB_NONE_ARGUMENT) return text == "None";
  if (kind == VB_TEXT_ARGUMENT) {
    const auto& given = *static_cast<const vb_text*>(value);
    return text == std::string_view(given.data, given.length);
  }
  if (kind != VB_SCALAR_ARGUMENT) return false;
  const auto& scalar = *static_cast<const vb_scalar*>(value);
  if (scalar.dtype.kind == VB_BOOL) return text == (scalar.integer != 0 ? "true" : "false");
  if (scalar.dtype.kind == VB_INT || scalar.dtype.kind == VB_UINT)
    return number == static_cast<double>(scalar.integer);
  return scalar.dtype.kind == VB_FLOAT && number == scalar.real;
}

}  // namespace

Ports::Ports(const Network& network) : signature_(network.signature()) {
  const auto& metadata = network.metadata();
  const auto entry = [&](const char* key) {
    return metadata.count(key) != 0 ? metadata.at(key) : "";
  };
  const std::string format = entry("viewbridge.format");
  is_our_export_ = !format.empty();
  if (is_our_export_ && format != "1") {
    throw Refusal("expected viewbridge.format 1, got " + in_quotes(format) +
                  ". Upgrade viewbridge, or export the model again.");
  }
  for (const Parameter& input : signature_.inputs)
    inputs_.emplace(input.name, &input - signature_.inputs.data());
  for (const Parameter& output : signature_.outputs) {
    const std::string& name = output.name;
    const std::size_t place = &output - signature_.outputs.data();
    const bool is_update =
        is_our_export_ && name.size() > 4 && name.substr(name.size() - 4) == ":out";
    if (is_our_export_ && is_within(name, "return")) {
      returns_.emplace(name.substr(6), place);
    } else {
      outputs_.emplace(name.substr(0, name.size() - (is_update ? 4 : 0)), place);
    }
  }
  if (!is_our_export_) return;
  const std::string parameters = entry("viewbridge.parameters");
  for (const std::string_view name : core::split(parameters, ',')) parameters_.emplace_back(name);
  const std::string default_names = entry("viewbridge.defaults");
  const std::vector<std::string_view> defaults = core::split(default_names, ',');
  constexpr std::string_view prefix = "viewbridge.frozen";
  for (const auto& [key, text] : metadata) {
    if (key == prefix || !is_within(key, prefix)) continue;
    const std::string name = key.substr(prefix.size() + 1);
    frozen_.push_back({name, text, core::number_from(text), holds(defaults, name)});
  }
}

bool Ports::updates_an_input() const {
  return std::any_of(outputs_.begin(), outputs_.end(),
                     [&](const auto& output) { return inputs_.count(output.first) != 0; });
}

void Ports::connect(const Arguments& arguments, bool wants_result, Wiring& wiring) const {
  wiring.inputs.assign(signature_.inputs.size(), nullptr);
  wiring.outputs.assign(signature_.outputs.size(), nullptr);
  wiring.result.reset();
  name_nodes(arguments, wiring);
  if (is_our_export_) {
    connect_parameters(arguments, wants_result, wiring);
  } else {
    connect_in_order(arguments, wants_result, wiring);
  }
  for (std::size_t at = 0; at < wiring.inputs.size(); ++at) {
    if (wiring.inputs[at] != nullptr) continue;
    throw Refusal("expected an argument for each input " + listed(signature_.inputs) +
                  ", got none for " + in_quotes(signature_.inputs[at].name) + ". Pass it.");
  }
}

void Ports::name_nodes(const Arguments& arguments, Wiring& wiring) const {
  const std::vector<call::Node>& nodes = arguments.nodes();
  if (wiring.names.size() < nodes.size()) wiring.names.resize(nodes.size());
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    const call::Node& node = nodes[at];
    std::string& name = wiring.names[at];
    name.clear();
    // The keys of a dict for a Module's results are no parameters, whatever they are called.
    if (is_our_export_ && node.parent >= 0 && wiring.names[node.parent].empty()) continue;
    if (node.parent >= 0 && !wiring.names[node.parent].empty())
      name.append(wiring.names[node.parent]) += '.';
    if (node.name != nullptr) {
      name += node.key();
    } else if (!name.empty()) {
      name += std::to_string(node.index);
    } else if (node.parent < 0 && node.index < parameters_.size()) {
      name = parameters_[node.index];
    }
  }
}

void Ports::connect_in_order(const Arguments& arguments, bool wants_result, Wiring& wiring) const {
  bool picks_outputs = false;
  for (const call::Node& node : arguments.nodes()) {
    if (node.is_group()) continue;
    const std::string& name = wiring.names[&node - arguments.nodes().data()];
    std::vector<const call::Node*>& ports = node.is_out() ? wiring.outputs : wiring.inputs;
    const Places& places = node.is_out() ? outputs_ : inputs_;
    auto port = std::find(ports.begin(), ports.end(), nullptr);
    if (!name.empty()) {
      const auto named = places.find(name);
      port = named != places.end() ? ports.begin() + static_cast<std::ptrdiff_t>(named->second)
                                   : ports.end();
      picks_outputs = picks_outputs || node.is_out();
    }
    if (port == ports.end() || *port != nullptr) {
      throw Refusal(arguments.mention(node) + ": expected one argument for each input " +
                    listed(signature_.inputs) + " and one out argument for each output " +
                    listed(signature_.outputs) + ", got " +
                    (name.empty() ? "another" : in_quotes(name)) +
                    " too. Mark outputs with out(), and check the names.");
    }
    *port = &node;
  }
  const auto left = std::count(wiring.outputs.begin(), wiring.outputs.end(), nullptr);
  if (left != (wants_result ? 1 : 0) && (wants_result || !picks_outputs)) {
    throw Refusal(std::string("expected an out argument for each output ") +
                  listed(signature_.outputs) + (wants_result ? " but the one to return" : "") +
                  ", got " + std::to_string(wiring.outputs.size() - left) +
                  ". Pass them, or name those that you want.");
  }
  if (wants_result) {
    wiring.result =
        std::find(wiring.outputs.begin(), wiring.outputs.end(), nullptr) - wiring.outputs.begin();
  }
}

void Ports::connect_parameters(const Arguments& arguments, bool wants_result,
                               Wiring& wiring) const {
  const std::vector<call::Node>& nodes = arguments.nodes();
  for (const call::Node& node : nodes) {
    const auto at = static_cast<std::int32_t>(&node - nodes.data());
    const std::string& name = wiring.names[at];
    if (node.parent < 0 && !holds_out(nodes, at)) {
      const bool is_known = holds(parameters_, name);
      if (!is_known || std::find(&name - at, &name, name) != &name) {
        throw Refusal(arguments.mention(node) +
                      (is_known ? ": it is given twice."
                                : ": the exported function has no such parameter. Correct the "
                                  "call, or export again."));
      }
    }
    if (node.is_group()) continue;
    // The first of a name is the parameter. A later one is for a result with that key.
    const auto take = [&](const Places& places, std::vector<const call::Node*>& ports) {
      const auto port = places.find(name);
      if (port != places.end() && ports[port->second] == nullptr) ports[port->second] = &node;
    };
    take(inputs_, wiring.inputs);
    take(outputs_, wiring.outputs);
  }
  require_frozen_values(arguments, wiring);
  for (const auto& [name, place] : outputs_) {
    const call::Node* const node = wiring.outputs[place];
    if (node == nullptr || node->array == nullptr) {
      throw Refusal("expected an array for " + in_quotes(name) +
                    ", which the model writes, got none. Pass it.");
    }
    const vb_dtype stored = signature_.outputs[place].dtype;
    if (inputs_.count(name) != 0 && stored.kind == VB_FLOAT &&
        stored.itemsize < node->array->dtype.itemsize) {
      throw Refusal(arguments.mention(*node) +
                    ": the model reads and writes it in float32, which would "
                    "round this float64 array in every call. Export with a float64 example.");
    }
  }
  if (!wants_result) {
    connect_returns(arguments, wiring);
  } else if (returns_.count("") != 0) {
    wiring.result = returns_.at("");
  } else {
    throw Refusal("expected one result to return, got the outputs " + listed(signature_.outputs) +
                  ". Call it with out arguments.");
  }
  for (const call::Node& node : nodes) {
    if (!node.is_out() || holds(wiring.outputs, &node)) continue;
    throw Refusal(
        arguments.mention(node) + ": none of the outputs " + listed(signature_.outputs) +
        " fills this out argument. Pass it as in(), or export a function that writes it.");
  }
}

void Ports::connect_returns(const Arguments& arguments, Wiring& wiring) const {
  const std::vector<call::Node>& nodes = arguments.nodes();
  if (std::none_of(nodes.begin(), nodes.end(),
                   [](const call::Node& node) { return node.is_out(); })) {
    if (!outputs_.empty()) return;
    throw Refusal("expected out arguments for the results " + listed(signature_.outputs) +
                  ", got none. Mark them with out(), or use call<T>.");
  }
  // Several results go to the entries of a single list, and not the first of them to all of it.
  const auto is_first = [](const auto& result) { return is_within(result.first, ".0"); };
  const std::int32_t root =
      std::all_of(returns_.begin(), returns_.end(), is_first) ? -1 : only_out_group(nodes);
  for (const auto& [path, place] : returns_) {
    const call::Node* const out = find_out(nodes, root, path);
    if (out == nullptr) {
      throw Refusal("expected an out argument for the result " + in_quotes("return" + path) +
                    ", got none that matches. Pass one for each result.");
    }
    // As in Python, what is returned replaces what was written.
    std::replace(wiring.outputs.begin(), wiring.outputs.end(), out,
                 static_cast<const call::Node*>(nullptr));
    wiring.outputs[place] = out;
  }
}

void Ports::require_frozen_values(const Arguments& arguments, const Wiring& wiring) const {
  const std::vector<call::Node>& nodes = arguments.nodes();
  for (const Frozen& frozen : frozen_) {
    const std::string* const names = wiring.names.data();
    const auto at =
        static_cast<std::int32_t>(std::find(names, names + nodes.size(), frozen.name) - names);
    const bool is_given = at != static_cast<std::int32_t>(nodes.size());
    // An out argument for a Module's result may stand where an optional parameter does.
    if (frozen.is_default && (!is_given || holds_out(nodes, at))) continue;
    if (is_given && has_value(nodes[at], frozen.text, frozen.number)) continue;
    const bool is_count = is_given && nodes[at].is_group();
    throw Refusal("expected " + in_quotes(frozen.name) + (is_count ? " to have " : " to be ") +
                  in_quotes(frozen.text) + (is_count ? " entries" : "") +
                  ", as it was at export, got " + (is_given ? "another value" : "nothing") +
                  ". Pass that, or export the model again.");
  }
}

}  // namespace viewbridge::network
