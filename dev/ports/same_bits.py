"""Compares exported models on a SYCL device with the CPU. ports_test.cpp does so with a Kokkos."""

import sys
import tempfile
from pathlib import Path

import numpy as np

import viewbridge as vb

TESTS = Path(__file__).parents[2] / "tests"
sys.path += [str(TESTS / "network"), str(TESTS / "support")]

from gpu_cases import FAULTS, HARD_CASES, TILES, random_case  # noqa: E402
from gpu_kernels import forced  # noqa: E402
from onnx_files import as_tuple, load, save  # noqa: E402


def moved(value, space):
    if not isinstance(value, np.ndarray):
        return value
    view = vb.empty(value.shape, value.dtype, space=space)
    view[...] = value
    return view


def has_same_bits(model, inputs, space):
    expected = [np.asarray(y).tobytes() for y in as_tuple(model(*inputs))]
    found = as_tuple(model(*(moved(x, space) for x in inputs)))
    return [y.to_numpy(copy=True).tobytes() for y in found if y.space == space] == expected


def reports_a_fault(folder, space):
    text, _, bad, dtype, message = FAULTS[-1]
    try:
        load(folder, text)(moved(np.full((2, 1), bad, dtype), space))
    except vb.ConversionError as error:
        return message in str(error)
    return False


def differing(space, random_count=7):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = {}
        for seed in range(random_count):
            path, inputs, _ = random_case(folder, seed, rows=21)
            cases[seed] = vb.Model(path), inputs
        for case, make in HARD_CASES.items():
            graph, inputs = make()
            cases[case] = vb.Model(save(folder, graph)), inputs
        failures = [] if reports_a_fault(folder, space) else ["fault"]
        for number, (case, (model, inputs)) in enumerate(cases.items()):
            with forced(TILES[number % len(TILES)]):
                if not has_same_bits(model, inputs, space):
                    failures.append(case)
    return failures


if __name__ == "__main__":
    if failed := differing(vb.SYCLDeviceUSMSpace):
        sys.exit(f"These differ from the CPU: {failed}")
    print("Exported models on SYCL have the CPU's bits.")
