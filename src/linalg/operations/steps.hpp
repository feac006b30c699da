// What several operations do. Unlike the engine's routines, these take empty and transposed stacks.
#pragma once

#include "linalg/call.hpp"
#include "linalg/run_program.hpp"

namespace viewbridge::linalg {

inline void set_identity(Call& call, const Matrices& a) { run(call.engine, a, SetDiagonal{a, 1}); }

/// No form may be `adjoint` for a complex stack that is transposed.
inline void multiply(Call& call, Matrices a, Form a_form, Matrices b, Form b_form,
                     const Matrices& product) {
  if (a.is_empty() || b.is_empty()) {
    run(call.engine, product, SetDiagonal{product, 0});
    return;
  }
  for (const auto& [factor, form] : {std::pair(&a, &a_form), std::pair(&b, &b_form)}) {
    if (!factor->is_transposed()) continue;
    *factor = factor->transposed();
    *form = *form == Form::plain ? Form::transposed : Form::plain;
  }
  call.engine.multiply(a, a_form, b, b_form, product);
}

/// The other triangle is left as it was.
inline void factor_cholesky(Call& call, const Matrices& a, bool is_lower, Failure failure) {
  if (a.is_empty()) return;
  int* status = call.status(failure);
  call.engine.factor_cholesky(a, is_lower, status);
  // Not every vendor notices a NaN.
  run(call.engine, a.diagonal(), Require{a.diagonal(), status, Require::positive});
}

/// Makes a stack safe to iterate on, and can undo its scaling on the results.
class Conditioning {
 public:
  Conditioning(Call& call, const Matrices& a, bool scales)
      : status(call.status(Failure::not_finite)),
        engine_(call.engine),
        exponents_(scales ? call.zeros() : nullptr) {
    run(engine_, a, Screen{a, status, exponents_});
    divide(a);
  }
  /// LAPACK scales for itself.
  Conditioning(Call& call, const Matrices& a) : Conditioning(call, a, call.engine.is_gpu) {}

  void multiply(const Matrices& a) const { rescale(a, 1); }
  void divide(const Matrices& a) const { rescale(a, -1); }

  int* const status;

 private:
  void rescale(const Matrices& a, int sign) const {
    if (exponents_ != nullptr) run(engine_, a, Rescale{a, exponents_, sign});
  }

  Engine& engine_;
  int* exponents_;
};

}  // namespace viewbridge::linalg
