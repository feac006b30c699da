"""A tool that keeps every event."""

import gc
import itertools

from viewbridge import _core, tools


class Recorder(tools.Tool):
    def __init__(self, first_index=1, leave_out="nothing"):
        self.events = []
        self._indices = itertools.count(first_index)
        for name in _core.callback_positions:
            if leave_out not in name and not hasattr(self, name):
                setattr(self, name, self._callback(name))

    def __enter__(self):
        gc.disable()  # or it might hear the garbage of other tests being freed
        return super().__enter__()

    def __exit__(self, *error):
        gc.enable()
        return super().__exit__(*error)

    def _callback(self, name):
        gives_index = name.startswith(("begin_parallel", "begin_fence", "create"))

        def callback(*arguments):
            self.events.append((name, *arguments))
            return next(self._indices) if gives_index else None

        return callback

    def arguments_of(self, name):
        return [event[1:] for event in self.events if event[0] == name]
