#include "tools/python/kept_event.hpp"

#include <cstring>

#include "tools/signatures.hpp"

namespace viewbridge::tools {

template <class T>
T* KeptEvent::keep(const T* values, std::size_t count) {
  if (values == nullptr) return nullptr;
  std::string_view block(reinterpret_cast<const char*>(values), count * sizeof(T));
  if (stored_ != nullptr) {
    const std::size_t size = take_bytes(*stored_, std::size_t{});
    block = stored_->substr(0, size);
    stored_->remove_prefix(size);
  }
  if (block.empty()) return nullptr;
  return reinterpret_cast<T*>(blocks_.emplace_back(block.begin(), block.end()).data());
}

void KeptEvent::append_to(std::string& bytes) const {
  append_bytes(bytes, event);
  for (const std::vector<char>& block : blocks_) {
    append_bytes(bytes, block.size());
    bytes.append(block.data(), block.size());
  }
}

KeptEvent KeptEvent::take_from(std::string_view& bytes) {
  return {take_bytes(bytes, Event(Slot::finalize)), &bytes};
}

KeptEvent::KeptEvent(const Event& original, std::string_view* stored)
    : event(original), stored_(stored) {
  const auto keep_text = [this](std::size_t position) {
    const char* const text = event.text(position);
    event.point(position, keep(text, stored_ != nullptr ? 0 : std::strlen(text) + 1));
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
