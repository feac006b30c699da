#include "network/row_sums.hpp"

#include <algorithm>
#include <memory_resource>

#include "array/array.hpp"
#include "device/buffer.hpp"
#include "network/arguments.hpp"
#include "network/graph/algebra.hpp"

namespace viewbridge::network {
namespace {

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

SharedSource source_of_total(const Parameter& output) {
  auto source = std::make_shared<GraphSource>();
  Parameter terms = with_rows_in_front(output, no_axis);
  std::fill(terms.shape.begin(), terms.shape.end(), VB_ANY);
  source->signature = {{terms}, {output}};
  source->may_be_scalar = {false};
  const Type type = output.dtype.itemsize == 4 ? Type::float32 : Type::float64;
  source->lower = [type](const std::vector<Shape>& shapes, bool /*by_row*/) {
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

}  // namespace

bool RowSums::are_needed(const GraphSource& source) {
  const RowAxes axes = row_axes_of(source.signature.outputs);
  return source.has_rows() && std::count(axes.begin(), axes.end(), no_axis) != 0;
}

RowSums::RowSums(const std::string& name, const SharedSource& source, int most_vector_bytes)
    : outputs_(source->signature.outputs),
      terms_(name, source_of_terms(source), most_vector_bytes) {
  for (std::size_t which = 0; which < outputs_.size(); ++which) {
    if (is_summed(which))
      totals_.emplace_back(name, source_of_total(outputs_[which]), most_vector_bytes);
  }
}

void RowSums::describe_outputs(Arrays inputs, vb_array* outputs) const {
  terms_.describe_outputs(inputs, outputs);
  for (std::size_t which = 0; which < outputs_.size(); ++which) {
    if (is_summed(which)) drop_rows_in_front(outputs[which]);
  }
}

/// Before any output is written.
void RowSums::check_sum(std::size_t which, const vb_array& terms, Arrays outputs) const {
  vb_array wanted = terms;
  drop_rows_in_front(wanted);
  core::in_operation([&] { return mention("output", which, outputs_[which]); },
                     [&] {
                       check_output(outputs_[which], wanted, outputs[which]);
                       for (std::size_t other = 0; other < outputs.count; ++other) {
                         if (other != which) require_apart(outputs[which], outputs[other]);
                       }
                     });
}

void RowSums::report_faults() const {
  terms_.report_faults();
  for (const Network& total : totals_) total.report_faults();
}

void RowSums::run(Arrays inputs, Arrays outputs, const Threads& threads,
                  std::int32_t device) const {
  const core::Place place = device != VB_ANY ? core::Place{nullptr, VB_CUDA_SPACE, device}
                                             : core::Place{nullptr, VB_HOST_SPACE, 0};
  std::byte room[8192];  // so that a call with a dozen outputs allocates nothing
  std::pmr::monotonic_buffer_resource memory(room, sizeof(room));
  std::pmr::vector<vb_array> arrays(outputs_.size(), &memory);
  std::pmr::vector<core::Buffer> buffers(totals_.size(), &memory);
  terms_.describe_outputs(inputs, arrays.data());
  core::in_operation(terms_.path().c_str(), [&] {
    require_count("output", outputs_, outputs.count);
    for (std::size_t which = 0, sum = 0; which < outputs.count; ++which) {
      vb_array& array = arrays[which];
      if (!is_summed(which)) {
        array = outputs[which];
        continue;
      }
      check_sum(which, array, outputs);
      const vb_array pattern = core::describe_shape(array.dtype, array.rank, array.extents);
      buffers[sum] =
          core::take_buffer(core::packed(pattern, VB_LAYOUT_RIGHT), place, "viewbridge::row_terms");
      array = buffers[sum++].array;
    }
  });
  terms_.run(inputs, {arrays.data(), arrays.size()}, threads, device);
  for (std::size_t which = 0, sum = 0; which < outputs.count; ++which) {
    if (is_summed(which))
      totals_[sum++].run({&arrays[which], 1}, {&outputs[which], 1}, threads, device);
  }
}

}  // namespace viewbridge::network
