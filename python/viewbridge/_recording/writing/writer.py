"""Writes the calls in the library's queue, on a thread of its own."""

import atexit
import ctypes
import os
import queue
import signal
import threading
import time
from pathlib import Path

import numpy as np

from viewbridge import _core
from viewbridge._recording.layout import FORMAT, VERSION, FileName, import_h5py, queue_of
from viewbridge._recording.values import Decoder
from viewbridge._recording.writing.options import Options
from viewbridge._recording.writing.runs import Launch
from viewbridge._recording.writing.store import DiskStore


def _may_share_hdf5() -> bool:
    """Whether the host's own calls could enter h5py's HDF5, which is seldom safe for threads."""
    has_its_own = Path(import_h5py().__file__).parent.with_name("h5py.libs").is_dir()
    return not has_its_own or hasattr(ctypes.CDLL(None), "H5open")


class Writer:
    """Its file exists once it is made."""

    def __init__(self, options: Options, rank: int | None, ranks: int) -> None:
        self.options = options
        self._path = options.path
        self._store: DiskStore | None = None
        self._saved = 0
        # A child has to close its copy of the file, so no fork may find it half open.
        self._opening = opening = threading.RLock()
        os.register_at_fork(
            before=opening.acquire, after_in_parent=opening.release, after_in_child=opening.release
        )
        self._process = os.getpid()
        self._outcome: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()
        self._thread = threading.Thread(
            target=self._run, args=(rank, ranks), name="viewbridge recording", daemon=True
        )
        self._thread.start()
        if error := self._outcome.get():
            raise error
        atexit.register(self._close)  # after h5py's own handlers, so it runs before them

    def _open(self, rank: int | None, ranks: int) -> None:
        whole, launch, started = self.options.path, Launch(ranks), time.time_ns()
        whole.parent.mkdir(parents=True, exist_ok=True)
        attributes = {
            "launch": np.bytes_(launch.token),
            "format": FORMAT,
            "format_version": VERSION,
            "viewbridge_version": _core.__version__,
            "rank": rank or 0,
            "ranks": ranks,
            "started": started,
        }
        run = launch.choose_run(whole, rank)
        while self._store is None:
            self._path = FileName(run, rank).path(whole)
            try:
                self._store = DiskStore(self._path, self.options.limit, attributes | {"run": run})
            except FileExistsError:  # another job was quicker
                run += 1
        _core.open_queue(os.fsencode(queue_of(self._path)), started, _may_share_hdf5())

    def _write_calls(self) -> None:
        decoder, store = Decoder(), self._store
        while store and (batch := _core.next_batch(store.allowance())):
            store.append([decoder.call(*entries) for entries in batch])
            self._saved += len(batch)

    def _run(self, rank: int | None, ranks: int) -> None:
        # The host's signals are not for this thread, and SIGXFSZ would end the process.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        try:
            with self._opening:
                self._open(rank, ranks)
        except Exception as error:
            self._outcome.put(error)
            return
        self._outcome.put(None)
        reason = ""
        try:
            self._write_calls()
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else repr(error)
            reason = f"{self._path}: {cause}. {self._saved} calls are saved."
        finally:
            _core.stop_recording(reason)
            try:
                self._close_store()
            finally:
                _core.finish_queue()  # only with h5py's objects gone, since HDF5 may now end

    def _close_store(self) -> None:
        with self._opening:
            if self._store is not None:
                self._store.close()
                self._store = None

    def _close(self) -> None:
        if os.getpid() == self._process:
            _core.close_queue()
            self._thread.join()
        else:
            self._close_store()  # or HDF5 would, when Python can no longer serve its writes
