"""Fine-tunes closure.py through the host's Kokkos step."""

from collections.abc import Callable
from typing import Any

import torch

import viewbridge as vb
from closure import trained

LEAD = 20  # the steps of a forecast


def fine_tune(
    forward: Callable[..., vb.View], adjoint: Callable[..., vb.View], device: str
) -> None:
    def backward(slow: vb.View, coupling: vb.View, gradient: vb.View) -> Any:
        both = adjoint(slow, coupling, gradient)
        return both[:, : slow.shape[1]], both[:, slow.shape[1] :]

    step = vb.torch.differentiable(forward, backward)

    calls = vb.Recording("run.h5", "physics", rank=0)
    states = torch.stack([torch.from_numpy(call["inputs"]["slow"]) for call in calls[::LEAD]])
    start, truth = states[:-1].flatten(0, 1).to(device), states[1:].flatten(0, 1).to(device)
    torch.autograd.gradcheck(step, [x[:2].clone().requires_grad_() for x in (start, truth)])

    network = trained(start.device)
    optimizer = torch.optim.LBFGS(network.parameters(), max_iter=5, line_search_fn="strong_wolfe")

    def forecast_loss() -> torch.Tensor:
        slow = start
        for _ in range(LEAD):
            slow = step(slow, network(slow))
        optimizer.zero_grad()
        loss: torch.Tensor = (slow - truth).square().mean()
        loss.backward()
        return loss.detach()

    before = optimizer.step(forecast_loss).sqrt().item()
    print(f"forecast error: {before:.4f} before, {forecast_loss().sqrt().item():.4f} after")
    torch.save(network.state_dict(), "closure.pt")
