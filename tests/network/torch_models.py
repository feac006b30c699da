"""A small model of each kind that simulation codes use. ROW is the shape of a row of its input."""

import torch
from torch import nn
from torch.nn import functional


class Dense(nn.Module):
    """Scaling, the usual activations, a threshold, and outputs that are set slice by slice."""

    ROW = (9,)

    def __init__(self):
        super().__init__()
        activations = [nn.ReLU(), nn.Softsign(), nn.Tanh(), nn.SiLU(), nn.GELU(), nn.ELU()]
        layers = [part for one in activations for part in (nn.Linear(9, 9), one)]
        self.trunk = nn.Sequential(*layers, nn.BatchNorm1d(9), nn.Dropout(0.5))
        self.heads = nn.ModuleList(nn.Linear(9, 5) for _ in range(2))

    def forward(self, x):
        norm = x.norm(dim=1, keepdim=True)
        x = torch.where(x.isnan() | x.isinf(), 0, x / norm).clamp(-0.5, 0.5)
        y, fraction = (head(x + self.trunk(x)) for head in self.heads)
        y[:, 1:3] = y[:, 1:3].clone().abs().sqrt() * norm
        y[:, 4] = 0
        return y, torch.where(fraction > 0, functional.softplus(fraction), fraction.exp())


class Convolutional(nn.Module):
    """Two-dimensional layers, and then a residual block over one axis."""

    ROW = (2, 6, 7)

    def __init__(self):
        super().__init__()
        self.plane = nn.Sequential(
            nn.Conv2d(2, 4, 3, padding=1, padding_mode="circular"),
            nn.BatchNorm2d(4),
            nn.LeakyReLU(0.125),
            nn.Conv2d(4, 6, (3, 2), stride=(2, 1), groups=2),
            nn.ReLU(),
        )
        self.line = nn.Conv1d(6, 6, 3, padding=2, dilation=2)

    def forward(self, x):
        x = self.plane(x).flatten(2)
        return x + functional.mish(self.line(x))


class UNet(nn.Module):
    ROW = (3, 10)

    def __init__(self):
        super().__init__()

        def block(inputs, outputs):
            convolution = nn.Conv1d(inputs, outputs, 3, padding=1)
            return nn.Sequential(convolution, nn.GroupNorm(2, outputs), nn.SiLU())

        self.down = nn.ModuleList([block(3, 4), block(4, 8), block(8, 8)])
        self.widen = nn.ConvTranspose1d(8, 4, 2, stride=2)
        self.up = nn.ModuleList([block(16, 8), block(8, 2)])

    def forward(self, x):
        fine = self.down[0](functional.pad(x, (2, 0)))
        middle = self.down[1](functional.max_pool1d(fine, 2))
        coarse = self.down[2](functional.max_pool1d(middle, 2))
        middle = self.up[0](torch.cat([middle, functional.interpolate(coarse, scale_factor=2)], 1))
        return self.up[1](torch.cat([fine, self.widen(middle)], 1))[:, :, 2:]


class Recurrent(nn.Module):
    """A GRU down a column from a learnt state, and an LSTM both ways."""

    ROW = (6, 3)

    def __init__(self):
        super().__init__()
        self.start = nn.Linear(3, 4)
        self.down = nn.GRU(3, 4, batch_first=True)
        self.both = nn.LSTM(4, 2, batch_first=True, bidirectional=True)

    def forward(self, x):
        levels, last = self.down(x, self.start(x[:, 0])[None])
        return (levels + self.both(levels.flip(1))[0]).cumsum(1), last[0].sigmoid()


class Attention(nn.Module):
    ROW = (5, 8)

    def __init__(self):
        super().__init__()
        self.encoder = nn.TransformerEncoderLayer(8, 2, 12, batch_first=True, norm_first=True)
        self.mixing = nn.Parameter(torch.randn(5, 8))

    def forward(self, x):
        x = self.encoder(x + torch.arange(5, dtype=x.dtype).cos()[:, None])
        return torch.einsum("blc,lc->bl", x, self.mixing).softmax(1) * x.mean(2)


KINDS = [Dense, Convolutional, UNet, Recurrent, Attention]


def trained(kind, dtype):
    """With no weight or statistic at the 0 or 1 that would hide a mistake."""
    torch.manual_seed(0)
    model = kind()
    with torch.no_grad():
        for values in model.state_dict().values():
            if values.is_floating_point():
                values += torch.rand_like(values) / 8
    return model.to(dtype).eval()
