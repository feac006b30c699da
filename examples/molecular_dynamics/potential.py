"""A pair potential in PyTorch, whose forces come from autograd."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import viewbridge as vb

Callback = Callable[[Tensor], None]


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
        self.cutoff = cutoff
        self.fill_ghosts = fill_ghosts
        self.fold_ghosts = fold_ghosts

    def energy(self, squared_distances: Tensor) -> Tensor:
        """Shifted to end at zero. A learned potential would replace this."""
        power = squared_distances.clamp(max=self.cutoff**2).pow(-3)
        shift = self.cutoff**-6 * (self.cutoff**-6 - 1)
        return 4 * (power * (power - 1) - shift).sum()

    @vb.takes("torch", grad=True)
    def compute(self, positions: Tensor, pairs: Tensor, forces: Tensor) -> Tensor | float:
        positions = positions.detach().requires_grad_()
        ends = Exchange.apply(positions, self).index_select(0, pairs.view(-1))
        first, second = ends.view(-1, 2, 3).unbind(1)
        energy = self.energy((first - second).square().sum(1))
        torch.neg(torch.autograd.grad(energy, positions)[0], out=forces)
        return energy


class Idle(LennardJones):
    """The same call and callbacks with no model, which leaves the time that the bridge takes."""

    @vb.takes("torch", grad=True)
    def compute(self, positions: Tensor, pairs: Tensor, forces: Tensor) -> Tensor | float:
        self.fill_ghosts(torch.empty_like(forces))
        self.fold_ghosts(forces.zero_())
        return 0.0
