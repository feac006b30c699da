"""Recordings as HDF5 files. docs/recording-format.md defines them."""
