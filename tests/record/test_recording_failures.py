"""Recorded runs that cannot start, that are killed, or that fill their disk."""

import subprocess

import h5py
import pytest

import viewbridge as vb
from commands import command
from recorded_runs import assert_counts, record, run_script

MISTAKES = """
def refused(cause):
    for _ in range(2):  # or a host that catches the error would go on unrecorded
        try:
            call(sys.exit, "it ran")
        except RuntimeError as error:
            assert cause in str(error), error

def with_no_room():
    import resource
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
    refused("File too large")

open("mine", "w").close()
assert in_child(with_no_room) == 0
for variable, value, cause in [
    ("", "mine/run.h5", "cannot write"),
    ("", "/proc/run.h5", "cannot write /proc/run.h5"),
    ("", "x" * 300, "File name too long"),
    ("", os.getcwd(), "got the folder"),
    ("_EVERY", "0", "expected VIEWBRIDGE_RECORD_EVERY to be a positive integer, got '0'"),
    ("_LIMIT", "lots", "a size such as"),
]:
    assert in_child(lambda: refused(cause), **{f"VIEWBRIDGE_RECORD{variable}": value}) == 0
"""


def test_a_recording_that_cannot_start_stops_the_first_call(tmp_path):
    run_script(tmp_path, MISTAKES)
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]


ENDINGS = """
import signal
def simulate(end):
    x = vb.zeros(int(sys.argv[1]))
    for step in range(40):
        call(count, x, step)
    end(x)

for name, end in {
    "abort": lambda x: os.abort(),
    "_exit": lambda x: os._exit(1),
    "kill": lambda x: os.kill(os.getpid(), signal.SIGKILL),
    "inside": lambda x: call(lambda x: os.abort(), x),
}.items():
    assert in_child(lambda: simulate(end), VIEWBRIDGE_RECORD=f"{name}.h5") != 0
"""


@pytest.mark.parametrize("length", [4, 200_000])
def test_a_sudden_end_loses_no_call(length, tmp_path):
    run_script(tmp_path, ENDINGS, length, prefix=["prlimit", "--core=0"])
    paths = sorted(tmp_path.glob("*.h5"))
    for _ in range(2):
        for path in paths:
            with vb.Recording(path) as calls:
                assert len(calls) == 40
                assert_counts(calls)
                assert len(calls.rows()) == 40 * length
        with vb.Recording(tmp_path / "inside.h5", failed=True) as calls:
            assert calls[40]["error"] == "The process ended during this call."
            assert (len(calls), calls[40]["inputs"]["x"][0]) == (41, 40)
        assert command("repair", *map(str, paths))[0] == 0
        assert sorted(tmp_path.iterdir()) == paths
    for path in paths:
        assert_plain_reader_sees(path, 40)


def test_a_queue_is_never_joined_to_a_later_file_of_that_name(tmp_path):
    code = """
in_child(lambda: (call(count, vb.zeros(1), 7), os._exit(0)))
os.rename("run.h5.queue", "old")
os.remove("run.h5")
in_child(lambda: [call(count, vb.zeros(1), 0), os._exit(0)])
os.rename("old", "run.h5.queue")
"""
    assert [call["inputs"]["step"] for call in vb.Recording(record(tmp_path, code))] in ([], [0])


# Each run is a forked child, which saves starting Python. It notes each flush in a file's name.
KILLED = """
import h5py, random, signal
import viewbridge._recording.writing.store as store

def simulate():
    x = vb.zeros((1, 5000))
    for step in range(10**9):
        call(count, x, step)

def simulate_in_kokkos(length):
    import with_pybind11  # only now, since CUDA does not survive a fork
    with_pybind11.Host.hold(np.zeros((1, length)))
    for step in range(10**9):
        with_pybind11.Host.call_function(lambda x: count(x, step))

def die_at_write(number):
    write, writes = os.pwrite, iter(range(10**9))
    def pwrite(file, data, offset):
        if len(os.listdir()) > 3 and next(writes) == number:
            write(file, data[: len(data) // 2 // 512 * 512], offset)
            os.kill(os.getpid(), signal.SIGKILL)
        return write(file, data, offset)
    os.pwrite = pwrite

append, flushed = store.DiskStore.append, []
def append_and_note(self, calls):
    append(self, calls)
    flushed.extend([None] * len(calls))
    if flushed:
        open(f"flushed {len(flushed)}", "w").close()
store.DiskStore.append = append_and_note

for index in range(int(sys.argv[2])):
    os.mkdir(str(index))
    if (child := os.fork()) == 0:
        os.chdir(str(index))
        if sys.argv[1] == "write":
            die_at_write(2 * index + index % 2)
            simulate()
        simulate_in_kokkos(5000 if index % 2 else 30)
    if sys.argv[1] == "time":
        while len(os.listdir(str(index))) < 3:
            assert os.waitpid(child, os.WNOHANG)[0] == 0
            time.sleep(0.005)
        time.sleep(random.uniform(0, 0.05))
        os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
"""


