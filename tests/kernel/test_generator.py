"""viewbridge_add_model, the command behind it, and the errors of a wrong call."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from kernel_cases import dense, long_recurrence, parse
from kernel_projects import COMMAND, build, configure
from project import BUILD, HAS_CUDA, ROOT, run

HERE = Path(__file__).parent
LEVELS = "(float[N, levels] x) => (float[N] y) { y = ReduceSum<keepdims = 0>(x, last) }"


def generate(folder, model, *options):
    """The status and the errors."""
    onnx.save(model, folder / "net.onnx")
    command = [COMMAND, "net.onnx", *(options or ["--name", "Net"])]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return result.returncode, result.stderr


def architecture(folder, model):
    assert generate(folder, model) == (0, "")
    return re.search('architecture = "(.*)"', (folder / "Net.hpp").read_text())[1]


def save_scaling(path, factor, operator="Mul"):
    text = f"(float[N, n] x) => (float[N, n] y) {{ y = {operator}(x, w) }}"
    external = {"save_as_external_data": True, "location": "net.data", "size_threshold": 0}
    path.with_name("net.data").unlink(missing_ok=True)
    onnx.save(parse(text, w=np.float32([factor])), path, **external)


MAIN = """#include <cstdio>
#include "Net.hpp"
int main(int argc, char** argv) {
  Kokkos::ScopeGuard kokkos;
  using OnHost = Net::In<Kokkos::HostSpace>;
  float x[2] = {1, 10};
  (argc > 1 ? OnHost(argv[1]) : OnHost())(x, x);
  std::printf("%g", x[1]);
}"""


def test_the_build_follows_the_file_and_its_external_weights(tmp_path):
    folder = tmp_path / ("project" if HAS_CUDA else "a project")  # nvcc_wrapper splits at spaces
    (folder / "physics").mkdir(parents=True)
    (folder / "physics" / "CMakeLists.txt").write_text(
        "add_library(physics)\ntarget_link_libraries(physics m)"
    )
    (folder / "main.cpp").write_text(MAIN)
    save_scaling(folder / "net.onnx", 2)
    configure(
        folder,
        "add_subdirectory(physics)",
        "viewbridge_add_model(physics net.onnx NAME Net EXTENTS 2)",
        "add_executable(app main.cpp)",
        "target_link_libraries(app PRIVATE physics)",
    )
    app = folder / "build" / "app"
    build(folder)
    assert run(app).stdout == "20"
    assert "Generating" not in build(folder)

    (folder / "net.data").write_bytes(np.float32(3).tobytes())
    assert run(app, folder / "net.onnx").stdout == "30"
    assert "main.cpp" not in build(folder)
    assert run(app).stdout == "30"

    save_scaling(folder / "net.onnx", 4, "Add")
    build(folder)
    (folder / "net.onnx").unlink()
    assert run(app).stdout == "14"


def test_a_project_with_viewbridge_as_a_subdirectory_gets_a_header_too(tmp_path):
    (tmp_path / "main.cpp").write_text(MAIN)
    save_scaling(tmp_path / "net.onnx", 2)
    configure(
        tmp_path,
        "add_executable(app main.cpp)",
        "viewbridge_add_model(app net.onnx NAME Net EXTENTS 2)",
        viewbridge=f'set(Python_EXECUTABLE "{sys.executable}")\nadd_subdirectory("{ROOT}" vb)',
    )
    build(tmp_path)
    assert run(tmp_path / "build" / "app").stdout == "20"


WRONG_CALLS = {
    "cell(x, grid, 1, grid)": "Cell: expected .* -> real.2, 4., real, got another number of arg",
    "cell(Kokkos::View<float[4]>(), grid, 1, grid, total)": "got other extents",
    "cell(whole, grid, 1, grid, total)": "got another kind of number",
    "cell(+x, grid, 1, grid, total)": "Wrap a pointer",
    "cell(x, grid, 1, grid, 1.0)": "const or temporary",
    "cell.jacobian(x, grid, 1, grid, total, grid)": "Cell::jacobian: .*real.9, 12., got other ext",
    "cell.batch(team, x, grid, 1, grid, total)": "each output of batch as a View with the rows",
    "cell.batch(x, grid, 1, grid, total)": "a team's member as the first argument",
    "Wide().batch(team, 1, Kokkos::View<float*[2]>())": "Wide: .*got other extents",
    "Wide()(1, total)": "too large for one thread. Use a team",
    "Sign().jacobian(total, whole[0], total)": "has no Jacobian",
}


@pytest.fixture(scope="module")
def compiler_output(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wrong")
    for name in "cell", "wide":
        shutil.copy(HERE / f"{name}.onnx", folder)
    sign = parse("(float[N] x) => (int32[N] y) { y = Cast<to = 6>(x) }")
    onnx.save(sign, folder / "sign.onnx")
    names = "Cell", "Wide", "Sign"
    lines = [f'#include "{name}.hpp"' for name in names]
    lines += [
        "void f(Cell cell, float (&x)[3], float (&grid)[2][4], int (&whole)[3], float total,",
        "       const Kokkos::TeamPolicy<>::member_type& team) {",
    ]
    (folder / "main.cpp").write_text("\n".join([*lines, *(f"{c};" for c in WRONG_CALLS), "}"]))
    configure(
        folder,
        "add_library(app OBJECT main.cpp)",
        *(f"viewbridge_add_model(app {name.lower()}.onnx NAME {name})" for name in names),
    )
    command = ["cmake", "--build", folder / "build"]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )


def test_each_wrong_call_is_one_error(compiler_output):
    errors = re.findall(r"\berror: .*", compiler_output.stdout)
    assert len(errors) == len(WRONG_CALLS), compiler_output.stdout
    for pattern in WRONG_CALLS.values():
        assert any(re.search(pattern, error) for error in errors), pattern


@pytest.mark.parametrize("flags", ["-ffast-math", "-Ofast", "-ffinite-math-only"])
def test_flags_that_change_the_bits_are_refused(tmp_path, flags):
    (tmp_path / "Kokkos_Core.hpp").touch()  # which takes long to read, and has no part in this
    header = ROOT / "include/viewbridge/kernel/compiler.hpp"
    command = ["c++", "-E", "-I", tmp_path, *shlex.split(flags), header]
    refused = subprocess.run(command, capture_output=True, text=True, check=False)
    assert refused.returncode != 0
    assert "change a network's bits" in refused.stderr
    run(*command, "-fno-fast-math", "-fno-finite-math-only")
    run(*command, "-DVIEWBRIDGE_ALLOW_OTHER_BITS")


def test_names_in_the_file_never_become_code(tmp_path):
    model = dense([2, 3])
    assert generate(tmp_path, model) == (0, "")
    plain = (tmp_path / "Net.hpp").read_text().splitlines()
    name = 'x\n#error "*/ \r\u2028??/\\'
    model.graph.input[0].name = model.graph.node[0].input[0] = model.graph.node[0].name = name
    assert generate(tmp_path, model) == (0, "")
    changed = set((tmp_path / "Net.hpp").read_text().splitlines()) - set(plain)
    assert [bool(re.fullmatch(r"// [\w ,.\[\]]*", line, re.ASCII)) for line in changed] == [True]


@pytest.mark.parametrize("name", ["Class", "lass", "net", "_", "_net", "std_model", "Gamma"])
def test_a_name_that_only_resembles_a_taken_one_is_accepted(tmp_path, name):
    assert generate(tmp_path, dense([2, 3]), "--name", name) == (0, "")
    assert f"using {name} = " in (tmp_path / f"{name}.hpp").read_text()


def test_the_steps_of_a_recurrence_are_a_loop(tmp_path):
    assert generate(tmp_path, long_recurrence()) == (0, "")
    assert (tmp_path / "Net.hpp").read_text().count("layer<") < 40  # of 480


def test_the_architecture_is_all_but_the_weights(tmp_path):
    def picking(*indices):
        text = "(float[N, 5] x) => (float[N, 5] y) { y = Gather<axis = 1>(x, k) }"
        return architecture(tmp_path, parse(text, k=indices))

    usual = architecture(tmp_path, dense([4, 4, 4]))
    # An exporter merges equal biases, and leaves out those that are zero.
    merged, without = dense([4, 4, 4]), dense([4, 4, 4])
    merged.graph.node[2].input[2] = "b1"
    del without.graph.node[0].input[2]
    for same in merged, without, dense([4, 4, 4], rows=1):
        assert architecture(tmp_path, same) == usual
    for other in dense([4, 5, 4]), dense([4, 4, 4], "Tanh"), dense([4, 4, 4], dtype="float64"):
        assert architecture(tmp_path, other) != usual
    assert picking(0, 3, 1, 4, 2) != picking(0, 3, 1, 2, 4)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("(float[N, 2] x) => (float[N, 2] y) { y = Softmax<axis = 0>(x) }", "", "independent"),
        ("(float[N, 2] x) => (float[N, 2] y) { y = Det(x) }", "", "not supported: .*Det"),
        (LEVELS, "", 'free extent but the rows ."levels"., got 0'),
        (LEVELS, "--extents 3,4", "got 2"),
        (LEVELS, "--extents 3x", "extents such as 72,4"),
        (LEVELS, "--extents=-1", "extents such as 72,4"),
        (LEVELS, "--extents 3 --name ../Net", "a name for a C.. class"),
        (LEVELS, "--extents 3 --name 2D", "no digit first"),
        (LEVELS, "--extents 3 --name class", '"class". That is a keyword'),
        (LEVELS, "--extents 3 --name xor_eq", "is a keyword"),
        (LEVELS, "--extents 3 --name std", '"std". C.. or a library has that name'),
        (LEVELS, "--extents 3 --name gamma", "has that name"),
        (LEVELS, "--extents 3 --name _Pragma", "reserves such names"),
        (LEVELS, "--extents 3 --name Mine", "only a generated file, got ./Mine.hpp"),
        (LEVELS, "--extents 3 --output Mine.hpp", "Not a directory"),
        (LEVELS, "--fast", "Usage"),
    ],
)
def test_a_refusal_says_why_and_writes_nothing(tmp_path, text, options, message):
    (tmp_path / "Mine.hpp").write_text("// mine")
    status, errors = generate(tmp_path, parse(text, last=[1]), "--name=Net", *options.split())
    assert status in (1, 2)
    assert re.search(message, errors), errors
    assert sorted(file.name for file in tmp_path.iterdir()) == ["Mine.hpp", "net.onnx"]
    assert (tmp_path / "Mine.hpp").read_text() == "// mine"


def test_the_example_solves_each_implicit_step():
    lines = run(BUILD / "implicit_step" / "implicit_step").stdout.splitlines()[1:]
    _, iterations, residuals, amounts = np.loadtxt(lines).T
    assert iterations.max() <= 8
    assert residuals.max() < 1e-10

    a, b = 1.0, 0.0
    for found in amounts:  # the same steps with the true rates, where they are a quadratic
        share = 1 / (1 + 0.1 * 201)
        a_next = np.roots([40 - 800 * share, 1, -a - 40 * b * share]).max()
        a, b = a_next, (b + 20 * a_next**2) * share
        assert found == pytest.approx(a, abs=1e-4)
