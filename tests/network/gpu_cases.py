"""Models, inputs and tiles, for the emulated kernels and for those on a GPU."""

from functools import partial

import numpy as np

from gpu_kernels import Tile
from onnx_files import dense, numbers, parse, save
from random_graphs import RandomGraph
from test_same_bits import with_hard_values

# Seven, so that each meets every precision and layout of `random_case`.
TILES = [
    Tile(4, 64, 2048),
    Tile(16, 128),
    Tile(1, 64, 1024),
    Tile(8, 64, 1024, is_split=True),
    Tile(12, 96, 1024, shared_bytes=8000),
    Tile(32, 64, 4096),
    Tile(),
]


def spread(array):
    """Doubles, with gaps and backwards."""
    wide = np.repeat(array.astype("d"), 2, -1)[..., ::-2]
    wide[...] = array
    return wide


LAYOUTS = [np.copy, partial(np.array, order="F"), spread, partial(np.array, dtype="d", order="F")]


def random_case(folder, seed, rows):
    """The graphs of the CPU's tests."""
    graph = RandomGraph(seed, "float64" if seed % 3 == 0 else "float32")
    layout = LAYOUTS[seed % len(LAYOUTS)]
    return save(folder, graph.model), (layout(with_hard_values(graph.input(rows))),), layout


def special_values(dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, limits.tiny / 3, limits.tiny, 1e-9, 0.5, 1, 1.5, 2.5]
    sizes += [3, 88.5, 104, 720, 1e10, 1e30, limits.max, np.inf, np.nan]
    return np.array([sign * size for size in sizes for sign in (1.0, -1.0)], dtype)


def functions(dtype):
    """Each function, on every pair of special values."""
    of_one = "Sqrt Exp Log Tanh Sigmoid Erf Sin Cos Floor Round Neg Abs Relu Softplus Elu Sign"
    calls = [f"{name}(a)" for name in of_one.split()]
    calls += [f"{name}(a, b)" for name in ("Add", "Sub", "Mul", "Div", "Pow", "Max", "Min")]
    calls += ["Mod<fmod = 1>(a, b)", "Where(less, a, b)", "Max(zero, a)", "Min(a, zero)"]
    calls += ["Add(a, zero)", "Sub(zero, a)", "Mul(a, zero)", "Add(product, a)"]
    calls += ["Div(a, four)", "Div(a, tiny)", "Div(a, three)"]
    kind = {"float32": "float", "float64": "double"}[dtype]
    lines = "\n".join(f"y{number} = {call}" for number, call in enumerate(calls))
    names = ", ".join(f"y{number}" for number in range(len(calls)))
    text = f"""({kind}[N, 1] a, {kind}[N, 1] b)
        => ({kind}[N, ?] y, bool[N, 1] less, int64[N, 1] n) {{
        less = Less(a, b)
        product = Mul(a, b)
        n = Cast<to = 7>(a)
        {lines}
        y = Concat<axis = 1>({names})
    }}"""
    a, b = np.meshgrid(special_values(dtype), special_values(dtype))
    constants = {"zero": 0, "three": 3, "four": 4, "tiny": np.finfo(dtype).tiny}
    model = parse(text, **{name: np.array(value, dtype) for name, value in constants.items()})
    return model, (a.reshape(-1, 1), b.reshape(-1, 1))


def integers():
    text = """(int32[N, 5] i, int64[N, 5] j, bool[N, 5] flag, float[N, 7] table, float dt)
        => (int32[N, 5] k, float[N, 5] found, int64[N, 1] where, float[N, 5] fixed) {
        wide = Cast<to = 7>(i)
        ratio = Div(j, wide)
        chosen = Where(flag, ratio, wide)
        sums = CumSum(chosen, one)
        k = Cast<to = 6>(sums)
        picked = GatherElements<axis = 1>(table, wide)
        found = Mul(picked, dt)
        where = ArgMax<axis = 1>(table)
        fixed = Gather(profile, wide)
    }"""
    i, j = (numbers(19, 5) * 7).astype("i4"), (numbers(19, 5, seed=1) * 1e6).astype("i8")
    inputs = i, j, numbers(19, 5, seed=2) > 0, numbers(19, 7), 0.1
    return parse(text, one=1, profile=numbers(7)), inputs


def recurrent(steps=9):
    text = f"""(float[{steps}, N, 3] x) => (float[{steps}, 2, N, 2] y) {{
        states = LSTM<hidden_size = 10, direction = "bidirectional">(x, w, r)
        y = MatMul(states, head)
    }}"""
    weights = {"w": numbers(2, 40, 3), "r": numbers(2, 40, 10), "head": numbers(10, 2)}
    return parse(text, **weights), (numbers(steps, 19, 3),)


def groups():
    text = """(float[N, 6, 5, 4] x) => (float[N, 34, 5, 4] y) {
        each = Conv<group = 6, pads = [1, 1, 1, 1]>(x, small)
        y = Conv<group = 2, pads = [1, 0, 1, 0]>(each, large, bias)
    }"""
    weights = {"small": numbers(6, 1, 3, 3), "large": numbers(34, 3, 3, 1), "bias": numbers(34)}
    return parse(text, **weights), (numbers(11, 6, 5, 4),)


def whole():
    text = """(float[N, 30] x, float[30] profile) => (float[N, 50] y, float total) {
        mean = ReduceMean(x, zero)
        scaled = Mul(mean, profile)
        centred = Sub(x, scaled)
        y = MatMul(centred, w)
        total = ReduceSum<keepdims = 0>(y)
    }"""
    return parse(text, zero=[0], w=numbers(30, 50)), (numbers(45, 30), numbers(30))


def denormal_sums():
    """And sums that stay at -0."""
    x = numbers(23, 9) * np.float32(1e-38)
    x[:3] = -0.0
    text = "(float[N, 9] x) => (float[N, 20] y) { y = Gemm(x, w, b) }"
    return parse(text, w=np.abs(numbers(9, 20)), b=np.full(20, -0.0, "f")), (x,)


def passing_through():
    text = """(float[N, 3] x, float[N, 0] empty, float[N, 2] unused)
        => (float[N, 3] y, float[N, 3] joined, float[N, 0] nothing) {
        y = Identity(x)
        joined = Concat<axis = 1>(empty, x)
        nothing = Relu(empty)
    }"""
    return parse(text), (numbers(9, 3), numbers(9, 0), numbers(9, 2))


HARD_CASES = {
    "integers": integers,
    "functions in float32": partial(functions, "float32"),
    "denormal sums": denormal_sums,
    "whole": whole,
    "recurrent": recurrent,
    "functions in float64": partial(functions, "float64"),
    "groups": groups,
    "passing through": passing_through,
    "wide doubles": lambda: (dense([5, 700, 3], dtype="float64"), (numbers(19, 5, dtype="d"),)),
}

NEGATE = "({0}[N, 1] x) => ({0}[N, 1] y) {{ y = Neg(x) }}"
LOOK_UP = """(int64[N, 1] x) => (int64[N, 1] y) {
    table = Constant<value_ints = [4, 5]>()
    y = Gather(table, x)
}"""
# A model, an input that suits it, a value that does not, the output's type, and the message.
FAULTS = [
    (NEGATE.format("float"), [[1.0], [np.inf]], 1e300, "d", "fit the model's float32"),
    (NEGATE.format("double"), [[1.0], [np.inf]], 1e300, "f", "Pass float64"),
    (NEGATE.format("int64"), [[1], [2]], 2**40, "i4", "Pass int64"),
    (LOOK_UP, [[1], [-2]], 2, "i8", "indices within"),
]
