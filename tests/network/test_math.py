"""Our own elementary functions, against long double or mpmath, over the whole range."""

import hashlib

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from onnx_files import load, numbers, parse, save, with_each_instruction_set

COUNT = 40_000


def exact_erf(x):
    with mpmath.workprec(70):
        values = [mpmath.erf(float(value)) if abs(value) < 10 else None for value in x]
        digits = [str(np.sign(v)) if e is None else str(e) for v, e in zip(x, values, strict=True)]
    return np.copysign(np.array(digits, np.longdouble), x)


EXACT = {
    "Exp": np.exp,
    "Log": np.log,
    "Tanh": np.tanh,
    "Erf": exact_erf,
    "Sin": np.sin,
    "Cos": np.cos,
    "Sqrt": np.sqrt,
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Elu": lambda x: np.where(x > 0, x, np.expm1(x)),
    "Expm1": np.expm1,
    "Log1p": np.log1p,
    "Floor": np.floor,
    "Ceil": np.ceil,
    "Round": np.rint,
}
# Of all those results, and Pow's. See test_the_bits_are_those_of_earlier_releases.
STORED = {"float32": "aa5acca7382605bf", "float64": "be14455c19b1f4ed"}


def special(dtype):
    limits = np.finfo(dtype)
    sizes = [
        0,
        0.5,
        1,
        2,
        2.5,
        3,
        np.inf,
        np.nan,
        limits.max,
        limits.tiny,
        limits.smallest_subnormal,
    ]
    return np.array([*sizes, *np.negative(sizes)], dtype)


def samples(dtype, count=COUNT):
    """Every exponent, the ranges in which the functions bend or overflow, and zeros of the sine."""
    anywhere = np.random.PCG64(1).random_raw(count).view(dtype)[:count]
    ranges = [numbers(count // 4, dtype=dtype, seed=size) * size for size in (1, 6, 110, 760)]
    near_one = 1 + numbers(count // 4, dtype=dtype) / 64
    turns = (np.arange(count // 4) ** 2 * (np.pi / 2)).astype(dtype)
    return np.concatenate([special(dtype), anywhere, *ranges, near_one, turns])


def pow_samples(dtype):
    base = np.abs(samples(dtype))
    with np.errstate(all="ignore"):  # so that the results reach both ends of the range
        size = np.maximum(np.abs(np.frexp(base)[1]), 1) * np.minimum(np.abs(base - 1), 1)
        exponent = numbers(base.size, dtype=dtype) * np.finfo(dtype).maxexp / size.astype(dtype)
    x, y = np.meshgrid(special(dtype), special(dtype))
    return np.concatenate([x.ravel(), base, -base]), np.concatenate(
        [y.ravel(), exponent, np.rint(exponent)]
    )


def evaluate(folder, operator, *inputs):
    kind, names = "float" if inputs[0].itemsize == 4 else "double", "ab"[: len(inputs)]
    declared = ", ".join(f"{kind}[N] {name}" for name in names)
    proto = parse(f"({declared}) => ({kind}[N] y) {{ y = {operator}({', '.join(names)}) }}")
    results = [model(*inputs) for model in with_each_instruction_set(save(folder, proto))]
    assert len({result.tobytes() for result in results}) == 1
    return results[0]


def assert_within_4_ulp(found, exact_function, *inputs):
    with np.errstate(all="ignore"):
        exact = exact_function(*(x.astype(np.longdouble) for x in inputs))
        rounded = exact.astype(found.dtype)
        is_number = np.isfinite(rounded)
        spacing = np.spacing(np.minimum(np.abs(rounded), np.finfo(found.dtype).max / 2))
        errors = (np.abs(found - exact) / spacing)[is_number]
    assert_array_equal(found[~is_number], rounded[~is_number])
    assert_array_equal(np.signbit(found[is_number]), np.signbit(rounded[is_number]))
    print(f"{errors.max():.2f} ulp")
    assert errors.max() <= 4, [x[is_number][errors.argmax()] for x in inputs]


@pytest.mark.parametrize("dtype", STORED)
@pytest.mark.parametrize("operator", EXACT)
def test_a_function_is_within_4_ulp(tmp_path, operator, dtype):
    x = samples(dtype, COUNT // 8 if operator == "Erf" else COUNT)
    assert_within_4_ulp(evaluate(tmp_path, operator, x), EXACT[operator], x)


@pytest.mark.parametrize("dtype", STORED)
def test_pow_is_within_4_ulp(tmp_path, dtype):
    x, y = pow_samples(dtype)
    assert_within_4_ulp(evaluate(tmp_path, "Pow", x, y), np.power, x, y)


@pytest.mark.parametrize("dtype", STORED)
@pytest.mark.parametrize("exponent", [-1, 0.5, 1, 2, 3])
def test_so_is_pow_with_a_common_constant(tmp_path, exponent, dtype):
    kind, x = "float" if dtype == "float32" else "double", samples(dtype)
    text = f"({kind}[N] x) => ({kind}[N] y) {{ y = Pow(x, e) }}"
    found = load(tmp_path, text, e=np.array(exponent, dtype))(x)
    assert_within_4_ulp(found, np.power, x, np.full_like(x, exponent))


@pytest.mark.parametrize("dtype", STORED)
def test_the_functions_have_the_bits_of_earlier_releases(tmp_path, dtype):
    results = [evaluate(tmp_path, operator, samples(dtype)) for operator in EXACT]
    results.append(evaluate(tmp_path, "Pow", *pow_samples(dtype)))
    assert hashlib.sha256(np.concatenate(results)).hexdigest()[:16] == STORED[dtype]