def assert_plain_reader_sees(path, count):
    with h5py.File(path) as file:
        (group,) = (group for group in file.values() if "error" not in group)
        assert list(group["call"]) == list(range(count))
        assert list(group["x_after"][:, ..., -1].flat) == list(range(1, count + 1))


@pytest.mark.parametrize(("when", "runs"), [("write", 24), ("time", 4)])
def test_a_kill_leaves_every_flushed_call(when, runs, tmp_path):
    run_script(tmp_path, KILLED, when, runs, OMP_NUM_THREADS="1")
    counts = {}
    for folder in tmp_path.iterdir():
        flushed = max(int(mark.name.split()[1]) for mark in folder.glob("flushed *"))
        with vb.Recording(folder / "run.h5") as calls:
            assert len(calls) >= flushed > 0
            last = calls[-1]
            assert (last["outputs"]["x"] == len(calls)).all()
            counts[folder / "run.h5"] = len(calls)
    status, output, _ = command("repair", *map(str, counts))
    assert (status, "repaired" in output) == (0, True)
    assert "repaired" not in command("repair", *map(str, counts))[1]
    for path, count in counts.items():
        assert_plain_reader_sees(path, count)


FILLS = """
import resource, shutil, signal
import h5py
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)  # as in a program that embeds Python
for room in map(int, sys.argv[2:]):
    if (child := os.fork()) == 0:
        if sys.argv[1] == "limit":
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        else:
            with open("disk/other", "wb") as other:
                other.write(bytes(shutil.disk_usage("disk").free - room))
        x = vb.zeros(700)
        for step in range(400):
            call(count, x, step)
        sys.exit(int(x[0]) != 400)
    assert os.waitpid(child, 0)[1] == 0
    if os.path.exists("disk/run.h5"):
        shutil.move("disk/run.h5", f"{room}.h5")
    if sys.argv[1] != "limit":
        os.remove("disk/other")
"""
MOUNT = ["unshare", "-Urm", "sh", "-c", 'mount -t tmpfs -o size=2m tmpfs disk && exec "$@"', "sh"]


def can_mount(folder):
    return subprocess.run(["env", *MOUNT, "true"], cwd=folder, capture_output=True).returncode == 0


@pytest.mark.parametrize("mounts", [False, True], ids=["file size limit", "small disk if allowed"])
def test_a_full_disk_leaves_every_flushed_call_and_one_warning(mounts, tmp_path):
    (tmp_path / "disk").mkdir()
    mounts = mounts and can_mount(tmp_path)
    rooms = range(300_000, 1_500_000, 300_000)
    result = run_script(
        tmp_path,
        FILLS,
        "disk" if mounts else "limit",
        *rooms,
        prefix=MOUNT if mounts else (),
        VIEWBRIDGE_RECORD="disk/run.h5",
    )
    warnings = result.stderr.splitlines()
    for room, warning in zip(rooms, warnings, strict=True):
        with vb.Recording(tmp_path / f"{room}.h5") as calls:
            cause = "No space left on device" if mounts else "File too large"
            assert warning.endswith(f"{cause}. {len(calls)} calls are saved.")
            assert len(calls) * 700 * 16 > (room - 250_000) / 3
            assert_counts(calls)
            assert_plain_reader_sees(tmp_path / f"{room}.h5", len(calls))


def test_a_host_may_use_the_same_hdf5_between_calls(tmp_path):
    code = """
import ctypes, h5py
loaded = [line.split()[-1] for line in open("/proc/self/maps")]
path = next(name for name in loaded if "libhdf5" in name and "_hl" not in name)
hdf5, handle = ctypes.CDLL(path, ctypes.RTLD_GLOBAL), ctypes.c_int64
hdf5.H5Fcreate.restype = hdf5.H5Gcreate2.restype = handle
x, default = vb.zeros(100_000), handle(0)
for step in range(200):
    call(count, x, step)
    file = handle(hdf5.H5Fcreate(b"own.h5", 2, default, default))
    for name in range(30):
        assert hdf5.H5Gclose(handle(hdf5.H5Gcreate2(file, b"%d" % name, *[default] * 3))) >= 0
    assert hdf5.H5Fclose(file) >= 0
"""
    with vb.Recording(record(tmp_path, code)) as calls:
        assert len(calls) == 200
        assert_counts(calls)


def test_memory_stays_bounded_while_an_array_grows(tmp_path):
    code = """
import resource
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
call(count, vb.zeros(1), 0)
before = peak()
for size in np.geomspace(1e5, 1e6, 20):
    for step in range(4):
        call(len, read(vb.zeros(int(size))))
print(peak() - before)
"""
    assert float(run_script(tmp_path, code).stdout) < 200
