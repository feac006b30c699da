"""A tool for `python -m viewbridge run`."""

import sys

import viewbridge as vb

vb.tools.set_allocate_data_callback(lambda space, label, *rest: print(label, file=sys.stderr))
