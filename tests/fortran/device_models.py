import cupy

import viewbridge as vb


@vb.takes("torch")
def with_torch(x, root):
    assert x.is_cuda
    root[...] = x.sqrt()


@vb.takes("cupy")
def with_cupy(x, root):
    return cupy.sqrt(x)
