"""Random producers, consumers and streams on a GPU, against the same steps done one at a time."""

import random

import pytest
import torch

import viewbridge as vb
from hooks import OrderingMode
from project import needs_cuda
from scenes import CALLS, CuPy, Scene, Torch, ordered_by

pytestmark = needs_cuda

STEPS = 1000
DELAYS = [0, 0, 20_000, 2_000_000]  # cycles


class Schedule:
    """Queues each step on the GPU, and does it at once to a plain number for each field."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        frameworks = [CuPy(), Torch()]
        streams = ["default", "own"]
        self.fields = [Scene(frameworks[0], stream, "default").simulation for stream in streams * 2]
        self.scenes = [Scene(each, "default", stream) for each in frameworks for stream in streams]
        self.values = dict.fromkeys(self.fields, 0)
        self.seen, self.expected = vb.zeros(STEPS, space=vb.CudaSpace), [0] * STEPS
        self.logs = {each.name: each.readers["to"](self.seen) for each in frameworks}
        torch.cuda.synchronize()

    def kokkos_writes(self, step, field, delay):
        field.write(step, delay)
        self.values[field] = step

    def python_updates(self, step, field, delay):
        scene = self.random.choice(self.scenes)
        how, reader = self.random.choice(CALLS)

        def update(x):
            scene.framework.spin(delay)
            self.logs[scene.framework.name][step : step + 1] = x
            x[...] = step - x

        field.call(how, scene.callee(reader, update))
        self.expected[step] = self.values[field]
        self.values[field] = step - self.values[field]

    def python_returns(self, step, field, delay):
        scene = self.random.choice(self.scenes)

        def produce(x):
            scene.framework.spin(delay)
            return x + step

        field.call("out", scene.callee("takes", produce))
        self.values[field] += step

    def viewbridge_copies(self, step, field, delay):
        source = self.random.choice([other for other in self.fields if other is not field])
        vb.deep_copy(field.view(), source.view())
        self.values[field] = self.values[source]

    def run(self):
        """What each read saw and each field ends as, and what they should be."""
        kinds = [self.kokkos_writes, self.python_updates, self.python_returns]
        kinds += [self.python_updates, self.viewbridge_copies]
        for step in range(STEPS):
            queue, field, delay = map(self.random.choice, (kinds, self.fields, DELAYS))
            queue(step, field, delay)
        for field in self.fields:
            field.read()
        ends = [field.seen() for field in self.fields]
        torch.cuda.synchronize()
        return self.logs["torch"].tolist() + ends, [*self.expected, *self.values.values()]


@pytest.mark.parametrize("mode", [OrderingMode.events, OrderingMode.fences])
@pytest.mark.parametrize("seed", range(5))
def test_a_schedule_gives_the_serial_result(seed, mode):
    with ordered_by(mode):
        found, expected = Schedule(seed).run()
    assert found == expected


def test_without_the_ordering_it_does_not():
    with ordered_by(OrderingMode.none):
        found, expected = Schedule(0).run()
    assert found != expected
