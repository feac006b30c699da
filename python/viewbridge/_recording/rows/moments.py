"""The mean, spread and range of rows that come a batch at a time."""

import numpy as np

from viewbridge._recording.layout import Array


class Moments:
    """For each element of a row, over its finite values. It is NaN where there are none."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._count, self._mean, self._squares = (np.zeros(shape) for _ in range(3))
        self._least, self._most = np.full(shape, np.inf), np.full(shape, -np.inf)

    def add(self, rows: Array) -> None:
        values = rows.astype(np.float64)
        is_finite = np.isfinite(values)
        where = True if is_finite.all() else is_finite
        count = is_finite.sum(axis=0)
        least = values.min(axis=0, where=where, initial=np.inf)
        self._least = np.minimum(self._least, least)
        self._most = np.maximum(self._most, values.max(axis=0, where=where, initial=-np.inf))
        # Sums of differences keep the spread of a field such as 1e5 +- 1e-3, and a constant's 0.
        origin = np.where(count > 0, least, 0)
        values -= origin
        offset = values.sum(axis=0, where=where) / np.maximum(count, 1)
        values -= offset
        shift = origin + offset - self._mean
        share = count / np.maximum(self._count + count, 1)
        self._squares += np.square(values).sum(axis=0, where=where)
        self._squares += self._count * share * shift * shift
        self._mean += shift * share
        self._count += count

    def figure(self, name: str) -> Array:
        spread = np.sqrt(self._squares / np.maximum(self._count, 1))
        values = {"mean": self._mean, "std": spread, "min": self._least, "max": self._most}[name]
        return np.where(self._count > 0, values, np.nan)
