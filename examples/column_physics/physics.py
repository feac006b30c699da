"""The float32 network that stands in for the host's moist physics."""

from typing import Any

import torch
from torch import Tensor

import viewbridge as vb


class Network:
    @vb.takes("torch")
    def __init__(self, weights: list[Tensor], communicator: Any) -> None:
        self.weights = weights  # the host's Views; a trained model would be loaded here
        self.communicator = communicator

    @vb.takes("torch", dtype="float32")
    def step(
        self,
        temperature: Tensor,
        vapour: Tensor,
        cloud: Tensor,
        heating: Tensor,
        moistening: Tensor,
    ) -> Any:
        x = torch.cat([(temperature - 250) / 50, vapour * 100, cloud * 1000], dim=1)
        for matrix in self.weights[:-1]:
            x = torch.nn.functional.linear(x, matrix).relu_()
        heat, moisture = torch.nn.functional.linear(x, self.weights[-1]).tanh_().chunk(2, dim=1)

        # The process moves heat and makes none, so its global mean is taken out.
        total = torch.tensor([heat.sum(dtype=torch.float64), heat.numel()], dtype=torch.float64)
        if self.communicator is not None:
            self.communicator.Allreduce(total.clone(), total)
        torch.sub(heat, (total[0] / total[1]).item(), out=heating)
        torch.mul(moisture, 1e-5, out=moistening)


class Idle(Network):
    """The same call with no work in it, which leaves the time that the bridge takes."""

    @vb.takes("torch", dtype="float32")
    def step(
        self,
        temperature: Tensor,
        vapour: Tensor,
        cloud: Tensor,
        heating: Tensor,
        moistening: Tensor,
    ) -> Any:
        return heating, moistening
