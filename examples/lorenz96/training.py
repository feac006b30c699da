"""Fits closure.py to a recording, and fine-tunes it through the Kokkos step."""

import json
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.data import DataLoader

import viewbridge as vb
from closure import WEIGHTS, cubic, trained

LEAD = 20  # the steps of a forecast


def descend(weights: torch.Tensor, loss_of: Callable[[], torch.Tensor]) -> None:
    """A few steps of L-BFGS on a loss over all the data."""
    optimizer = torch.optim.LBFGS([weights], max_iter=5, line_search_fn="strong_wolfe")

    def evaluate() -> torch.Tensor:
        optimizer.zero_grad()
        loss = loss_of()
        loss.backward()
        return loss

    optimizer.step(evaluate)


def train() -> None:
    calls = vb.Recording("run.h5", "physics")
    loader = DataLoader(calls, batch_size=6, shuffle=True, num_workers=2, persistent_workers=True)
    weights = torch.zeros(4, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.Adam([weights], lr=0.2)
    largest = 0.0
    for _ in range(3):
        for batch in loader:
            slow, coupling = batch["inputs"]["slow"], batch["outputs"]["coupling"]
            loss = (cubic(weights, slow) - coupling).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            largest = max(largest, slow.abs().max().item())
    WEIGHTS.write_text(json.dumps({"weights": weights.tolist(), "largest": largest}))
    print(f"trained on {len(calls)} calls")


def fine_tune(
    forward: Callable[..., vb.View], adjoint: Callable[..., vb.View], device: str
) -> None:
    def backward(slow: vb.View, coupling: vb.View, gradient: vb.View) -> Any:
        both = adjoint(slow, coupling, gradient)
        return both[:, : slow.shape[1]], both[:, slow.shape[1] :]

    step = vb.torch.differentiable(forward, backward)

    calls = vb.Recording("run.h5", "physics")
    states = torch.stack([torch.from_numpy(call["inputs"]["slow"]) for call in calls[::LEAD]])
    start, truth = states[:-1].flatten(0, 1).to(device), states[1:].flatten(0, 1).to(device)
    torch.autograd.gradcheck(step, [x[:2].clone().requires_grad_() for x in (start, truth)])

    weights = start.new_tensor(trained()["weights"]).requires_grad_()

    def forecast_loss() -> torch.Tensor:
        slow = start
        for _ in range(LEAD):
            slow = step(slow, cubic(weights, slow))
        return (slow - truth).square().mean()

    before = forecast_loss().sqrt().item()
    descend(weights, forecast_loss)
    print(f"forecast error: {before:.4f} before, {forecast_loss().sqrt().item():.4f} after")
    WEIGHTS.write_text(json.dumps(trained() | {"weights": weights.tolist()}))


if __name__ == "__main__":
    torch.manual_seed(1996)
    train()
