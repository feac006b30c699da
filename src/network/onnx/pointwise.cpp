// Arithmetic, comparisons, casts and activations.
#include "network/onnx/call.hpp"

namespace viewbridge::network::onnx {
namespace {

using F = Function;

template <Function function>
Results unary(const Call& call) {
  return apply(function, call[0]);
}

template <Function function>
Results binary(const Call& call) {
  return apply(function, call[0], call[1]);
}

template <Function function>
Results variadic(const Call& call) {
  Value result;
  for (const Value next : call.all()) result = result ? apply(function, result, next) : next;
  return result;
}

Value as_boolean(Value ones_and_zeros) { return convert(ones_and_zeros, Type::float32); }

template <Function function, int first>
Results comparison(const Call& call) {
  return as_boolean(apply(function, call[first], call[1 - first]));
}

Value is_positive(Value x) { return apply(F::less, number(x, 0), x); }
Value is_negative(Value x) { return apply(F::less, x, 0); }
Value left_abs(Value x) { return with_kink(Kink::left, apply(F::abs, x)); }
Value left_expm1(Value x) { return with_kink(Kink::left, apply(F::expm1, x)); }
Value at_least(Value x, double limit) { return clamp(F::maximum, x, number(x, limit)); }
Value at_most(Value x, double limit) { return clamp(F::minimum, x, number(x, limit)); }

/// At 0 both terms take the side of the negative numbers, so that their kinks cancel.
Value softplus(Value x) { return rectify(x) + apply(F::log1p, apply(F::exp, -left_abs(x))); }
Value elu(Value x, double alpha) { return select(is_positive(x), x, left_expm1(x) * alpha); }
Value hard_sigmoid(Value x, double slope, double offset) {
  return at_most(at_least(x * slope + offset, 0), 1);
}

Value cast(Value x, Element to) {
  if (to == Element::boolean) return as_boolean(1 - apply(F::equal, x, 0));
  const Value converted = convert(x, type_of(to));
  return to == Element::int32 ? apply(F::wrap_to_int32, converted) : converted;
}

Results power(const Call& call) {
  const Value base = call[0];
  const Value exponent = call[1];
  if (exponent.is_constant() && count_of(exponent.shape()) == 1 && exponent.rank() <= base.rank()) {
    const double value = known_reals(exponent)[0];
    if (value == 1) return base;
    if (value == 2) return base * base;
    if (value == 3) return base * base * base;
    if (value == -1 && base.type() != Type::int64) return 1 / base;
    if (value == 0.5 && base.type() != Type::int64) {
      // pow gives no negative zero, and has a root of minus infinity.
      const Value root = apply(F::sqrt, base) + 0.0;
      return select(apply(F::equal, base, -math::infinity), number(base, math::infinity), root);
    }
  }
  const Type type = base.type() == exponent.type() ? base.type() : Type::float64;
  return convert(apply(F::pow, convert(base, type), convert(exponent, type)), base.type());
}

Results modulo(const Call& call) {
  const Value divisor = call[1];
  const Value rest = apply(F::remainder, call[0], divisor);
  if (call.flag("fmod")) return rest;
  const Value has_its_sign = apply(F::equal, is_negative(rest), is_negative(divisor));
  // A zero with the sign of the divisor, and the slope of `rest`.
  const Value zero = select(is_negative(divisor), -left_abs(rest), left_abs(-rest));
  return select(apply(F::equal, rest, 0), zero, select(has_its_sign, rest, rest + divisor));
}

Results clip(const Call& call) {
  Value x = call[0];
  if (call.find("min") != nullptr) x = at_least(x, call.real("min", 0));
  if (call.find("max") != nullptr) x = at_most(x, call.real("max", 0));
  if (call.optional(1)) x = clamp(F::maximum, x, call[1]);
  return call.optional(2) ? clamp(F::minimum, x, call[2]) : x;
}

Results gelu(const Call& call) {
  const Value x = call[0];
  const Value curve = call.text("approximate", "none") == "tanh"
                          ? apply(F::tanh, (x + x * x * x * 0.044715) * 0.7978845608028654)
                          : apply(F::erf, x * 0.7071067811865476);
  return (curve + 1) * (x * 0.5);
}

Results is_infinite(const Call& call) {
  const auto equals = [&](const char* attribute, double value) {
    return apply(F::equal, call[0], call.flag(attribute, true) ? value : math::not_a_number);
  };
  const Value positive = equals("detect_positive", math::infinity);
  return as_boolean(positive + equals("detect_negative", -math::infinity));
}

Results sign(const Call& call) {
  const Value x = call[0];
  const Value not_positive = select(is_negative(x), number(x, -1), x * x);
  return with_kink(Kink::flat, select(is_positive(x), number(x, 1), not_positive));
}

Results dropout(const Call& call) {
  const bool trains = call.optional(2) && known_integer(call[2]) != 0;
  if (trains && (!call.optional(1) || known_reals(call[1]) != std::vector<double>{0})) {
    throw Unsupported(
        "expected a model for inference, got dropout in training mode, which is random. Call "
        "eval() before you export.");
  }
  if (call.operation.outputs.size() < 2) return call[0];
  return {call[0], broadcast_to(as_boolean(number(call[0], 1)), call[0].shape())};
}

}  // namespace

Operators pointwise_operators() {
  using C = const Call&;
  return {
      {"Abs", "", unary<F::abs>},
      {"Add", "", [](C c) -> Results { return c[0] + c[1]; }},
      {"And", "", binary<F::multiply>},
      {"Cast", "to=1|6|7|9|11 saturate round_mode",
       [](C c) -> Results { return cast(c[0], Element{c.integer("to")}); }},
      {"CastLike", "saturate round_mode", [](C c) -> Results { return cast(c[0], c.element(1)); }},
      {"Ceil", "", [](C c) -> Results { return -apply(F::floor, -c[0]); }},
      {"Celu", "alpha",
       [](C c) -> Results {
         const double alpha = c.real("alpha", 1);
         const Value power = c[0] / alpha;
         const Value curve = (alpha > 0 ? left_expm1(power) : apply(F::expm1, power)) * alpha;
         return select(is_positive(c[0]), c[0], curve);
       }},
      {"Clip", "min max", clip},
      {"Cos", "", unary<F::cos>},
      {"Div", "", binary<F::divide>},
      {"Dropout", "ratio seed", dropout},
      {"Elu", "alpha", [](C c) -> Results { return elu(c[0], c.real("alpha", 1)); }},
      {"Equal", "", comparison<F::equal, 0>},
      {"Erf", "", unary<F::erf>},
      {"Exp", "", unary<F::exp>},
      {"Expm1", "", unary<F::expm1>},
      {"Floor", "", unary<F::floor>},
      {"Gelu", "approximate=none|tanh", gelu},
      {"Greater", "", comparison<F::less, 1>},
      {"GreaterOrEqual", "", comparison<F::less_or_equal, 1>},
      {"HardSigmoid", "alpha beta",
       [](C c) -> Results {
         return hard_sigmoid(c[0], c.real("alpha", 0.2F), c.real("beta", 0.5F));
       }},
      {"HardSwish", "", [](C c) -> Results { return c[0] * hard_sigmoid(c[0], 1 / 6., 0.5); }},
      {"Identity", "", [](C c) -> Results { return c[0]; }},
      {"IsInf", "detect_negative detect_positive", is_infinite},
      {"IsNaN", "", [](C c) -> Results { return as_boolean(1 - apply(F::equal, c[0], c[0])); }},
      {"LeakyRelu", "alpha",
       [](C c) -> Results {
         return select(is_positive(c[0]), c[0], c[0] * c.real("alpha", 0.01F));
       }},
      {"Less", "", comparison<F::less, 0>},
      {"LessOrEqual", "", comparison<F::less_or_equal, 0>},
      {"Log", "", unary<F::log>},
      {"Log1p", "", unary<F::log1p>},
      {"Max", "", variadic<F::maximum>},
      {"Mean", "",
       [](C c) -> Results {
         return variadic<F::add>(c)[0] / static_cast<double>(c.inputs.size());
       }},
      {"Min", "", variadic<F::minimum>},
      {"Mish", "", [](C c) -> Results { return c[0] * apply(F::tanh, softplus(c[0])); }},
      {"Mod", "fmod", modulo},
      {"Mul", "", binary<F::multiply>},
      {"Neg", "", unary<F::negate>},
      {"Not", "", [](C c) -> Results { return 1 - c[0]; }},
      {"Or", "", binary<F::maximum>},
      {"PRelu", "", [](C c) -> Results { return select(is_positive(c[0]), c[0], c[0] * c[1]); }},
      {"Pow", "", power},
      {"Reciprocal", "", [](C c) -> Results { return 1 / c[0]; }},
      {"Relu", "", [](C c) -> Results { return rectify(c[0]); }},
      {"Round", "", unary<F::round>},
      {"Selu", "alpha gamma",
       [](C c) -> Results {
         return elu(c[0], c.real("alpha", 1.67326319F)) * c.real("gamma", 1.05070102F);
       }},
      {"Sigmoid", "", unary<F::sigmoid>},
      {"Sign", "", sign},
      {"Sin", "", unary<F::sin>},
      {"Softplus", "", [](C c) -> Results { return softplus(c[0]); }},
      {"Softsign", "", [](C c) -> Results { return c[0] / (apply(F::abs, c[0]) + 1); }},
      {"Sqrt", "", unary<F::sqrt>},
      {"Sub", "", binary<F::subtract>},
      {"Sum", "", variadic<F::add>},
      {"Swish", "alpha",
       [](C c) -> Results { return c[0] * apply(F::sigmoid, c[0] * c.real("alpha", 1)); }},
      {"Tanh", "", unary<F::tanh>},
      {"ThresholdedRelu", "alpha",
       [](C c) -> Results {
         const Value passes = apply(F::less, number(c[0], c.real("alpha", 1)), c[0]);
         return select(passes, c[0], number(c[0], 0));
       }},
      {"Where", "", [](C c) -> Results { return select(c[0], c[1], c[2]); }},
      {"Xor", "", [](C c) -> Results { return 1 - apply(F::equal, c[0], c[1]); }},
  };
}

}  // namespace viewbridge::network::onnx
