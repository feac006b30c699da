"""`vb.torch.differentiable`, on bound Kokkos functions."""

import array
import dataclasses
import threading

import numpy as np
import pytest
import torch

import viewbridge as vb
from project import load, needs_cuda, on_gpu
from spaces import holding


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


DEVICES = ["cpu", on_gpu("cuda")]


def ones(device="cpu"):
    return torch.ones(2, dtype=torch.float64, device=device, requires_grad=True)


@pytest.mark.parametrize("device", DEVICES)
def test_the_functions_may_write_to_their_tensors(device):
    def forward(a, b):
        a.to_torch().add_(1)
        return a.to_torch() * b.to_torch()

    def backward(a, b, gradient):
        a, b, gradient = a.to_torch(), b.to_torch(), gradient.to_torch()
        return b.mul_(gradient), gradient.mul_(a.add_(1))

    x, gradient = ones(device), torch.ones(2, dtype=torch.float64, device=device)
    y = vb.torch.differentiable(forward, backward)(x, x)
    for _ in range(2):
        assert torch.autograd.grad(y, x, gradient, retain_graph=True)[0].tolist() == [3, 3]
    assert (x.tolist(), y.tolist(), gradient.tolist()) == ([1, 1], [2, 2], [1, 1])


def scaling(read):
    """Multiplies by the factor that `read` finds in the second argument."""

    def scale(array, holder):
        return array.to_torch() * float(read(holder))

    return vb.torch.differentiable(scale, lambda x, holder, gradient: scale(gradient, holder))


@dataclasses.dataclass(slots=True)
class Settings:
    factors: object
    lock: object = dataclasses.field(default_factory=threading.Lock)  # which cannot be copied


@pytest.mark.parametrize(
    "make",
    [
        list,
        np.array,
        lambda values: torch.tensor(values).long(),
        lambda values: vb.asview(np.array(values)),
        lambda values: np.array(values).data,
        lambda values: array.array("d", values),
        on_gpu(lambda values: vb.to_cupy(np.array(values), copy=True)),
    ],
)
@pytest.mark.parametrize(
    ("enclose", "read"),
    [
        (lambda factors: factors, lambda factors: factors[0]),
        (lambda factors: {"all": (factors,)}, lambda holder: holder["all"][0][0]),
        (Settings, lambda settings: settings.factors[0]),
    ],
)
def test_backward_gets_the_values_that_forward_did(make, enclose, read):
    x, factors = ones(), make([2.0])
    y = scaling(read)(x, enclose(factors))
    factors[0] = 5.0
    y.sum().backward()
    assert x.grad.tolist() == [2, 2]


def test_a_view_in_any_space_may_change_before_backward(memory_space):
    def read(view):
        assert view.space is memory_space
        return view[0]

    x, factors = ones(), holding(np.array([2.0]), memory_space)
    y = scaling(read)(x, factors)
    factors[0] = 5
    y.sum().backward()
    assert x.grad.tolist() == [2, 2]


def test_the_host_may_change_a_field_under_a_tensor(space):
    field = space.held()
    x = field.to_torch().requires_grad_()
    y = product_in(space)(x, x)
    field[...] = 9
    y.backward(vb.create_mirror(field, space=field.space, copy=True).to_torch())
    assert x.grad.flatten().tolist() == [2 * 9 * value for value in range(6)]


def test_an_object_that_has_not_changed_is_itself_in_backward():
    settings, seen = Settings(np.ones(1)), []
    scaling(lambda one: seen.append(one) or 1)(ones(), settings).sum().backward()
    assert [one is settings for one in seen] == [True, True]


@pytest.mark.parametrize("device", DEVICES)
def test_the_functions_may_reuse_the_memory_of_a_result(device):
    workspace = torch.empty(2, dtype=torch.float64, device=device)

    def multiply(a, b, factor=1):
        return vb.asview(torch.mul(factor * a.to_torch(), b.to_torch(), out=workspace))

    square = vb.torch.differentiable(lambda x: multiply(x, x), lambda x, g: multiply(x, g, 2))
    x = ones(device)
    y = square(2 * x) * square(3 * x)
    y.sum().backward()
    assert (y.tolist(), x.grad.tolist()) == ([36, 36], [144, 144])


def test_a_write_to_an_array_that_is_not_copied_is_refused(memory_space):
    def read(holder):
        holder[0][0] += 1
        return 1

    with pytest.raises(ValueError, match="forward wrote to argument 2"):
        scaling(read)(ones(), [vb.zeros(1, space=memory_space)])


@pytest.mark.parametrize("device", DEVICES)
def test_a_copy_keeps_its_layout(device):
    def copy(*views):
        assert [view.layout for view in views] == [vb.LayoutLeft] * len(views)
        return views[-1]

    (x,) = leaves(1, device)
    vb.torch.differentiable(copy, copy)(x.T).sum().backward()
    assert (x.grad == 1).all()


def test_a_second_derivative_is_refused():
    (x,) = leaves(1)
    y = product_in(load("with_pybind11").Host)(x, x)
    (gradient,) = torch.autograd.grad(y.sum(), x, create_graph=True)
    assert torch.equal(gradient, 2 * x)
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad((gradient + x).sum(), x)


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


@pytest.mark.parametrize(
    ("forward", "backward", "message"),
    [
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
