#include "network/row_sums.hpp"

#include <algorithm>
#include <memory_resource>
#include <numeric>

#include "array/array.hpp"
#include "array/subview.hpp"
#include "device/memory/buffer.hpp"
#include "network/aliasing.hpp"
#include "network/arguments.hpp"
#include "network/graph/algebra.hpp"

namespace viewbridge::network {
namespace {

/// The most that the terms take at a time. It fixes the order of the sums, and so their bits.
constexpr Index block_bytes = Index{1} << 25;

Parameter with_rows_in_front(Parameter parameter, int row_axis) {
  parameter.shape.insert(parameter.shape.begin(), VB_ANY);
  parameter.row_axis = row_axis;
  return parameter;
}

SharedSource source_of_terms(const SharedSource& summed) {
  auto source = std::make_shared<GraphSource>(*summed);
  for (Parameter& output : source->signature.outputs) {
    if (output.row_axis == no_axis) output = with_rows_in_front(output, 0);
  }
  const auto separate = [summed](std::optional<Graph> graph) {
    for (std::size_t which = 0; graph && which < graph->outputs.size(); ++which) {
      if (summed->signature.outputs[which].row_axis != no_axis) continue;
      Id& output = graph->outputs[which];
      Node term{
          Primitive::reshape, graph->nodes[output].type, graph->nodes[output].shape, {output}};
      term.shape.insert(term.shape.begin(), 1);
      if (graph->nodes[output].is_constant()) {
        term = {Primitive::constant, term.type, term.shape};
        term.data = graph->nodes[output].data;
      }
      output = static_cast<Id>(graph->nodes.size());
      graph->nodes.push_back(std::move(term));
    }
    return graph;
  };
  source->usual = separate(std::move(source->usual));
  if (!summed->lower) return source;
  source->lower = [summed, separate](const std::vector<Shape>& shapes, bool by_row) {
    return separate(summed->lower(shapes, by_row));
  };
  return source;
}

Type real_type_of(const Parameter& real) {
  return real.dtype.itemsize == 4 ? Type::float32 : Type::float64;
}

SharedSource source_of_addition(const Parameter& output) {
  auto source = std::make_shared<GraphSource>();
  const Parameter flat{output.name, output.dtype, {VB_ANY}, 0};
  source->signature = {{flat, flat}, {flat}};
  source->may_be_scalar = {false, false};
  Builder builder(0);
  const Value first = builder.input(real_type_of(output), {1});
  source->usual = builder.finish({first + builder.input(real_type_of(output), {1})});
  return source;
}

SharedSource source_of_store(const Parameter& output) {
  auto source = std::make_shared<GraphSource>();
  Parameter terms = with_rows_in_front(output, no_axis);
  std::fill(terms.shape.begin(), terms.shape.end(), VB_ANY);
  source->signature = {{terms}, {output}};
  source->may_be_scalar = {false};
  source->lower = [type = real_type_of(output)](const std::vector<Shape>& shapes, bool /*by_row*/) {
    Builder builder(8 * count_of(shapes[0]));
    const Value total = reduce_axes(Function::add, builder.input(type, shapes[0]), {0});
    return std::optional(builder.finish({squeeze(total, 0)}));
  };
  return source;
}

void drop_rows_in_front(vb_array& array) {
  std::copy(array.extents + 1, array.extents + array.rank, array.extents);
  --array.rank;
}

Index elements_of_a_row(const vb_array& terms) {
  return std::accumulate(terms.extents + 1, terms.extents + terms.rank, Index{1},
                         std::multiplies<>());
}

vb_array flattened(vb_array dense) {
  dense.extents[0] *= elements_of_a_row(dense);
  dense.strides[0] = 1;
  dense.rank = 1;
  return dense;
}

}  // namespace

/// Takes the rows a block at a time. After the first block, row 0 of each buffer is the sum so far.
class RowSums::Call {
 public:
  Call(const RowSums& model, Arrays inputs, Arrays outputs, const Threads& threads,
       const core::Place& gpu)
      : model_(model), given_inputs_(inputs), outputs_(outputs), threads_(threads), gpu_(gpu) {
    arrays_.resize(model.signature_.outputs.size());
    model.terms_->describe_outputs(inputs, arrays_.data());
    core::in_operation(model.name_.c_str(), [&] {
      check_outputs();
      take_buffers();
    });
  }

  void run() {
    for (Index first = 0; first < rows_; first += block_) {
      const Index count = std::min(block_, rows_ - first);
      const Index carried = first == 0 ? 0 : 1;
      find_terms(first, count, carried);
      for (std::size_t which = 0; which < buffers_.size(); ++which) add_up(which, carried + count);
    }
    for (std::size_t which = 0; which < buffers_.size(); ++which) {
      const Sum& sum = model_.sums_[which];
      const vb_array total = core::slice_of(buffers_[which].array, 0, 0, std::min<Index>(rows_, 1));
      sum.store->run({&total, 1}, {&outputs_[sum.output], 1}, threads_, gpu_);
    }
  }

 private:
  /// Before any of them is written.
  void check_outputs() const {
    const std::vector<Parameter>& parameters = model_.signature_.outputs;
    require_count("output", parameters, outputs_.count);
    for (std::size_t which = 0; which < outputs_.count; ++which) {
      vb_array wanted = arrays_[which];
      if (parameters[which].row_axis == no_axis) drop_rows_in_front(wanted);
      check_output(parameters, outputs_, which, wanted);
    }
  }

