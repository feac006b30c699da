"""`vb.torch.differentiable`, on bound Kokkos functions."""

import pytest
import torch

import viewbridge as vb
from project import load, needs_cuda, on_gpu


def product_in(space):
    multiply = space.multiply
    return vb.torch.differentiable(multiply, lambda a, b, g: (multiply(g, b), multiply(g, a)))


def leaves(count, device="cpu"):
    return [
        torch.rand(3, 4, dtype=torch.float64, device=device).requires_grad_() for _ in range(count)
    ]


@pytest.mark.parametrize(("name", "device"), [("Host", "cpu"), on_gpu("Cuda", "cuda")])
def test_it_passes_gradcheck(extension, name, device):
    product = product_in(getattr(extension, name))
    assert torch.autograd.gradcheck(product, leaves(2, device))
    # Autograd hands these a repeated and a transposed gradient.
    assert torch.autograd.gradcheck(lambda a: product(a, product(a, a)).sum(), leaves(1, device))
    assert torch.autograd.gradcheck(lambda a: product(a, a).T.contiguous(), leaves(1, device))


@needs_cuda
def test_it_follows_a_busy_stream():
    product = product_in(load("with_pybind11").Cuda)
    with torch.cuda.stream(torch.cuda.Stream()):
        for value in range(1, 20):
            leaf = torch.full((512, 512), float(value), dtype=torch.float64, device="cuda")
            leaf.requires_grad_()
            torch.cuda._sleep(2_000_000)
            late = leaf + 1
            square = product(late, late)
            square.register_hook(lambda gradient: (torch.cuda._sleep(2_000_000), 3 * gradient)[1])
            square.backward(torch.ones_like(square))
            assert (square == (value + 1) ** 2).all()
            assert (leaf.grad == 6 * (value + 1)).all()


def test_nothing_is_copied():
    multiply, seen = load("with_pybind11").Host.multiply, []

    def noting(*views):
        result = multiply(*views[-2:])
        seen.append([view.data.ptr for view in (*views, result)])
        return result

    (x,), gradient = leaves(1), torch.ones(3, 4, dtype=torch.float64)
    y = vb.torch.differentiable(lambda x: noting(x, x), noting)(x)
    (found,) = torch.autograd.grad(y, x, gradient)
    addresses = [[tensor.data_ptr() for tensor in row] for row in [(x, x, y), (x, gradient, found)]]
    assert seen == addresses


def test_several_results_and_other_arguments():
    @vb.takes("numpy")
    def forward(x, shift, rows, factor):
        return factor * x[rows], x + shift, rows + 1

    @vb.takes("numpy")
    def backward(x, shift, rows, factor, of_first, of_second):
        of_x = of_second.copy()
        of_x[rows] += factor * of_first
        return of_x, of_second

    operation = vb.torch.differentiable(forward, backward)
    assert torch.autograd.gradcheck(operation, [*leaves(2), torch.tensor([2, 0]), 1.5])


WORKSPACE = vb.zeros((3, 4))


@pytest.mark.parametrize(
    ("forward", "backward", "message"),
    [
        (lambda x: x, None, "forward returned the memory of an argument"),
        (lambda x: WORKSPACE, None, "or of an earlier result"),
        (lambda x: None, None, "expected arrays from forward"),
        (vb.View.copy, lambda x, g: (), "expected 1 gradients from backward, got 0"),
        (vb.View.copy, lambda x, g: vb.zeros((2, 3, 4)), r"expected a gradient of shape \(3, 4\)"),
    ],
)
def test_what_would_give_a_wrong_gradient_is_refused(forward, backward, message):
    operation = vb.torch.differentiable(forward, backward or print)
    with pytest.raises((TypeError, ValueError), match=message):
        (operation(*leaves(1)) + operation(*leaves(1))).sum().backward()


def test_a_tensor_in_a_list_is_refused():
    with pytest.raises(TypeError, match="inside a list"):
        vb.torch.differentiable(print, print)(leaves(1))
