"""Finds the run that this process belongs to, with no message to the other ranks."""

import contextlib
import hashlib
import itertools
import os
import time
from pathlib import Path

from viewbridge._recording.layout import FileName, files_of

# The first that is set names one launch, on all of its ranks. Open MPI 4's namespaces repeat.
_LAUNCH_VARIABLES = (
    "OMPI_MCA_orte_precondition_transports",
    "PMIX_NAMESPACE",
    "I_MPI_HYDRA_UUID",
    "PALS_APID",
    "FLUX_JOB_ID",
)
_JOB_VARIABLES = ("SLURM_JOB_ID", "SLURM_RESTART_COUNT", "PBS_JOBID", "LSB_JOBID")
_HEADER_BYTES = 1 << 16
_CLOCK_SLACK = 2.0
_BIRTH_SECONDS = 5.0


def _process_start() -> float:
    ticks = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19])
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + ticks / os.sysconf("SC_CLK_TCK")


class Launch:
    """One start of the program, on all of its ranks."""

    def __init__(self, ranks: int) -> None:
        names = [name for name in _LAUNCH_VARIABLES if os.environ.get(name)][:1]
        is_hydra = "MPI_LOCALNRANKS" in os.environ  # whose ranks may be in several of Slurm's steps
        if not names and "SLURM_STEP_ID" in os.environ and not is_hydra:
            names = ["SLURM_STEP_ID"]
        self._is_named = bool(names)
        if names in ([], ["SLURM_STEP_ID"]):
            names += _JOB_VARIABLES
        facts = repr([ranks, *map(os.environ.get, names)])
        self.token = hashlib.sha256(facts.encode()).hexdigest()[:32].encode()
        # MPICH's launcher names no launch. But ranks meet in MPI_Init, so none of them has written
        # a file before another has started.
        self._earliest = _process_start() - _CLOCK_SLACK if is_hydra and not self._is_named else 0

    def choose_run(self, whole: Path, rank: int | None) -> int:
        """Return the run that other ranks of this launch have begun, or else a new one."""
        files = files_of(whole)
        chosen = files[-1].run + 1 if files else 1
        for run, group in itertools.groupby(reversed(files), lambda name: name.run):
            names = list(group)
            if rank is None or FileName(run, rank) in names:
                break
            if self._wrote([name.path(whole) for name in names[:8]]):
                chosen = run
            if not self._is_named:
                break
        return chosen

    def _wrote(self, paths: list[Path]) -> bool:
        """HDF5 cannot open a file while it changes, so look for the token among the bytes."""
        deadline = time.monotonic() + _BIRTH_SECONDS
        while True:
            is_being_born = False
            for path in paths:
                with contextlib.suppress(OSError), path.open("rb") as file:
                    header, changed = file.read(_HEADER_BYTES), os.fstat(file.fileno()).st_mtime
                    if any(header[:8]):
                        return self.token in header and changed >= self._earliest
                    is_being_born |= changed > time.time() - _BIRTH_SECONDS
            if not is_being_born or time.monotonic() > deadline:
                return False
            time.sleep(0.01)
