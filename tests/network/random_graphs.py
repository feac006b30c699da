"""Seeded random graphs. Their weights and their structure are the same on every machine."""

import math
import random

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from onnx_files import numbers

ROWS = -1
UNARY = "Relu Tanh Sigmoid Softplus Softsign Elu Gelu Mish LeakyRelu HardSwish Sin Cos Abs Neg"


class RandomGraph:
    """Each value is a name and a shape, in which `ROWS` marks the row axis."""

    def __init__(self, seed, dtype):
        self.random, self.dtype = random.Random(seed), dtype
        self.nodes, self.weights = [], []
        self.shape = [self.between(1, 9) for _ in range(self.between(1, 3))]
        self.shape.insert(self.choose([0, 0, 1]), ROWS)
        values = [("x", self.shape)]
        steps = [getattr(self, name) for name in dir(self) if name.startswith("add_")]
        while len(values) < 10:
            name, shape = self.choose(values[-2:])
            result = self.choose(steps)(name, list(shape))
            if result and -math.prod(result[1]) <= 600:
                values.append(result)
        kind = TensorProto.FLOAT if dtype == "float32" else TensorProto.DOUBLE
        declared = ["N" if extent == ROWS else extent for extent in self.shape]
        outputs = [helper.make_tensor_value_info(name, kind, None) for name, _ in values[-3:]]
        self.row_axes = [shape.index(ROWS) for _, shape in values[-3:]]
        inputs = [helper.make_tensor_value_info("x", kind, declared)]
        graph = helper.make_graph(self.nodes, "random", inputs, outputs, self.weights)
        self.model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 20)])

    def input(self, rows):
        return numbers(*(rows if n == ROWS else n for n in self.shape), dtype=self.dtype)

    def between(self, low, high):
        return low + int(self.random.random() * (high - low + 1))  # only random() is stable

    def choose(self, options):
        return options[self.between(0, len(options) - 1)]

    def axis(self, shape):
        return self.choose([axis for axis, extent in enumerate(shape) if extent != ROWS])

    def constant(self, values):
        self.weights.append(numpy_helper.from_array(np.asarray(values), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def reals(self, *shape):
        return self.constant(numbers(*shape, dtype=self.dtype, seed=len(self.weights) + 1) / 2)

    def node(self, operator, *inputs, **attributes):
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def add_activation(self, x, shape):
        return self.node(self.choose(UNARY.split()), x), shape

    def add_arithmetic(self, x, shape):
        other = self.reals(*(self.choose([1, max(extent, 1)]) for extent in shape))
        other = self.choose([other, self.node("Tanh", x)])
        return self.node(self.choose(["Add", "Sub", "Mul", "Max", "Min"]), other, x), shape

    def add_power(self, x, shape):
        base = self.node("Exp", self.node("Tanh", x))
        return self.node("Log", self.node("Sqrt", self.node("Pow", base, self.reals()))), shape

    def add_choice(self, x, shape):
        return self.node("Where", self.node("Less", x, self.reals()), self.reals(1), x), shape

    def add_layer(self, x, shape):
        width = self.between(1, 30)
        if shape[-1] == ROWS:
            product = self.node("MatMul", self.reals(width, shape[-2]), x)
            return product, [*shape[:-2], width, ROWS]
        sums = self.node(
            "Add", self.node("MatMul", x, self.reals(shape[-1], width)), self.reals(width)
        )
        return self.choose([sums, self.node("Relu", sums)]), [*shape[:-1], width]

    def add_attention(self, x, shape):
        if ROWS in shape[-2:]:
            return None
        scores = self.node("Einsum", x, x, equation="...id,...jd->...ij")
        return self.node("MatMul", self.node("Softmax", scores), x), shape

    def add_convolution(self, x, shape):
        if shape[0] != ROWS or len(shape) < 3:
            return None
        group, stride = self.choose([1, shape[1]]), self.between(1, 2)
        channels, rank = group * self.between(1, 4), len(shape) - 2
        weights = self.reals(channels, shape[1] // group, *[3] * rank), self.reals(channels)
        y = self.node(
            "Conv", x, *weights, group=group, pads=[1] * 2 * rank, strides=[stride] * rank
        )
        return y, [ROWS, channels, *((extent - 1) // stride + 1 for extent in shape[2:])]

    def add_recurrence(self, x, shape):
        if shape[1] != ROWS or len(shape) != 3:
            return None
        (operator, gates), hidden = self.choose([("GRU", 3), ("LSTM", 4)]), self.between(1, 9)
        weights = self.reals(1, gates * hidden, shape[2]), self.reals(1, gates * hidden, hidden)
        y = self.node(operator, x, *weights, self.reals(1, 2 * gates * hidden), hidden_size=hidden)
        return y, [shape[0], 1, ROWS, hidden]

    def add_transpose(self, x, shape):
        order = sorted(range(len(shape)), key=lambda _: self.random.random())
        return self.node("Transpose", x, perm=order), [shape[axis] for axis in order]

    def add_reshape(self, x, shape):
        def regroup(extents):
            count = math.prod(extents)
            first = self.choose([n for n in range(1, count + 1) if count % n == 0])
            return self.choose([[count], [first, count // first]]) if extents else []

        axis = shape.index(ROWS)
        shape = [*regroup(shape[:axis]), ROWS, *regroup(shape[axis + 1 :])]
        flat = self.node("Neg", self.node("Reshape", x, self.constant([-1])))
        return self.node("Reshape", self.choose([x, flat]), self.constant(shape)), shape

    def add_gather(self, x, shape):
        axis = self.axis(shape)
        indices = [self.between(-shape[axis], shape[axis] - 1) for _ in range(self.between(1, 8))]
        shape[axis] = len(indices)
        return self.node("Gather", x, self.constant(indices), axis=axis), shape

    def add_slice(self, x, shape):
        axis = self.axis(shape)
        start, step = self.between(0, shape[axis] - 1), self.choose([1, 2, -1])
        shape[axis] = len(range(shape[axis])[start::step])
        bounds = (self.constant([n]) for n in (start, 1000 * step, axis, step))
        return self.node("Slice", x, *bounds), shape

    def add_concatenation(self, x, shape):
        axis = self.axis(shape)
        shape[axis] *= 2
        return self.node("Concat", x, self.node("Cos", x), axis=axis), shape

    def add_padding(self, x, shape):
        axis, pads = self.axis(shape), [self.between(0, 2), self.between(0, 2)]
        shape[axis] += sum(pads)
        inputs = self.constant(pads), self.reals(), self.constant([axis])
        return self.node("Pad", x, *inputs, mode=self.choose(["constant", "edge", "wrap"])), shape

    def add_reduction(self, x, shape):
        axis = self.axis(shape)
        operator = self.choose(["ReduceSum", "ReduceMean", "ReduceMax", "ReduceL2"])
        return self.node("Sub", x, self.node(operator, x, self.constant([axis]))), shape

    def add_scan(self, x, shape):
        axis = self.constant(self.axis(shape))
        return self.node("CumSum", x, axis, reverse=self.between(0, 1)), shape
