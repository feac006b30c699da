"""What job.cpp calls."""

from pathlib import Path

import numpy as np

import viewbridge as vb

kept = []


@vb.takes("xp")
def step(temperature, humidity, dt):
    humidity += dt * temperature


@vb.takes("numpy")
def keep(field):
    kept.append(field)
    return sum(array[0, 0] for array in kept)


def invert(diagonal):
    return np.ascontiguousarray(vb.linalg.inv(diagonal * np.eye(2)))


def package():
    return str(Path(vb.__file__).parent)