  void take_buffers() {
    rows_ = arrays_[model_.sums_[0].output].extents[0];
    Index row_bytes = 1;
    for (const Sum& sum : model_.sums_)
      row_bytes += elements_of_a_row(arrays_[sum.output]) * arrays_[sum.output].dtype.itemsize;
    block_ = std::max<Index>(block_bytes / row_bytes, 1);
    buffers_.reserve(model_.sums_.size());
    for (const Sum& sum : model_.sums_) {
      vb_array& terms = arrays_[sum.output];
      terms.extents[0] = std::min(rows_, block_ + 1);
      const vb_array pattern = core::describe_shape(terms.dtype, terms.rank, terms.extents);
      buffers_.push_back(core::take_buffer(pattern, gpu_, "viewbridge::row_terms"));
    }
    if (rows_ <= block_) return;
    for (std::size_t which = 0; which < given_inputs_.count; ++which) {
      const vb_array& input = given_inputs_[which];
      inputs_.push_back(is_spoiled(which) ? copies_.emplace_back(core::snapshot_beside(input)).array
                                          : input);
    }
  }

  /// A number, or one element that stands for all the rows, has no axis for them.
  int row_axis_of_input(std::size_t which) const {
    const int axis = model_.signature_.inputs[which].row_axis;
    const vb_array& input = given_inputs_[which];
    return axis != no_axis && input.rank != 0 && input.extents[axis] == rows_ ? axis : no_axis;
  }

  /// By the outputs of one block, before a later block has read it.
  bool is_spoiled(std::size_t input) const {
    for (std::size_t which = 0; which < outputs_.count; ++which) {
      const int axis = model_.signature_.outputs[which].row_axis;
      if (axis != no_axis &&
          may_spoil(outputs_[which], axis, given_inputs_[input], row_axis_of_input(input))) {
        return true;
      }
    }
    return false;
  }

  void find_terms(Index first, Index count, Index carried) {
    const bool is_all = count == rows_;
    for (std::size_t which = 0, sum = 0; which < outputs_.count; ++which) {
      const int axis = model_.signature_.outputs[which].row_axis;
      arrays_[which] = axis == no_axis ? core::slice_of(buffers_[sum++].array, 0, carried, count)
                       : is_all        ? outputs_[which]
                                       : core::slice_of(outputs_[which], axis, first, count);
    }
    std::vector<vb_array> part = inputs_;
    for (std::size_t which = 0; which < part.size(); ++which) {
      const int axis = row_axis_of_input(which);
      if (axis != no_axis) part[which] = core::slice_of(part[which], axis, first, count);
    }
    model_.terms_->run(is_all ? given_inputs_ : Arrays{part.data(), part.size()},
                       {arrays_.data(), arrays_.size()}, threads_, gpu_);
  }

  /// Adds the last half of the terms to the first, until one is left.
  void add_up(std::size_t which, Index count) const {
    const vb_array& terms = buffers_[which].array;
    for (Index half = 0; (half = count / 2) != 0; count -= half) {
      const vb_array halves[] = {flattened(core::slice_of(terms, 0, 0, half)),
                                 flattened(core::slice_of(terms, 0, count - half, half))};
      model_.sums_[which].add->run({halves, 2}, {halves, 1}, threads_, gpu_);
    }
  }

  const RowSums& model_;
  Arrays given_inputs_;
  Arrays outputs_;
  const Threads& threads_;
  core::Place gpu_;
  Index rows_ = 0;
  Index block_ = 1;
  std::byte room_[8192];  // so that one block with a dozen outputs allocates nothing
  std::pmr::monotonic_buffer_resource memory_{room_, sizeof(room_)};
  std::pmr::vector<vb_array> arrays_{&memory_};  // the outputs of the terms' network
  std::pmr::vector<core::Buffer> buffers_{&memory_};
  // These two are empty unless there are several blocks.
  std::vector<vb_array> inputs_;
  std::vector<core::Buffer> copies_;
};

bool RowSums::are_needed(const GraphSource& source) {
  const RowAxes axes = row_axes_of(source.signature.outputs);
  return source.has_rows() && std::count(axes.begin(), axes.end(), no_axis) != 0;
}

RowSums::RowSums(std::string name, const SharedSource& source,
                 const std::function<Part(SharedSource)>& make_network)
    : name_(std::move(name)),
      signature_(source->signature),
      terms_(make_network(source_of_terms(source))) {
  for (std::size_t which = 0; which < signature_.outputs.size(); ++which) {
    const Parameter& output = signature_.outputs[which];
    if (output.row_axis != no_axis) continue;
    sums_.push_back(
        {which, make_network(source_of_addition(output)), make_network(source_of_store(output))});
  }
}

void RowSums::describe_outputs(Arrays inputs, vb_array* outputs) const {
  terms_->describe_outputs(inputs, outputs);
  for (const Sum& sum : sums_) drop_rows_in_front(outputs[sum.output]);
}

void RowSums::run(Arrays inputs, Arrays outputs, const Threads& threads,
                  const core::Place& gpu) const {
  Call(*this, inputs, outputs, threads, gpu).run();
}

void RowSums::report_faults() const {
  terms_->report_faults();
  for (const Sum& sum : sums_) sum.store->report_faults();
}

}  // namespace viewbridge::network
