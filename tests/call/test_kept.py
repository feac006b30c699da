"""An argument that the model keeps stays right, or there is an error."""

import concurrent.futures
import multiprocessing

import pytest
import torch

import viewbridge as vb
from host_calls import JAX, TORCH, call, field, given, model, values_of

CHANGE = """(x):
  global previous
  old, previous = globals().get("previous", x), x
  return float((x - old).max())"""


@pytest.mark.parametrize("where", JAX)
def test_a_kept_jax_array_does_not_change(where):
    x, change = field([0, 0], where[1], dtype="f4"), model("jax", CHANGE)
    for step in range(6):
        x[...] = step
        assert call(change, given(x), wants_result=True) == min(step, 1)


@pytest.mark.parametrize("where", JAX)
def test_nor_does_a_returned_one(where):
    x = field([1, 1], where[1], dtype="f4")
    result = model("jax", "(x): return x.reshape(-1)")(x)
    x[...] = 2
    assert result.tolist() == [1, 1]


@pytest.mark.parametrize("where", JAX)
def test_one_that_is_kept_out_of_sight_is_refused(where):
    step = model("jax", "(x): globals().update(kept=locals())")
    with pytest.raises(vb.ConversionError, match=r"argument 1: .* Keep jnp.array\(x\)"):
        call(step, field([1], where[1], dtype="f4"))


def gradient_over_two_steps(space, source, collect):
    step, x = model("torch", f"(x, weight, losses): {source}", grad=True), field([0], space)
    weight = torch.ones((), dtype=torch.float64, device=x.to_torch().device, requires_grad=True)
    losses = Losses()
    for value in 1, 3, 5:
        x[...] = value
        collect(step, x, weight, losses)
    x[...] = -1
    sum(losses).backward()
    return weight.grad.item()


class Losses(list):
    """Unlike a list, it passes through a call as it is."""


@pytest.mark.parametrize("where", TORCH)
def test_autograd_keeps_the_values_that_it_saved(where):
    assert gradient_over_two_steps(where[1], "losses.append((weight * x[:1]).sum())", call) == 9

    def from_python(step, x, weight, losses):
        losses.append(step(x, weight, None))

    assert gradient_over_two_steps(where[1], "return (weight * x).sum()", from_python) == 9


@pytest.mark.parametrize("where", TORCH)
def test_it_refuses_a_graph_over_a_tensor_that_is_also_kept(where):
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        gradient_over_two_steps(where[1], "losses.x = x; losses.append((weight * x).sum())", call)


@pytest.mark.parametrize("where", TORCH)
def test_weights_that_an_optimiser_keeps_are_still_the_hosts(where):
    step = model("torch", "(w): return torch.optim.SGD([w.requires_grad_()], 1)", grad=True)
    weights = field([5], where[1])
    optimiser = step(weights)
    optimiser.param_groups[0]["params"][0].square().sum().backward()
    optimiser.step()
    assert values_of(weights) == [-5]


@pytest.fixture(scope="module")
def worker():
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context) as pool:
        yield pool


@pytest.mark.parametrize("where", TORCH)
def test_a_tensor_goes_to_a_worker_and_stays_on_its_view(where, worker):
    @vb.takes("torch")
    def step(x):
        x += 1
        seen = worker.submit(torch.Tensor.tolist, x[1:]).result()
        x += 1
        return seen

    x = field([0, 0], where[1])
    assert [step(x) for _ in range(3)] == [[1], [3], [5]]
    tensor = x.to_torch()
    assert worker.submit(torch.Tensor.tolist, tensor).result() == [6, 6]
    tensor += 1
    assert values_of(x) == [7, 7]
