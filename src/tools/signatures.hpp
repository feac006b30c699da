// What the words of an event are.
#pragma once

#include <string_view>

#include "tools/slots.hpp"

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

}  // namespace viewbridge::tools
