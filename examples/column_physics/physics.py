"""The float32 network that stands in for the host's moist physics."""

from typing import Any

import torch
from torch import Tensor

import viewbridge as vb


class Network:
    @vb.takes("torch")
    def set_up(self, weights: list[Tensor], communicator: Any) -> None:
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
        heating.copy_(heat)
        torch.mul(moisture, 1e-5, out=moistening)

    def export(self, *fields: vb.View, **tendencies: vb.View) -> Any:
        """Given the arguments of a step, write that step as a file for all ranks."""
        if self.communicator is None or self.communicator.rank == 0:
            vb.export(self.step, fields, "column_physics.onnx", kwargs=tendencies)
        if self.communicator is not None:
            self.communicator.Barrier()
        return tendencies  # unchanged: an out argument must be written or returned


network = Network()


@vb.takes("torch", dtype="float32")
def idle(
    temperature: Tensor, vapour: Tensor, cloud: Tensor, heating: Tensor, moistening: Tensor
) -> Any:
    """The same call with no work in it, which leaves the time that the bridge takes."""
    return heating, moistening
