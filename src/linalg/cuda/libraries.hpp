// cuBLAS and cuSOLVER, which are looked up at run time.
#pragma once

#include <array>
#include <string>

#include "array/blocking.hpp"
#include "linalg/matrices.hpp"

namespace viewbridge::cuda {

enum class Library : std::uint8_t { cublas, cusolver };

/// Null if this version lacks it. Refuses, with the remedy, if the library is missing.
void* find_function(Library library, const std::string& name);

/// The arguments' own types are its signature, so each must be exactly what the function takes.
class Function {
 public:
  Function(Library library, std::string name) : library_(library), name_(std::move(name)) {}

  bool exists() {
    if (address_ == nullptr) address_ = find_function(library_, name_);
    return address_ != nullptr;
  }

  /// Many of these wait for the GPU, so other threads run meanwhile.
  template <class... Arguments>
  int status_of(Arguments... arguments) {
    if (!exists()) refuse();
    int status = 0;
    core::run_unlocked(
        [&] { status = reinterpret_cast<int (*)(Arguments...)>(address_)(arguments...); });
    return status;
  }

  template <class... Arguments>
  void operator()(Arguments... arguments) {
    if (const int status = status_of(arguments...); status != 0) fail(status);
  }

 private:
  [[noreturn]] void refuse() const;
  [[noreturn]] void fail(int status) const;

  Library library_;
  std::string name_;
  void* address_ = nullptr;
};

/// A function in its four types, such as cublasSgemm_v2. The complex ones may have another name.
class Functions {
 public:
  Functions(Library library, const std::string& name, const std::string& complex_name = "")
      : functions_{typed(library, 'S', name), typed(library, 'D', name),
                   typed(library, 'C', complex_name.empty() ? name : complex_name),
                   typed(library, 'Z', complex_name.empty() ? name : complex_name)} {}

  Function& operator[](linalg::Type type) { return functions_.at(static_cast<std::size_t>(type)); }

 private:
  static Function typed(Library library, char letter, const std::string& name) {
    return {library,
            std::string(library == Library::cublas ? "cublas" : "cusolverDn") + letter + name};
  }

  std::array<Function, 4> functions_;
};

// The libraries' enumerations.
inline int code_of(linalg::Type type) {
  return std::array{0, 1, 4, 5}.at(static_cast<std::size_t>(type));
}
inline int code_of(linalg::Form form) {
  return form == linalg::Form::plain ? 0 : form == linalg::Form::transposed ? 1 : 2;
}
inline int triangle_code(bool is_lower) { return is_lower ? 0 : 1; }

/// For the calls that count in 32 bits. Every extent fits, and batches are split.
inline int narrow(linalg::Index count) { return static_cast<int>(count); }

}  // namespace viewbridge::cuda
