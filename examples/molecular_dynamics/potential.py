"""A pair potential in PyTorch, whose forces come from autograd.

`python potential.py energy.onnx` exports the energy of a pair, for exported_dynamics.
"""

import argparse
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import viewbridge as vb

Callback = Callable[[Tensor], None]


class PairEnergy(torch.nn.Module):
    """Shifted to end at zero. A learned potential would replace this."""

    def __init__(self, cutoff: float) -> None:
        super().__init__()
        self.cutoff = cutoff

    def forward(self, separations: Tensor) -> Tensor:
        power = separations.square().sum(1).clamp(max=self.cutoff**2).reciprocal().pow(3)
        shift = self.cutoff**-6 * (self.cutoff**-6 - 1)
        return 4 * (power * (power - 1) - shift)


class Exchange(torch.autograd.Function):
    """The host's ghost exchange, as a step that autograd can go back through."""

    @staticmethod
    def forward(context: Any, positions: Tensor, host: "LennardJones") -> Tensor:
        context.host = host
        positions = positions.clone()
        host.fill_ghosts(positions)
        return positions

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        """On a GPU, autograd's own thread runs this."""
        gradient = gradient.clone(memory_format=torch.contiguous_format)
        context.host.fold_ghosts(gradient)
        return gradient, None


class LennardJones:
    def __init__(self, cutoff: float, fill_ghosts: Callback, fold_ghosts: Callback) -> None:
        self.pair_energy = PairEnergy(cutoff)
        self.fill_ghosts = fill_ghosts
        self.fold_ghosts = fold_ghosts

    @vb.takes("torch", grad=True)
    def compute(self, positions: Tensor, pairs: Tensor, forces: Tensor) -> Tensor | float:
        positions = positions.detach().requires_grad_()
        ends = Exchange.apply(positions, self).index_select(0, pairs.view(-1))
        first, second = ends.view(-1, 2, 3).unbind(1)
        energy: Tensor = self.pair_energy(first - second).sum()
        torch.neg(torch.autograd.grad(energy, positions)[0], out=forces)
        return energy


class Idle(LennardJones):
    """The same call and callbacks with no model, which leaves the time that the bridge takes."""

    @vb.takes("torch", grad=True)
    def compute(self, positions: Tensor, pairs: Tensor, forces: Tensor) -> Tensor | float:
        self.fill_ghosts(torch.empty_like(forces))
        self.fold_ghosts(forces.zero_())
        return 0.0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Export the energy of a pair.")
    parser.add_argument("file")
    example = torch.linspace(0.5, 2, 30, dtype=torch.float64).view(10, 3)
    vb.export(PairEnergy(cutoff=2.5), (example,), parser.parse_args().file)  # as in atoms.hpp
