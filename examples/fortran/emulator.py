"""A network for the moist physics. Run as a script, it trains on run.h5."""

from pathlib import Path

import torch

import viewbridge as vb

LEVELS = 12
WEIGHTS = Path("weights.pt")


class Network(torch.nn.Module):
    """Works on values of size 1, and keeps the scales beside the weights."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(2 * LEVELS, 64),
            torch.nn.Tanh(),
            torch.nn.Linear(64, 64),
            torch.nn.Tanh(),
            torch.nn.Linear(64, 2 * LEVELS),
        )
        for name in ("mean", "spread", "scale"):
            self.register_buffer(name, torch.ones(2 * LEVELS))

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        return self.scale * self.layers((state - self.mean) / self.spread)


network = Network()
if __name__ != "__main__":
    network.load_state_dict(torch.load(WEIGHTS))


@vb.takes("torch", dtype="float32")
def moist_physics(
    t: torch.Tensor, q: torch.Tensor, heating: torch.Tensor, moistening: torch.Tensor
) -> tuple[torch.Tensor, torch.Tensor]:
    tendencies = network(torch.cat([t, q], dim=1))
    return tendencies[:, :LEVELS], tendencies[:, LEVELS:]


def train(state: torch.Tensor, truth: torch.Tensor, steps: int = 1500) -> None:
    network.mean, network.spread, network.scale = state.mean(0), state.std(0), truth.std(0)
    optimizer = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, total_steps=steps)
    for rows in torch.randint(len(state), (steps, 128)):
        loss = ((network(state[rows]) - truth[rows]) / network.scale).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    print(f"trained on {len(state)} columns, to a relative error of {loss.sqrt():.3f}")


def main() -> None:
    torch.manual_seed(21)
    torch.set_num_threads(1)
    rows = vb.Recording("run.h5", "moist_physics").rows(axis=0)[:]

    def columns(side: str, *names: str) -> torch.Tensor:
        return torch.cat([torch.from_numpy(rows[side][name]) for name in names], dim=1).float()

    train(columns("inputs", "t", "q"), columns("outputs", "heating", "moistening"))
    torch.save(network.state_dict(), WEIGHTS)


if __name__ == "__main__":
    main()
