// What the words of an event are.
#pragma once

#include <list>
#include <string>
#include <string_view>

#include "tools/listener.hpp"

namespace viewbridge::tools {

/// A letter for each: a number, a bool, a string, a space's handle, words with blanks between them,
/// or a pointer to device information. Tuning has none.
constexpr std::string_view signature_of(Slot slot) {
  if (has(begins, slot)) return "sn";
  if (has(ends | section_uses, slot)) return "n";
  switch (slot) {
    case Slot::init:
      return "nnnd";
    case Slot::parse_args:
      return "nw";
    case Slot::print_help:
    case Slot::push_region:
    case Slot::create_profile_section:
    case Slot::profile_event:
      return "s";
    case Slot::allocate_data:
    case Slot::deallocate_data:
      return "hsnn";
    case Slot::begin_deep_copy:
      return "hsnhsnn";
    case Slot::dual_view_sync:
    case Slot::dual_view_modify:
      return "snb";
    case Slot::declare_metadata:
      return "ss";
    default:
      return "";
  }
}

/// An event that outlasts its callback.
struct KeptEvent {
  explicit KeptEvent(const Event& original) : event(original) {
    const std::string_view signature = signature_of(event.slot());
    for (std::size_t position = 0; position < signature.size(); ++position) {
      if (std::string_view("shw").find(signature[position]) == std::string_view::npos) continue;
      event.point(position, texts.emplace_back(event.text(position)).c_str());
    }
  }
  KeptEvent(KeptEvent&&) = default;

  Event event;
  std::list<std::string> texts;
};

}  // namespace viewbridge::tools
