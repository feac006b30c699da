"""The Python side of tests/cpp/plugin.cpp. A run imports all of it into `__main__`."""

import ctypes
import gc
import os
import signal
import sys
import threading
import time
import warnings

import numpy as np

import viewbridge as vb  # noqa: F401 (for the steps)

kept = []
frameworks = [np.from_dlpack]


def step(name):
    """Runs a C++ step, without the GIL."""
    ctypes.CDLL(os.environ["PLUGIN"]).run_step(name.encode())


def seven():
    return np.full(1, 7.0)


def keep(view, for_numpy, for_frameworks, owned, callback):
    """Each way in which Python can have the last reference, inside a cycle."""
    arrays = [view, for_numpy.to_numpy(), owned, *(take(for_frameworks) for take in frameworks)]
    cycle = [arrays, callback]
    cycle.append(cycle)
    kept.append(cycle)


def drop():
    arrays, callback, _ = kept.pop(0)
    assert [float(array[0]) for array in arrays] + [callback()] == [7] * (len(arrays) + 1)
    del arrays, callback, _
    gc.collect()


class Slow:
    """Lets other threads run while it dies."""

    def __init__(self, seconds):
        self.seconds = seconds

    def __del__(self, sleep=time.sleep):
        sleep(self.seconds)


def linger():
    """Python's last moments are long enough for every other thread to ask for the GIL."""
    sys.lingering = Slow(0.05)


class SlowArray(np.ndarray):
    def __del__(self, sleep=time.sleep):
        sleep(0.01)


class SlowProducer:
    def __dlpack__(self, **options):
        return nap() or seven().__dlpack__(**options)

    def __dlpack_device__(self):
        return 1, 0


def nap(*_):
    time.sleep(0.002)


def repeat(action):
    """On a daemon thread, for ever. Returns once it is under way."""
    is_under_way = threading.Event()

    def work():
        while True:
            action()
            is_under_way.set()

    threading.Thread(target=work, daemon=True).start()
    is_under_way.wait()


def fork(action, times=1):
    """Each child does that, and ends as Python does."""
    warnings.simplefilter("ignore", DeprecationWarning)  # of a fork with threads
    for _ in range(times):
        if os.fork() == 0:
            signal.alarm(60)
            action()
            ctypes.pythonapi.Py_Exit(0)
        assert os.wait()[1] == 0


def take_ctrl_c():
    signal.signal(signal.SIGINT, signal.default_int_handler)
