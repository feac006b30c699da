#include "network/header/class_name.hpp"

#include <algorithm>
#include <string_view>

#include "network/onnx/model.hpp"

namespace viewbridge::network::header {
namespace {

// Each name has a space on both sides.
constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t"
    " char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr"
    " constinit continue decltype default delete do double dynamic_cast else enum explicit export"
    " extern false float for friend goto if inline int long mutable namespace new noexcept not"
    " not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires"
    " return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename union unsigned using virtual void"
    " volatile wchar_t while xor xor_eq ";

// No list has all of a C library's names. These are the ones that a network is likely to be given.
constexpr std::string_view global_names =
    " main std Kokkos Kokkos_Core viewbridge vb_model assert errno stdin stdout stderr size_t EOF"
    " FILE INFINITY NAN NULL abs acos asin atan cbrt ceil clock cos cosh div erf erfc exp floor"
    " free gamma index j0 j1 log log10 pow rand random remainder round select signal sin sinh sqrt"
    " system tan tanh time y0 y1 ";

/// Why a class cannot have that name, or null.
const char* find_fault(const std::string& name) {
  const auto is_among = [&](std::string_view names) {
    return names.find(" " + name + " ") != std::string_view::npos;
  };
  if (name.empty() || name[0] <= '9' || !std::all_of(name.begin(), name.end(), is_in_identifier)) {
    return "Use letters, digits and underscores, with no digit first.";
  }
  if (is_among(keywords)) return "That is a keyword, so choose another.";
  if (is_among(global_names)) return "C++ or a library has that name already, so choose another.";
  if (name[0] == '_' && (name[1] == '_' || (name[1] >= 'A' && name[1] <= 'Z'))) {
    return "C++ reserves such names, so leave out the underscores in front.";
  }
  return nullptr;
}

}  // namespace

bool is_in_identifier(char letter) {
  return letter == '_' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z');
}

void require_class_name(const std::string& name) {
  if (const char* const fault = find_fault(name)) {
    refuse("expected a name for a C++ class, such as Emulator, got " + onnx::in_quotes(name) +
           ". " + fault);
  }
}

}  // namespace viewbridge::network::header
