"""The Python side of whole_step.cpp: three networks, through viewbridge and by hand."""

import copy
import itertools
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor

import viewbridge as vb

HIDDEN_WIDTHS = {
    "pointwise": (64, 64),
    "column": (128, 128, 128, 128),
    "climsim": (768, 640, 512, 640, 640, 128),
}


class Network(torch.nn.Module):
    """Three fields in and two out, with the scaling that an emulator has around its layers."""

    def __init__(self, widths: tuple[int, ...], outputs: tuple[int, int]) -> None:
        super().__init__()
        layers: list[torch.nn.Module] = []
        for before, after in itertools.pairwise(widths):
            layers += [torch.nn.Linear(before, after), torch.nn.ReLU()]
        self.layers = torch.nn.Sequential(*layers, torch.nn.Linear(widths[-1], sum(outputs)))
        self.first = outputs[0]

    def forward(self, a: Tensor, b: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        y = self.layers(torch.cat([(a - 0.5) / 2, b * 3, c], 1))
        return y[:, : self.first] * 0.1, y[:, self.first :].clamp(min=-1)


def export(network: torch.nn.Module, shapes: list[tuple[int, ...]], path: Path) -> None:
    """`shapes` are those of a row of each input."""
    names = [f"x{which}" for which in range(len(shapes))]
    examples = tuple(torch.zeros(2, *shape) for shape in shapes)
    free_rows = {name: {0: "rows"} for name in names}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        on_host = copy.deepcopy(network).cpu()
        torch.onnx.export(
            on_host, examples, path, dynamo=False, input_names=names, dynamic_axes=free_rows
        )


class Step:
    """The ways to run one network on the host's fields."""

    def __init__(self, name: str, stream: int, *fields: vb.View) -> None:
        torch.manual_seed(0)
        a, b, c, p, q = (field.shape[1] for field in fields)
        self.network = network = Network((a + b + c, *HIDDEN_WIDTHS[name]), (p, q)).cuda()
        network.requires_grad_(False)
        self.tensors = [field.to_torch() for field in fields]
        self.stream = torch.cuda.get_stream_from_external(stream)

        def step(a: Tensor, b: Tensor, c: Tensor, p: Tensor, q: Tensor) -> object:
            return network(a, b, c)

        def in_place(a: Tensor, b: Tensor, c: Tensor, p: Tensor, q: Tensor) -> None:
            p[...], q[...] = network(a, b, c)

        self.staged = vb.takes("torch", dtype="float32")(step)
        self.staged_in_place = vb.takes("torch", dtype="float32")(in_place)
        self.graphed = vb.takes("torch", dtype="float32", graph=True)(step)

        self.by_hand()
        self.graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.graph):
            self.by_hand()

    def by_hand(self) -> None:
        a, b, c, p, q = self.tensors
        x, y = self.network(a.float(), b.float(), c.float())
        p.copy_(x)
        q.copy_(y)

    def exported_file(self) -> str:
        self.folder = tempfile.TemporaryDirectory()
        path = Path(self.folder.name, "step.onnx")
        export(self.network, [tuple(x.shape[1:]) for x in self.tensors[:3]], path)
        return str(path)

    def weight_count(self) -> int:
        return sum(weights.numel() for weights in self.network.parameters())

    def repeat(self, way: str, count: int, hosts_kernel: Callable[[], None]) -> None:
        """The peers run in Python's own loop, so they pay for no call from C++."""
        step = self.graph.replay if way == "graph" else self.by_hand
        with torch.cuda.stream(self.stream), torch.no_grad():
            for _ in range(count):
                hosts_kernel()
                step()
