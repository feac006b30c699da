"""NVRTC needs no GPU, so these compile the real kernels anywhere."""

import concurrent.futures

import pytest

import hooks
from project import SUPPORT, run_python


def compiled(name="cholesky", order=2, architecture="sm_90"):
    return hooks.compile_fused(hooks.Fused[name], order, False, architecture)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VIEWBRIDGE_CACHE_DIR", str(tmp_path / "a folder"))
    return tmp_path / "a folder"


def test_each_kernel_compiles_and_gets_an_entry(cache):
    codes = [compiled(one.name, 5) for one in hooks.Fused] + [compiled("eigh", 5, "sm_75")]
    assert all(code.startswith(b"\x7fELF") for code in codes)
    assert len(set(codes)) == len(list(cache.iterdir())) == len(codes)


def test_an_entry_is_used_as_it_is(cache):
    code = compiled()
    (entry,) = cache.iterdir()
    inode = entry.stat().st_ino
    assert (compiled(), entry.stat().st_ino) == (code, inode)


def test_a_corrupt_entry_is_replaced(cache):
    code = compiled()
    (entry,) = cache.iterdir()
    whole = entry.read_bytes()
    compiled(order=1)
    (other,) = set(cache.iterdir()) - {entry}
    flipped = whole[:99] + bytes([whole[99] ^ 1]) + whole[100:]
    for damaged in (b"", whole[:-1], flipped, other.read_bytes()):
        entry.write_bytes(damaged)
        assert (compiled(), entry.read_bytes()) == (code, whole)


def test_ranks_that_start_at_once_leave_one_whole_entry(cache):
    script = f"""
import sys
sys.path.append({str(SUPPORT)!r})
import hooks
print(hooks.compile_fused(hooks.Fused.cholesky, 2, False, "sm_90").hex())"""
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        outputs = set(pool.map(run_python, [script] * 4))
    (entry,) = cache.iterdir()
    # Not with this process's own code, since a framework may have loaded another NVRTC here.
    (output,) = outputs
    assert len(output) > 1000
    assert entry.read_bytes().endswith(bytes.fromhex(output))


def test_the_default_is_under_a_home_that_need_not_be_writable(tmp_path, monkeypatch):
    for variable in ("VIEWBRIDGE_CACHE_DIR", "XDG_CACHE_HOME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    code = compiled()
    assert len(list(tmp_path.glob(".cache/viewbridge/*"))) == 1
    monkeypatch.setenv("HOME", "/proc/self")  # where not even root can write
    assert compiled() == code


@pytest.mark.parametrize("word", ["", "Off"])
def test_a_word_for_off_turns_it_off(word, tmp_path, monkeypatch):
    monkeypatch.setenv("VIEWBRIDGE_CACHE_DIR", word)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert compiled()
    assert list(tmp_path.iterdir()) == []
