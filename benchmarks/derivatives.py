"""Tangents and adjoints on one core, beside the forward call and PyTorch.

    python benchmarks/derivatives.py [NAME...]

The networks and the method are those of networks.py. PyTorch's weights need no gradient. Its
tangent is the faster of forward mode and a double backward pass, as its LSTM lacks the first.
The last column is the share of the core's peak at which PyTorch's adjoint does its two passes.
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.autograd import forward_ad

import viewbridge as vb
from networks import NETWORKS, export, microseconds, operations_at_peak, print_row
from viewbridge import _core

ROWS = 96, 1536


def forward_mode(network, x, dx):
    with torch.no_grad(), forward_ad.dual_level():
        return forward_ad.unpack_dual(network(forward_ad.make_dual(x, dx))).tangent


def double_backward(network, x, dx):
    return torch.autograd.functional.jvp(network, x, dx)[1]


def reverse_mode(network, x, dy):
    x = x.detach().requires_grad_()
    return torch.autograd.grad(network(x), x, dy)[0]


def compare(name, folder, peak):
    make, shape, _ = NETWORKS[name]
    network = make().eval().requires_grad_(False)
    path = export(network, shape, folder / f"{name}.onnx")
    model, operations = vb.Model(path), _core.inspect_network(bytes(path))[3]
    tangent_modes = [double_backward] + ([] if name == "lstm" else [forward_mode])
    for rows in ROWS:
        random = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
        x = random((rows, *shape))
        y = model(x)
        cells = []
        for derived, seed, modes in [
            (model.tangent(), random(x.shape), tangent_modes),
            (model.adjoint(), random(y.shape), [reverse_mode]),
        ]:
            result = derived(x, seed)
            tensors = torch.from_numpy(x), torch.from_numpy(seed)
            peers = {mode: partial(mode, network, *tensors) for mode in modes}
            # Rounding puts a few rows on the other side of a kink.
            assert np.isclose(result, peers[modes[0]](), atol=1e-4).mean() > 0.99
            ours = {
                "forward": partial(model, x, out=y),
                "ours": partial(derived, x, seed, out=result),
            }
            times = microseconds(ours | peers, seconds=1)
            peer = min(times[mode] for mode in modes)
            cells += [f"{times['ours'] / times['forward']:.2f}", f"{peer / times['ours']:.2f}"]
        print_row(name, rows, *cells, f"{2 * rows * operations / peer / peak:.0%}")


def main():
    warnings.simplefilter("ignore", FutureWarning)  # of PyTorch's forward mode, about itself
    torch.set_num_threads(1)
    torch.manual_seed(0)
    print("The targets are a cost of at most 3.5 forward calls, and 1.5 times PyTorch's speed.\n")
    print_row("Network", "Rows", "Tangent: cost", "Speed", "Adjoint: cost", "Speed", "Of peak")
    print_row(*["---"] * 7)
    peak = operations_at_peak()
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or NETWORKS:
            compare(name, Path(folder), peak)


if __name__ == "__main__":
    main()
