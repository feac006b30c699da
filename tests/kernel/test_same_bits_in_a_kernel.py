"""In a thread, a team and a batch, a row and its Jacobian have the bits of `vb.Model`."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch

from kernel_cases import MODELS, main_text, random_model, write_case
from kernel_projects import build, configure
from project import HAS_CUDA, run

# isort: split
from exported_files import export_with
from torch_models import KINDS, trained

RANDOM_GRAPHS = int(os.environ.get("RANDOM_GRAPHS", "10"))
PARTS = 8 if HAS_CUDA else 1  # nvcc takes long, and parts can run side by side


def save_all(folder, models):
    for name, model in models.items():
        (folder / f"{name}.onnx").write_bytes(model.SerializeToString())


def check(folder, cases, options):
    """`cases` says for each file whether to check its Jacobian too."""
    for name, has_jacobian in cases.items():
        write_case(folder, name, has_jacobian)
    (folder / "main.cpp").write_text(main_text(cases))
    configure(
        folder,
        "add_executable(app main.cpp)",
        f'target_include_directories(app PRIVATE "{Path(__file__).parent}")',
        f"target_compile_options(app PRIVATE -Wall -Wextra {options})",
        *(f"viewbridge_add_model(app {name}.onnx NAME {name})" for name in cases),
    )
    build(folder)
    threads = {"OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive", "OMP_PROC_BIND": "false"}
    run(folder / "build" / "app", cwd=folder, env=os.environ | threads)
    results = [*folder.glob("*.team"), *folder.glob("*.thread"), *folder.glob("*.batch")]
    assert len(results) == 3 * len(cases) + 2 * sum(cases.values())
    for result in results:
        found, expected = (np.fromfile(file, "uint64") for file in (result, result.with_suffix("")))
        np.testing.assert_array_equal(found, expected, result.name)


@pytest.mark.parametrize("part", range(PARTS))
def test_each_kind_of_model(tmp_path, part):
    models = {name: make() for name, make in MODELS.items()}
    models |= {f"Random{seed}": random_model(seed) for seed in range(RANDOM_GRAPHS)}
    save_all(tmp_path, models)
    for kind in KINDS:
        example = (torch.zeros(2, *kind.ROW),)
        path = tmp_path / f"{kind.__name__}.onnx"
        export_with("torchscript", trained(kind, torch.float32), example, path)
    names = [*models, *(kind.__name__ for kind in KINDS)]
    check(tmp_path, dict.fromkeys(names[part::PARTS], True), "")


def test_a_devices_loops_where_the_compiler_fuses_all_that_it_may(tmp_path):
    names = "Perceptron", "Floats", "Doubles", "SignedZero", "Infinite"
    models = {name: MODELS[name]() for name in names}
    models["SeveralLines"] = random_model(0)  # whose layers have several vectors in each row
    save_all(tmp_path, models)
    cases = dict.fromkeys(models, False)
    check(tmp_path, cases, "-O2 -march=native -ffp-contract=fast -DVIEWBRIDGE_PLAIN_LOOPS")
