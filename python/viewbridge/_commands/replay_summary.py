"""Adds up the errors of replayed calls, and judges them once each field's scale is known."""

import array
import collections
import math
import operator
from collections.abc import Iterator

from viewbridge import _core
from viewbridge._commands.plot import History
from viewbridge._recording.replay import Output
from viewbridge._recording.stored_call import StoredCall

_ENTRY = 6  # a call's index, and what Figures.add gives
_LARGEST = 4


class Summary:
    def __init__(self, figures: _core.Figures) -> None:
        self._figures = figures
        self._entries: dict[str, array.array[float]] = collections.defaultdict(
            lambda: array.array("d")
        )
        self._misfits: dict[str, str] = {}  # why a field could not be compared, the first time
        self._misfit_calls: dict[int, list[str]] = collections.defaultdict(list)
        self._timed = 0
        self._seconds = self._first_seconds = self._recorded_seconds = 0.0

    def add_time(self, seconds: float, call: StoredCall) -> None:
        if self._timed == 0:
            self._first_seconds = seconds  # it also imports, compiles and allocates
        else:
            self._seconds += seconds
            self._recorded_seconds += call.seconds
        self._timed += 1

    def add(self, index: int, call: StoredCall, output: Output) -> None:
        name, actual, expected = output[:3]
        if isinstance(expected, str) or (isinstance(expected, int) and expected.bit_length() > 63):
            if type(actual) is type(expected) and actual == expected:
                return
            reason = f"expected {expected!r}, got {actual!r}."
        else:
            try:
                sums = self._figures.add(*output, call.number, call.rank)
            except _core.ConversionError as error:
                reason = str(error)
            else:
                self._entries[name].extend((index, *sums))
                return
        self._misfits.setdefault(name, reason)
        self._misfit_calls[index].append(name)

    def failed_calls(self) -> dict[int, list[str]]:
        """Return the calls that are to blame for a field that has failed, and their fields."""
        failed = {index: list(names) for index, names in self._misfit_calls.items()}
        for name, field in self._figures.fields().items():
            if not field["fault"]:
                continue
            entries = list(self._entries_of(name))
            blamed = [
                index
                for index, count, unwritten, outside, largest, squares in entries
                if self._figures.fault(
                    name, int(count), int(unwritten), int(outside), largest, squares
                )
            ]
            # Rounding may leave each call just within a tolerance that their sum is past.
            for index in blamed or [entries[0][0]]:
                failed.setdefault(int(index), []).append(name)
        return failed

    def worst_calls(self) -> dict[str, int]:
        """Return the index of the call with each field's largest error, if it has any error."""
        worst = {
            name: max(self._entries_of(name), key=operator.itemgetter(_LARGEST))
            for name in self._figures.fields()
        }
        return {name: int(entry[0]) for name, entry in worst.items() if entry[_LARGEST]}

    def history(self) -> History:
        return {
            name: (
                entries[::_ENTRY],
                [math.sqrt(entry[-1] / max(entry[1], 1)) for entry in self._entries_of(name)],
            )
            for name, entries in self._entries.items()
        }

    def text(self) -> str:
        text = self._figures.tables()
        text += "".join(f"FAILED: {name}: {reason}\n" for name, reason in self._misfits.items())
        text = text or "These calls have no numbers to compare.\n"
        text += f"time: {self._first_seconds * 1e3:.3f} ms for the first call"
        if (later := self._timed - 1) > 0:
            text += f", then {self._seconds / later * 1e3:.3f} ms a call"
            text += f" ({self._recorded_seconds / later * 1e3:.3f} ms when recorded)"
        return text

    def _entries_of(self, name: str) -> Iterator["array.array[float]"]:
        entries = self._entries[name]
        return (entries[at : at + _ENTRY] for at in range(0, len(entries), _ENTRY))
