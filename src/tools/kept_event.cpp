#include "tools/kept_event.hpp"

#include <cstring>

#include "tools/signatures.hpp"

namespace viewbridge::tools {

template <class T>
T* KeptEvent::keep(const T* values, std::size_t count) {
  if (values == nullptr) return nullptr;
  const auto* bytes = reinterpret_cast<const char*>(values);
  return reinterpret_cast<T*>(blocks_.emplace_back(bytes, bytes + (count * sizeof(T))).data());
}

KeptEvent::KeptEvent(const Event& original) : event(original) {
  const auto keep_text = [this](std::size_t position) {
    event.point(position, keep(event.text(position), std::strlen(event.text(position)) + 1));
  };
  const std::string_view signature = signature_of(event.slot());
  for (std::size_t position = 0; position < signature.size(); ++position) {
    const char letter = signature[position];
    if (letter == 's' || letter == 'h' || letter == 'w') keep_text(position);
    if (letter == 'd') event.point(position, keep(event.pointer<std::size_t>(position), 1));
  }
  switch (event.slot()) {
    case Slot::declare_input_type:
    case Slot::declare_output_type:
      keep_text(0);
      event.point(2, keep_info(event.pointer<VariableInfo>(2)));
      break;
    case Slot::request_output_values:
      keep_variables(2, event.number(1));
      keep_variables(4, event.number(3));
      break;
    case Slot::end_context:
      keep_variables(1, 1);
      break;
    case Slot::declare_optimization_goal:
      event.point(1, keep(event.pointer<Goal>(1), 1));
      break;
    default:
      break;
  }
}

const VariableInfo* KeptEvent::keep_info(const VariableInfo* original) {
  VariableInfo* const info = keep(original, 1);
  if (info != nullptr && info->candidates == Candidates::set) {
    const std::size_t each = info->type == ValueType::text ? sizeof(ValueText) : sizeof(double);
    info->set.values = keep(static_cast<const char*>(info->set.values), info->set.size * each);
  }
  return info;
}

void KeptEvent::keep_variables(std::size_t position, std::size_t count) {
  Variable* const variables = keep(event.pointer<Variable>(position), count);
  for (std::size_t index = 0; index < count; ++index) {
    variables[index].info = keep_info(variables[index].info);
  }
  event.point(position, variables);
}

}  // namespace viewbridge::tools
