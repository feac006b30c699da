"""A small network that gives the coupling from the slow variables."""

import functools

import torch
from torch import Tensor, nn

import viewbridge as vb


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mean, self.std = nn.Buffer(torch.zeros(8)), nn.Buffer(torch.ones(8))
        self.layers = nn.Sequential(nn.Linear(8, 32), nn.Tanh(), nn.Linear(32, 8))

    def forward(self, slow: Tensor) -> Tensor:
        coupling: Tensor = self.layers((slow - self.mean) / self.std)
        return coupling


@functools.cache
def trained(device: torch.device) -> Network:
    network = Network().double().to(device)
    network.load_state_dict(torch.load("closure.pt", map_location=device))
    return network


@vb.takes("torch")
def predict(slow: Tensor, coupling: Tensor) -> None:
    coupling[...] = trained(slow.device)(slow)
