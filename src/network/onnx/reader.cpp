// The numbers of the fields are those of onnx.proto.
#include <algorithm>
#include <set>

#include "array/errors.hpp"
#include "network/graph/limits.hpp"
#include "network/onnx/files.hpp"
#include "network/onnx/model.hpp"
#include "network/onnx/wire.hpp"

namespace viewbridge::network::onnx {
namespace {

using Entries = std::map<std::string, std::string>;

bool is_standard(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

template <class To, class From>
Bytes stored_as(const From* first, std::size_t count, bool is_boolean = false) {
  Bytes bytes(count * sizeof(To));
  std::transform(first, first + count, reinterpret_cast<To*>(bytes.data()),
                 [&](From value) { return is_boolean ? To(value != 0) : static_cast<To>(value); });
  return bytes;
}

/// The several places where a tensor may keep its elements.
struct Contents {
  std::string_view raw;
  std::vector<float> floats;
  std::vector<double> doubles;
  Indices integers;
  Entries external;
  bool is_external = false;
};

class Reader {
 public:
  explicit Reader(std::string path) : path_(std::move(path)) {}

  Model read() {
    const Bytes file = read_model_file(path_);
    Model model;
    bool has_body = false;
    for (Fields field({reinterpret_cast<const char*>(file.data()), file.size()}); field.next();) {
      if (field.number() == 7) {
        model.body = read_body(field.bytes(), 0);
        has_body = true;
      }
      if (field.number() == 8) read_opset(field.bytes(), model);
      if (field.number() == 14) read_entry(field.bytes(), model.metadata);
    }
    require(has_body && model.opset != 0,
            "expected an ONNX file with a graph and an opset, got one that is truncated or of "
            "another kind. Copy or export it again.");
    model.weight_bytes = weight_bytes_;
    model.weight_files = weight_files_;
    std::set<std::string> weights;
    for (const Tensor& weight : model.body.weights) weights.insert(weight.name);
    std::vector<Declaration>& inputs = model.body.inputs;
    const auto is_weight = [&](const Declaration& input) { return weights.count(input.name) != 0; };
    inputs.erase(std::remove_if(inputs.begin(), inputs.end(), is_weight), inputs.end());
    return model;
  }

 private:
  /// An entry of two bytes in the file takes a hundred in memory.
  std::string_view counted(std::string_view entry) {
    if (++entries_ > limits::file_entries) {
      refuse("expected at most " + std::to_string(limits::file_entries) +
             " nodes, attributes and names, got more.");
    }
    return entry;
  }

  static void read_opset(std::string_view message, Model& model) {
    std::string_view domain;
    Index version = 0;
    for (Fields field(message); field.next();) {
      if (field.number() == 1) domain = field.bytes();
      if (field.number() == 2) version = field.integer();
    }
    if (is_standard(domain)) model.opset = version;
  }

  void read_entry(std::string_view message, Entries& entries) {
    std::string key;
    std::string value;
    for (Fields field(counted(message)); field.next();) {
      if (field.number() == 1) key = field.bytes();
      if (field.number() == 2) value = field.bytes();
    }
    entries[key] = value;
  }

  Body read_body(std::string_view message, int depth) {
    if (depth > limits::nesting) {
      refuse("expected graphs nested at most " + std::to_string(limits::nesting) +
             " deep, got more.");
    }
    Body body;
    for (Fields field(counted(message)); field.next();) {
      if (field.number() == 1) body.operations.push_back(read_operation(field.bytes(), depth));
      if (field.number() == 5) body.weights.push_back(read_tensor(field.bytes()));
      if (field.number() == 11) body.inputs.push_back(read_declaration(field.bytes()));
      if (field.number() == 12) body.outputs.push_back(read_declaration(field.bytes()));
      require(field.number() != 15, "expected dense weights, got sparse ones.");
    }
    return body;
  }

  Operation read_operation(std::string_view message, int depth) {
    Operation operation;
    std::string domain;
    for (Fields field(counted(message)); field.next();) {
      if (field.number() == 1) operation.inputs.emplace_back(counted(field.bytes()));
      if (field.number() == 2) operation.outputs.emplace_back(counted(field.bytes()));
      if (field.number() == 3) operation.name = field.bytes();
      if (field.number() == 4) operation.type = field.bytes();
      if (field.number() == 5) operation.attributes.push_back(read_attribute(field.bytes(), depth));
      if (field.number() == 7) domain = field.bytes();
    }
    if (!is_standard(domain)) operation.type = domain + "." + operation.type;
    return operation;
  }

  Attribute read_attribute(std::string_view message, int depth) {
    Attribute attribute;
    Index kind = 0;
    for (Fields field(counted(message)); field.next();) {
      const std::uint64_t number = field.number();
      if (number == 1) attribute.name = field.bytes();
      if (number == 2 || number == 7) field.append_reals(attribute.reals);
      if (number == 3 || number == 8) field.append_integers(attribute.integers);
      if (number == 4 || number == 9) attribute.texts.emplace_back(counted(field.bytes()));
      if (number == 5) attribute.tensors.push_back(read_tensor(field.bytes()));
      if (number == 6) attribute.bodies.push_back(read_body(field.bytes(), depth + 1));
      if (number == 20) kind = field.integer();
    }
    // A writer of proto3 leaves out a zero.
    if (kind == 1 && attribute.reals.empty()) attribute.reals = {0};
    if (kind == 2 && attribute.integers.empty()) attribute.integers = {0};
    return attribute;
  }

  /// The last field `number` of `message`, or an empty message.
  static std::string_view part(std::string_view message, std::uint64_t number) {
    std::string_view found;
    for (Fields field(message); field.next();) {
      if (field.number() == number) found = field.bytes();
    }
    return found;
  }

  Declaration read_declaration(std::string_view message) {
    Declaration declaration;
    declaration.name = part(counted(message), 1);
    for (Fields field(part(part(message, 2), 1)); field.next();) {
      if (field.number() == 1) declaration.element = Element{field.integer()};
      if (field.number() != 2) continue;
      declaration.has_shape = true;
      for (Fields axis(field.bytes()); axis.next();) {
        if (axis.number() != 1) continue;
        Index extent = free_extent;
        for (Fields choice(counted(axis.bytes())); choice.next();) {
          if (choice.number() == 1) extent = std::max(choice.integer(), free_extent);
        }
        declaration.shape.push_back(extent);
        declaration.symbols.emplace_back(part(axis.bytes(), 2));
      }
    }
    return declaration;
  }

  Tensor read_tensor(std::string_view message) {
    Tensor tensor;
    Contents contents;
    for (Fields field(counted(message)); field.next();) {
      const std::uint64_t number = field.number();
      if (number == 1) field.append_integers(tensor.shape);
      if (number == 2) tensor.element = Element{field.integer()};
      if (number == 4) field.append_reals(contents.floats);
      if (number == 5 || number == 7) field.append_integers(contents.integers);
      if (number == 8) tensor.name = field.bytes();
      if (number == 9) contents.raw = field.bytes();
      if (number == 10) field.append_reals(contents.doubles);
      if (number == 13) read_entry(field.bytes(), contents.external);
      if (number == 14) contents.is_external = field.integer() == 1;
    }
    if (!is_supported(tensor.element)) return tensor;
    core::in_operation(
        [&] { return "weight " + in_quotes(tensor.name); },
        [&] { tensor.data = std::make_shared<Bytes>(elements_of(tensor, contents)); });
    return tensor;
  }

  Bytes elements_of(const Tensor& tensor, const Contents& contents) {
    const Index size = count_of(tensor.shape) * size_of(type_of(tensor.element));
    weight_bytes_ += size;
    require(weight_bytes_ <= limits::weight_bytes, "expected at most 8 GiB of weights, got more.");
    Bytes bytes = contents.is_external || !contents.raw.empty() ? raw_elements(tensor, contents)
                                                                : listed_elements(tensor, contents);
    if (static_cast<Index>(bytes.size()) != size) {
      refuse("expected data for the shape " + shape_text(tensor.shape) + ", got another amount.");
    }
    return bytes;
  }

  Bytes raw_elements(const Tensor& tensor, const Contents& contents) {
    const Index itemsize = tensor.element == Element::boolean ? 1
                           : tensor.element == Element::int32 ? 4
                                                              : size_of(type_of(tensor.element));
    const auto* first = reinterpret_cast<const std::byte*>(contents.raw.data());
    Bytes raw = contents.is_external ? read_external_weights(path_, contents.external,
                                                             count_of(tensor.shape) * itemsize)
                                     : Bytes(first, first + contents.raw.size());
    if (contents.is_external) weight_files_.insert(contents.external.at("location"));
    if (tensor.element == Element::boolean) {
      return stored_as<float>(reinterpret_cast<const std::uint8_t*>(raw.data()), raw.size(), true);
    }
    if (tensor.element != Element::int32) return raw;
    return stored_as<Index>(reinterpret_cast<const std::int32_t*>(raw.data()), raw.size() / 4);
  }

  static Bytes listed_elements(const Tensor& tensor, const Contents& contents) {
    const auto& [raw, floats, doubles, integers, external, is_external] = contents;
    if (tensor.element == Element::float32) return stored_as<float>(floats.data(), floats.size());
    if (tensor.element == Element::float64)
      return stored_as<double>(doubles.data(), doubles.size());
    if (tensor.element != Element::boolean)
      return stored_as<Index>(integers.data(), integers.size());
    return stored_as<float>(integers.data(), integers.size(), true);
  }

  std::string path_;
  Index entries_ = 0;
  Index weight_bytes_ = 0;
  std::set<std::string> weight_files_;
};

}  // namespace

Model read_model(const std::string& path) { return Reader(path).read(); }

std::string printable(const std::string& text) {
  constexpr std::size_t longest = 100;
  std::string shown = text.substr(0, longest);
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return text.size() > longest ? shown + "..." : shown;
}

}  // namespace viewbridge::network::onnx
