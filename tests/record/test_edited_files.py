"""Recordings that a user has added to, cut with xarray, or spoiled."""

import shutil

import h5py
import numpy as np
import pytest

import viewbridge as vb
from project import ROOT, needs_xarray

STORED = ROOT / "tests/python/stored/recording_format_1.h5"
NEWER = STORED.with_name("recording_format_2.h5")
each_format = pytest.mark.parametrize("sample", [STORED, NEWER], ids=["format 1", "format 2"])
pytestmark = pytest.mark.filterwarnings("ignore:numpy.ndarray size changed", "ignore:Unlimited dim")


@each_format
def test_what_a_user_adds_is_passed_over(sample, tmp_path):
    path = shutil.copy(sample, tmp_path / "run.h5")
    with h5py.File(path, "a") as file:
        file["mean"] = file["model.step/spread"] = file["notes/source"] = [1.0]
        file["latest"], file["broken"] = h5py.SoftLink("/model.step"), h5py.SoftLink("/nothing")
        file["type"] = np.dtype("f4")
        file.attrs["author"] = "me"
    np.testing.assert_equal(*(vb.Recording(one, failed=True)[:] for one in (path, sample)))


def test_an_argument_of_format_1_may_have_a_name_that_format_2_keeps(tmp_path):
    path = shutil.copy(STORED, tmp_path / "run.h5")
    names = {"fields.mask": "host_time", "dt": "host_step", "name": "view_labels"}
    with h5py.File(path, "a") as file:
        group = file["model.step"]
        for old, new in names.items():
            group.move(old, new)
            signature = group.attrs["signature"]
            group.attrs["signature"] = signature.replace(f'"name": "{old}"', f'"name": "{new}"')
    calls, expected = (vb.Recording(one, "model.step") for one in (path, STORED))
    call = expected[2]
    call["inputs"] = {names.get(name, name): value for name, value in call["inputs"].items()}
    np.testing.assert_equal(calls[2], call)
    assert calls.rows()[0]["step"] == -1


@needs_xarray
@each_format
@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_a_tree_that_xarray_has_cut_and_saved(sample, engine, tmp_path):
    import xarray

    with xarray.open_datatree(sample, engine=engine) as tree:
        for node in tree.children.values():  # netCDF has no complex numbers
            node.ds = node.to_dataset().drop_vars("argument6", errors="ignore")
        tree.isel(call=slice(1, 3)).to_netcdf(tmp_path / "cut.nc", engine=engine)
    expected = [call for call in vb.Recording(sample) if call["call"] > 0]
    for call in expected:
        call["inputs"].pop("argument6", None)
    np.testing.assert_equal(vb.Recording(tmp_path / "cut.nc")[:], expected)


@needs_xarray
@each_format
@pytest.mark.parametrize(
    ("cut", "numbers", "part"),
    [
        (lambda step: step.isel(call=1), [1], np.s_[:]),
        (lambda step: step.isel(call=[2, 0]), [2, 0], np.s_[:]),
        (lambda step: step.where(step.call > 0, drop=True), [1, 2], np.s_[:]),
        (lambda step: step.isel(heat_axis0=slice(1, 3)), [0, 1, 2], np.s_[1:3]),
        (lambda step: step.isel(heat_axis1=0), [0, 1, 2], np.s_[:, 0]),
        (lambda step: step[["heat", "heat_after"]], [0, 1, 2], np.s_[:]),
    ],
)
def test_one_group_that_xarray_has_cut_and_saved(sample, cut, numbers, part, tmp_path):
    import xarray

    path = tmp_path / "cut.nc"
    with xarray.open_dataset(sample, group="model.step", drop_variables="argument6") as step:
        cut(step).to_netcdf(path)
    calls, whole = vb.Recording(path), vb.Recording(sample, "model.step")
    assert [call["call"] for call in calls] == numbers
    expected = [whole[number]["outputs"]["heat"][part] for number in numbers]
    np.testing.assert_equal([call["outputs"]["heat"] for call in calls], expected)
    np.testing.assert_equal(calls.rows(fields="heat")[:]["outputs"]["heat"][-1], expected[-1][-1])
    with pytest.raises(ValueError, match=r"lacks .*argument6.*cannot be made again"):
        calls._read(0)


def replace_heat(path, make):
    with h5py.File(path, "r+") as file:
        del file["model.step/heat"]
        make(file["model.step"])


def set_attribute(path, name, value):
    with h5py.File(path, "r+") as file:
        file.attrs[name] = value


def link(group):
    group["heat"] = h5py.ExternalLink(str(STORED), "model.step/heat")


def too_short(group):
    group["heat"] = np.zeros((1, 3, 5))


def virtual(group):
    layout = h5py.VirtualLayout((3, 3, 5), "f8")
    layout[...] = h5py.VirtualSource(str(STORED), "model.step/heat", (3, 3, 5))
    group.create_virtual_dataset("heat", layout)


def external(group):
    group.create_dataset("heat", (3, 3, 5), "f8", external=[(str(STORED), 0, 360)])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_text("temperature,humidity\n" * 99), "is not an HDF5 file"),
        (lambda path: path.write_bytes(b""), "is empty"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "is truncated"),
        (lambda path: path.write_bytes(path.read_bytes()[:20]), "is truncated"),
        (lambda path: h5py.File(path, "w").close(), "HDF5, but not a recording"),
        (lambda path: set_attribute(path, "format_version", 3), "newer layout version 3"),
        (lambda path: replace_heat(path, too_short), "is damaged"),
        (lambda path: replace_heat(path, link), "links are never followed"),
        (lambda path: replace_heat(path, virtual), "in other files"),
        (lambda path: replace_heat(path, external), "in other files"),
    ],
)
def test_a_wrong_file_is_refused_with_the_cause(spoil, cause, tmp_path):
    path = shutil.copy(STORED, tmp_path / "run.h5")
    spoil(path)
    with pytest.raises(ValueError, match=f"run.h5 .*{cause}"):
        vb.Recording(path)[0]
