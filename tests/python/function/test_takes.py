"""The decorator itself."""

import copy
import functools
import gc
import inspect
import io
import pickle
import weakref

import numpy as np
import pytest
import torch

import viewbridge as vb


@vb.takes("numpy")
def documented(x, *, y=None):
    """Its own words."""
    return x, y


def test_views_convert_and_all_else_passes_through():
    view, other = vb.asview(np.ones(1)), object()
    assert [type(x) for x in documented(view, y=view)] == [np.ndarray, np.ndarray]
    assert documented(other, y=3) == (other, 3)


def test_a_python_container_is_passed_as_it_is():
    state = {"field": vb.asview(np.ones(1))}
    assert documented(state)[0] is state


def test_a_hosts_container_is_converted_behind_a_plain_function():
    def outer(fields):
        converted = documented(fields)[0]
        fields["self"] = fields
        with pytest.raises(RecursionError):
            documented(fields)
        return converted

    fields = {"tracers": [vb.zeros(1), 2]}
    found = vb._core.call_as_host("outer", outer, [fields], {}, {}, True)
    assert [type(entry) for entry in found["tracers"]] == [np.ndarray, int]


def test_it_looks_like_the_function():
    assert (documented.__name__, documented.__doc__) == ("documented", "Its own words.")
    assert str(inspect.signature(documented)) == "(x, *, y=None)"
    assert pickle.loads(pickle.dumps(documented)) is documented


def test_it_works_on_methods_and_modules():
    class Model:
        @vb.takes("numpy")
        def method(self, x):
            return self, type(x)

        @staticmethod
        @vb.takes("numpy")
        def static(x):
            return type(x)

    model, view = Model(), vb.asview(np.ones(1))
    assert (model.method(view), model.static(view)) == ((model, np.ndarray), np.ndarray)
    assert vb.takes("torch")(torch.nn.ReLU())(view).tolist() == [1]


def test_it_can_go_above_staticmethod():
    class Model:
        step = vb.takes("numpy")(staticmethod(type))

    assert Model().step(vb.asview(np.ones(1))) is np.ndarray


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_wrapped_module_is_copied_by_value(duplicate):
    original = vb.takes("torch")(torch.nn.Softshrink(0.25))
    second = duplicate(original)
    original.__wrapped__.lambd = 0.5
    assert second(vb.asview(np.ones(1))).item() == 0.75


def test_a_cycle_through_it_is_collected():
    class Model:
        def __init__(self):
            self.step = vb.takes("numpy")(self.__eq__)

    watch = weakref.ref(Model())
    gc.collect()
    assert watch() is None


@pytest.mark.parametrize("grad", [False, True])
@pytest.mark.parametrize("outside", [False, True])
def test_grad_mode_is_set_and_restored(grad, outside):
    with torch.set_grad_enabled(outside):
        mode = vb.takes("torch", grad=grad)(lambda _: torch.is_grad_enabled())
        assert (mode(vb.zeros(1)), mode(torch.zeros(1))) == (grad, outside)
        with pytest.raises(ZeroDivisionError):
            vb.takes("torch", grad=grad)(lambda _: 1 / 0)(vb.zeros(1))
        assert torch.is_grad_enabled() == outside


class Scaling(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.full((), 2.0))

    @vb.takes("torch", dtype="float32")
    def forward(self, x):
        return torch.relu(self.weight * x)


def reloaded(model):
    torch.save(model, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), weights_only=False)


def exported(model, **options):
    rows = {"x": {0: torch.export.Dim("rows")}}
    return torch.export.export(model, (torch.ones(2),), dynamic_shapes=rows, **options).module()


@pytest.mark.parametrize(
    "transform",
    [
        lambda model: model,
        reloaded,
        copy.deepcopy,
        exported,
        lambda model: exported(model, strict=True),
        lambda model: torch.compile(model, backend="eager", fullgraph=True),
        torch.fx.symbolic_trace,
    ],
)
def test_without_a_view_a_decorated_forward_is_like_any_other(transform):
    model = transform(Scaling())
    model(torch.ones(3)).sum().backward()
    assert [weight.grad for weight in model.parameters()] == [3]


def test_a_compiled_module_still_takes_views():
    assert torch.compile(Scaling(), backend="eager")(vb.asview(np.ones(1))).tolist() == [2]


def test_a_host_calls_a_wrapper_and_not_what_is_behind_it():
    def twice(function):
        return functools.wraps(function)(lambda x: 2 * function(x))

    step = twice(vb.takes("numpy")(lambda x: x.size))
    assert vb._core.call_as_host("step", step, [vb.zeros(3)], {}, {}, True) == 6


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (
            lambda: vb.takes("tensorflow"),
            "'numpy', 'torch', 'cupy', 'jax', 'dpnp', 'xp', got 'tensorflow'",
        ),
        (lambda: vb.takes(print), r'@takes\("numpy"\)'),
        (lambda: vb.takes("numpy", grad=True), "needs 'torch'"),
        (lambda: vb.takes("numpy", dtype="int32"), "'float32' or 'float64', got 'int32'"),
        (lambda: vb.takes("torch", dtype=torch.bfloat16), "got torch.bfloat16"),
        (lambda: vb.takes("numpy")(3), "expected a callable"),
        (lambda: vb.takes("cupy")(max)(1, vb.asview(np.ones(1))), "max, argument 2: .*HostSpace"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises((TypeError, ValueError), match=message):
        misuse()
