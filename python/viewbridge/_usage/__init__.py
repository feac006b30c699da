"""Reads from a function's code what it does with each array that it is given.

The data cannot tell a model that wrote the same values again from one that wrote nothing, nor an
increment that float32 swallowed from none. The code can. Whatever is not understood counts as
escaping, which leaves the verdict to the data.
"""
