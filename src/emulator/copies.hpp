// The copies and marks that a shadow and a guard make of a call's arrays.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "call/arguments.hpp"
#include "device/memory/buffer.hpp"
#include "emulator/scan/team.hpp"

namespace viewbridge::emulator {

/// A copy in the same memory space, with the axes in the same order.
core::Buffer saved_copy(const vb_array& array, const Team& team);
void restore(const vb_array& array, const vb_array& saved, const Team& team);

/// Takes all information out of an array, in a way that shows which elements are then written.
void mark_unwritten(const vb_array& array, const Team& team = {});

inline constexpr const char* unwritten_remedy =
    ", or used the old values. Write all of an out argument, or pass the array without out.";

/// A row-major copy of those rows on the host.
core::Buffer gathered_rows(const vb_array& array, int axis, const std::vector<std::int64_t>& rows);

/// For each array, whether it is an out argument that shares no element with any other kind.
std::vector<bool> pure_outputs(const call::Arguments& arguments);

/// Points a call's arrays at others for a scope. Those keep the labels and the intents, and an
/// array that was passed twice stays one array.
class Substitution {
 public:
  Substitution(const call::Arguments& arguments,
               const std::function<core::Buffer(std::size_t number)>& make);
  ~Substitution();
  Substitution(const Substitution&) = delete;
  Substitution& operator=(const Substitution&) = delete;

  const std::vector<core::Buffer>& copies() const { return copies_; }

 private:
  vb_array& slot(std::size_t number) const;

  const call::Arguments& arguments_;
  std::vector<vb_array> originals_;
  std::vector<core::Buffer> copies_;
};

}  // namespace viewbridge::emulator
