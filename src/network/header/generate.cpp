#include "network/header/generate.hpp"

#include <algorithm>
#include <cstdio>
#include <string_view>

#include "array/ownership.hpp"
#include "network/cpu/float_mode.hpp"
#include "network/graph/derivatives.hpp"
#include "network/header/class_name.hpp"
#include "network/header/one_row.hpp"
#include "network/header/routine.hpp"
#include "network/onnx/model.hpp"

namespace viewbridge::network::header {
namespace {

/// Text from a file goes only into comments, and with nothing that could end or continue one.
std::string for_comment(const std::string& text) {
  std::string shown = text;
  const auto is_unsafe = [](char letter) {
    return !is_in_identifier(letter) &&
           std::string_view(" .,^").find(letter) == std::string_view::npos;
  };
  std::replace_if(shown.begin(), shown.end(), is_unsafe, '_');
  return shown;
}

/// An argument of a generated function.
struct Port {
  bool is_written;
  std::string variable;
  std::string number;
  Shape shape;  // without the extents that are 1
  std::string name_in_file;

  std::string text() const {
    const std::string kind = number == "Integer" ? "integer" : number == "bool" ? "bool" : "real";
    return shape.empty() ? kind : kind + "[" + joined(shape) + "]";
  }
};

Shape squeezed(Shape shape) {
  shape.erase(std::remove(shape.begin(), shape.end(), 1), shape.end());
  return shape;
}

std::vector<Port> ports_of(const OneRow& row) {
  std::vector<Port> ports;
  const auto add = [&](bool is_output, std::size_t which, const Parameter& parameter, Id id) {
    const vb_dtype dtype = parameter.dtype;
    const char* const real = dtype.itemsize == 4 ? "float" : "double";
    ports.push_back({is_output, (is_output ? "output_" : "input_") + std::to_string(which + 1),
                     dtype.kind == VB_FLOAT  ? real
                     : dtype.kind == VB_BOOL ? "bool"
                                             : "Integer",
                     squeezed(row.graph.nodes[id].shape), onnx::printable(parameter.name)});
  };
  const auto& [inputs, outputs] = row.signature;
  for (std::size_t at = 0; at < inputs.size(); ++at)
    add(false, at, inputs[at], static_cast<Id>(at));
  for (std::size_t at = 0; at < outputs.size(); ++at)
    add(true, at, outputs[at], row.graph.outputs[at]);
  return ports;
}

/// "real[8], real -> real[4]"
std::string signature_text(const std::vector<Port>& ports) {
  std::string sides[2];
  for (const Port& port : ports) {
    std::string& side = sides[port.is_written ? 1 : 0];
    side += (side.empty() ? "" : ", ") + port.text();
  }
  return sides[0] + " -> " + sides[1];
}

/// The struct `title`, which KernelModel runs for the call `call`.
std::string struct_text(const std::string& title, const std::string& call,
                        const std::vector<Port>& ports, Routine routine, Weights& weights) {
  std::string list;
  std::string types;
  std::string parameters;
  for (const Port& port : ports) {
    const std::string type = "Argument" + std::to_string(&port - ports.data() + 1);
    list += (list.empty() ? "" : ", ") + std::string(port.is_written ? "Output<" : "Input<") +
            port.number + (port.shape.empty() ? "" : ", ") + joined(port.shape) + ">";
    types += ", class " + type;
    parameters += ", " + type + "& " + port.variable;
  }
  const MemoryCounts counts = lay_out(routine);
  return "  struct " + title + " {\n" +  //
         "    VIEWBRIDGE_SIGNATURE(\"" + call + ": expected " + signature_text(ports) + "\")\n" +
         "    using Ports = List<" + list + ">;\n" +  //
         "    using Memory = kernel::Memory<" + joined({counts.begin(), counts.end()}) + ">;\n\n" +
         "    template <class Row" + types + ">\n" +  //
         "    KOKKOS_INLINE_FUNCTION static void run(const Row& row, [[maybe_unused]] Memory& "
         "memory" +
         parameters + ") {\n" + listing_of(routine, weights) + "    }\n  };\n";
}

std::string jacobian_text(const OneRow& row, const std::string& name, std::vector<Port> ports,
                          Weights& weights) {
  Varied varied[2];
  Index counts[2] = {0, 0};
  for (const Port& port : ports) {
    const bool is_real = port.number == "float" || port.number == "double";
    varied[port.is_written ? 1 : 0].push_back(is_real);
    counts[port.is_written ? 1 : 0] += is_real ? count_of(port.shape) : 0;
  }
  try {
    if (!row.obstacle.empty()) refuse(row.obstacle);
    require(counts[0] != 0 && counts[1] != 0, "expected a real input and a real output, got none.");
    ports.push_back({true, "jacobian", "double", squeezed({counts[1], counts[0]}), ""});
    const Graph graph = value_and_tangent(row.graph, varied[0], varied[1]);
    const auto outputs = static_cast<int>(row.graph.outputs.size());
    return struct_text("Jacobian", name + "::jacobian", ports,
                       translate(graph, row.graph.input_count, outputs, weights), weights);
  } catch (const core::Refusal& refusal) {
    return "  using Jacobian = NoJacobian;  // " + for_comment(refusal.what()) + "\n";
  }
}

/// FNV-1a, of all that is not a weight.
std::string digest_of(const std::string& code, const Weights& weights) {
  std::uint64_t hash = 0xCBF29CE484222325;
  const auto add = [&](auto number) {
    hash = (hash ^ static_cast<std::uint64_t>(number)) * 0x100000001B3;
  };
  for (const char letter : code) add(letter);
  for (const auto& [table, place] : weights.tables()) {
    add(place);
    for (const std::int32_t offset : table) add(offset);
  }
  char text[17];
  std::snprintf(text, sizeof(text), "%016llx", static_cast<unsigned long long>(hash));
  return text;
}

std::string opening_comment(const std::string& name, const std::vector<Port>& ports) {
  std::string arguments;
  std::string table;
  for (const Port& port : ports) {
    arguments += (arguments.empty() ? "" : ", ") + port.variable;
    table += "// " + port.variable + " is " + port.text() + ", which the file calls " +
             for_comment(port.name_in_file) + ".\n";
  }
  return "// The network " + name + ", to call for one row inside a Kokkos kernel.\n" +
         "//\n//   " + name + " net;\n//   net(" + arguments + ");\n//\n" + table;
}

struct Texts {
  std::string header;
  std::string symbol;
  Weights weights;
  std::string files;
};

Texts texts_for(const vb_generation& request) {
  const std::string name = request.name;
  require_class_name(name);
  const Indices extents = parse_extents(request.extents);
  const OneRow row = read_one_row(request.path, extents);
  const std::vector<Port> ports = ports_of(row);
  Texts texts;
  const auto outputs = static_cast<int>(row.graph.outputs.size());
  Routine routine = translate(row.graph, row.graph.input_count, outputs, texts.weights);
  std::string code = struct_text("Value", name, ports, std::move(routine), texts.weights) + "\n";
  code += jacobian_text(row, name, ports, texts.weights);

  const std::string digest = digest_of(code, texts.weights);
  const std::string size = std::to_string(texts.weights.bytes().size());
  const std::string architecture =
      signature_text(ports) + ", " + size + " bytes of weights, digest " + digest;
  if (request.architecture != nullptr && architecture != request.architecture) {
    refuse("expected the architecture that " + name + " was built with (" + request.architecture +
           "), got another (" + architecture + "). Only the weights may differ, so export it in " +
           "the same way, or rebuild with this file.");
  }
  texts.symbol = "viewbridge_weights_of_" + name + "_" + digest;
  const std::string space = "viewbridge::kernel::network_" + name + "_" + digest;
  texts.header =
      opening_comment(name, ports) + "#pragma once\n\n#include <viewbridge/kernel.hpp>\n\n" +
      "static_assert(VB_ABI_VERSION == " + std::to_string(VB_ABI_VERSION) + ", \"" + name +
      ".hpp is from another version of viewbridge. Generate it again.\");\n\n" +
      "extern const char " + texts.symbol + "[];\n\n" +  //
      "namespace " + space + " {\n\nstruct Network {\n" +
      "  static constexpr const char* name = \"" + name + "\";\n" +
      "  static constexpr const char* extents = \"" + joined(extents) + "\";\n" +
      "  static constexpr const char* architecture = \"" + architecture + "\";\n" +
      "  static vb_text weights() { return {" + texts.symbol + ", " + size + "}; }\n\n" +  //
      code + "};\n\n}  // namespace " + space + "\n\n" +                                   //
      "using " + name + " = viewbridge::KernelModel<" + space +
      "::Network>;  // If this name is taken, choose another NAME.\n";
  for (const std::string& file : row.files) texts.files += file + '\0';
  return texts;
}

}  // namespace

vb_generated generate(const vb_generation& request) {
  const cpu::StandardFloatMode mode;
  auto* const kept =
      new core::Boxed<Texts>(core::in_operation(request.path, [&] { return texts_for(request); }));
  const auto& [header, symbol, weights, files] = kept->value;
  const Bytes& bytes = weights.bytes();
  return {kept,
          header.c_str(),
          symbol.c_str(),
          files.c_str(),
          {reinterpret_cast<const char*>(bytes.data()), bytes.size()}};
}

}  // namespace viewbridge::network::header
