"""Fits closure.py to the recording."""

import torch

import viewbridge as vb
from closure import Network

torch.manual_seed(1996)
train, test = vb.Recording("run.h5", "physics").rows(axis=0).split(step=160)
network = Network().double()
network.mean[:] = torch.from_numpy(train.mean()["inputs"]["slow"])
network.std[:] = torch.from_numpy(train.std()["inputs"]["slow"])

optimizer = torch.optim.Adam(network.parameters(), lr=0.02)
batches = train.batches(128, seed=0)
for _ in range(20):
    for batch in batches:
        slow = torch.from_numpy(batch["inputs"]["slow"])
        coupling = torch.from_numpy(batch["outputs"]["coupling"])
        optimizer.zero_grad()
        (network(slow) - coupling).square().mean().backward()
        optimizer.step()

torch.save(network.state_dict(), "closure.pt")
print(f"trained on {len(train)} rows, and kept {len(test)} for the replay")
