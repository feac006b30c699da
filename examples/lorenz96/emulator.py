"""Learns the effect of the fast variables from the slow ones, in any array library."""

import functools
import importlib
import time
from typing import Any, Literal

import numpy as np
import numpy.typing as npt

import viewbridge as vb

# Keeps the powers of the slow variables, which reach about 15, near 1.
SCALE = 10.0


class Emulator:
    """A least-squares fit on a quartic in each slow variable, and on its two neighbours."""

    def __init__(self, framework: Literal["numpy", "cupy", "dpnp", "torch"]) -> None:
        self.framework = framework
        self.observe = vb.takes(framework)(self._observe)
        self.predict = vb.takes(framework)(self._predict)
        self.gram: Any = 0
        self.moment: Any = 0
        self.weights: Any = None
        self.seconds: list[float] = []

    @functools.cached_property
    def xp(self) -> Any:
        return importlib.import_module(self.framework)

    def features(self, slow: Any) -> Any:
        x = slow / SCALE
        square = x * x
        powers = [self.xp.ones_like(x), x, square, square * x, square * square]
        return self.xp.stack([*powers, self.xp.roll(x, 1, 1), self.xp.roll(x, -1, 1)], axis=-1)

    def _observe(self, slow: Any, coupling: Any) -> None:
        features = self.features(slow)
        rows = features.reshape(-1, features.shape[-1])
        self.gram = self.gram + rows.T @ rows
        self.moment = self.moment + rows.T @ coupling.reshape(-1)

    def fit(self) -> None:
        self.weights = self.xp.linalg.solve(self.gram, self.moment)

    def _predict(self, slow: Any, coupling: Any) -> None:
        start = time.perf_counter()
        coupling[...] = self.features(slow) @ self.weights
        self.seconds.append(time.perf_counter() - start)

    def take_seconds(self) -> npt.NDArray[np.float64]:
        """The time spent inside each call of `predict` since this was last asked."""
        seconds, self.seconds = self.seconds, []
        return np.array(seconds)


with_numpy = Emulator("numpy")
with_cupy = Emulator("cupy")
with_dpnp = Emulator("dpnp")
with_torch = Emulator("torch")
