"""Moves calls from the library's queue into a file."""
