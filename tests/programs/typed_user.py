"""A user's program, which has to pass `mypy --strict`. The tests also run it."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import numpy.typing as npt

import viewbridge as vb

Array = npt.NDArray[np.float64]


class Model:
    @vb.takes("numpy")
    def total(self, x: Array, *, scale: float) -> float:
        return float(x.sum()) * scale


class Sizes(vb.tools.Tool):
    total = 0

    def allocate_data(self, handle: vb.tools.SpaceHandle, label: str, ptr: int, size: int) -> None:
        self.total += size


@vb.tools.region("allocate")
def allocate(order: int) -> vb.View:
    view = vb.zeros((order, order), np.float64, space=vb.HostSpace, layout=vb.LayoutLeft)
    view[...] = np.eye(order)
    return view


def count_bytes(view: vb.View) -> int:
    mirror = vb.create_mirror_view(view.T, copy=True)
    return (mirror.data + mirror.dtype.itemsize).nbytes


def largest_eigenvalue(view: vb.View) -> float:
    try:
        return float(np.asarray(vb.linalg.eigh(view).eigenvalues).max())
    except (vb.linalg.LinAlgError, vb.ConversionError):
        return np.nan


def count_inputs(path: Path) -> int:
    with vb.Recording(path, "model.step") as calls:
        return sum(len(call["inputs"]) for call in calls[:1])


with Sizes() as sizes, vb.tools.Timer() as timer:
    matrix = allocate(2)
assert sizes.total == 32
assert [row["name"] for row in timer.tables()["times"]] == ["allocate"]
assert Model().total(matrix, scale=0.5) == 1
assert (count_bytes(matrix), largest_eigenvalue(matrix)) == (24, 1)
assert np.from_dlpack(matrix).shape == vb.to_numpy(matrix).shape == matrix.shape
assert count_inputs(Path(__file__).parents[1] / "python/stored/recording_format_1.h5") > 0

if TYPE_CHECKING:  # Each is a mistake that the types catch, or mypy reports its comment as unused.
    vb.takes("tensorflow")  # type: ignore[arg-type]
    vb.zeros(3, lable="t")  # type: ignore[call-arg]
    vb.to_numpy(matrix, True)  # type: ignore[call-arg]
    vb.zeroes(3)  # type: ignore[attr-defined]
    allocate("two")  # type: ignore[arg-type]
    matrix.shape = (4,)  # type: ignore[misc]
    text: str = Model().total(matrix, scale=1)  # type: ignore[assignment]
