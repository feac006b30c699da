"""Takes calls from the core, and writes them on a thread of its own."""

import atexit
import collections
import ctypes
import os
import signal
import threading
import time
from pathlib import Path
from typing import Any

from viewbridge import _core
from viewbridge._recording.layout import import_h5py, path_of_rank
from viewbridge._recording.options import read_options
from viewbridge._recording.signature import Call, parameters_of
from viewbridge._recording.store import FLUSH_SECONDS, Store

_BACKLOG_BYTES = 32 << 20
_BATCH_BYTES = 16 << 20
# What a call costs besides its arrays. This also bounds the number of small ones that wait.
_CALL_BYTES = 16 << 10


def _may_share_hdf5() -> bool:
    """Whether the host's own calls could enter h5py's HDF5, which is seldom safe for threads."""
    has_its_own = Path(import_h5py().__file__).parent.with_name("h5py.libs").is_dir()
    return not has_its_own or hasattr(ctypes.CDLL(None), "H5open")


class Writer:
    def __init__(self, rank: int | None, ranks: int) -> None:
        self._options = read_options()
        self._path = self._options.path if rank is None else path_of_rank(self._options.path, rank)
        self._ranks = (0, 1) if rank is None else (rank, ranks)
        self._store: Store | None = None
        # A child has to close its copy of the file, so no fork may find it half open.
        self._opening = opening = threading.RLock()
        os.register_at_fork(
            before=opening.acquire, after_in_parent=opening.release, after_in_child=opening.release
        )
        self._process = os.getpid()
        self._takes_turns = False  # whether the thread works only while a caller waits for it
        self._next_turn = 0.0
        self._parameters: dict[str, tuple[str, ...]] = {}
        self._left_out: list[str] = []
        self._thread = threading.Thread(target=self._run, name="viewbridge recording", daemon=True)

        self._changed = threading.Condition()  # guards the rest
        self._queue: collections.deque[Call] = collections.deque()
        self._backlog = 0
        self._taken = self._done = self._flushed = self._wanted = 0  # counts of calls
        self._is_closing = self._has_ended = False
        atexit.register(self._close)  # after h5py's own handlers, so it runs before them

    def interval_for(self, function: str) -> int:
        if self._options.selects(function):
            return self._options.every
        self._left_out.append(function)
        return 0

    def put(
        self,
        function: Any,
        name: str,
        number: int,
        unnamed: list[Any],
        named: dict[str, Any],
        result: Any,
        error: str | None,
        seconds: float,
        nbytes: int,
    ) -> None:
        """Queue a call, and wait while too much is queued."""
        if os.getpid() != self._process:  # a forked child has no thread, and no right to the file
            _core.stop_recording("")
            return
        if name not in self._parameters:
            self._parameters[name] = parameters_of(function)
        facts = (number, unnamed, named, result, error, seconds, nbytes + 64)
        with self._changed:
            if self._is_closing:  # or a busy daemon thread would keep the process from ending
                return
            if self._thread.ident is None:
                self._takes_turns = _may_share_hdf5()
                self._thread.start()
            self._queue.append(Call(name, self._parameters[name], self._taken, *facts))
            self._taken += 1
            self._backlog += self._queue[-1].nbytes + _CALL_BYTES
            if error is not None:  # the host may be about to abort
                self._wanted = self._taken
            if self._takes_turns and (
                self._backlog >= _BATCH_BYTES or time.monotonic() >= self._next_turn
            ):
                self._wanted = self._taken
                self._next_turn = time.monotonic() + FLUSH_SECONDS
            if self._has_work():
                self._changed.notify_all()
                self._changed.wait_for(self._may_go_on)

    def _has_work(self) -> bool:
        is_urgent = self._is_closing or self._wanted > self._flushed or self._done == 0
        return is_urgent or self._backlog >= _BATCH_BYTES

    def _may_go_on(self) -> bool:
        has_room = self._backlog <= _BACKLOG_BYTES or self._taken - self._done < 2
        return self._has_ended or (has_room and self._wanted <= self._flushed)

    def _next_batch(self, allowance: float) -> list[Call]:
        with self._changed:
            self._changed.wait_for(self._has_work, None if self._takes_turns else FLUSH_SECONDS / 2)
            batch: list[Call] = []
            room = min(allowance, _BATCH_BYTES)
            while self._queue and (room > 0 or not batch):
                batch.append(self._queue.popleft())
                room -= batch[-1].nbytes
            return batch

    def _write_batch(self, store: Store) -> bool:
        """Return whether more may come."""
        batch = self._next_batch(store.allowance())
        store.append(batch)
        count, nbytes = len(batch), sum(call.nbytes + _CALL_BYTES for call in batch)
        del batch  # which frees its buffers for the next calls
        with self._changed:
            self._done += count
            self._backlog -= nbytes
            is_last = self._is_closing and not self._queue
            is_wanted = self._flushed < self._wanted <= self._done
            self._changed.notify_all()
        if is_last or is_wanted or store.is_due():
            store.flush()
            with self._changed:
                self._flushed = store.flushed
                self._changed.notify_all()
        return not is_last

    def _run(self) -> None:
        # The host's signals are not for this thread, and SIGXFSZ would end the process.
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        reason = ""
        try:
            with self._opening:
                self._store = store = Store(self._path, self._options.limit, *self._ranks)
            while self._write_batch(store):
                pass
        except FileExistsError:
            reason = f"{self._path} exists, and is never overwritten. Move it, or name another."
        except Exception as error:
            cause = error.strerror if isinstance(error, OSError) and error.strerror else repr(error)
            reason = f"{self._path}: {cause}. {self._flushed} calls are saved."
        finally:
            _core.stop_recording(reason)
            try:
                self._close_store()
            finally:
                with self._changed:
                    self._has_ended = True
                    self._queue.clear()
                    self._changed.notify_all()

    def _close_store(self) -> None:
        with self._opening:
            if self._store is not None:
                self._store.close()
                self._store = None

    def _close(self) -> None:
        if os.getpid() != self._process:
            self._close_store()  # or HDF5 would, when Python can no longer serve its writes
            return
        with self._changed:
            self._is_closing = True
            self._changed.notify_all()
        if self._thread.ident is not None:
            self._thread.join()
        elif self._left_out:
            _core.stop_recording(
                f"VIEWBRIDGE_RECORD_FUNCTIONS matches none of {', '.join(self._left_out)}."
            )
