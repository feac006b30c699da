"""Writes Fortran that hands an array on in random ways, and at last gives it to `vb_in`.

Element (i, j) of the first array holds 100 * i + j, so Python knows what the model must see.
"""

import itertools
import os
import random
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from plain_hosts import C_FLAGS
from project import run

HERE = Path(__file__).parent
REAL = "real(wp)"
# A type, and how to get from it to the real that the model is given. forms.f90 declares them.
COMPONENTS = [
    *[("type(cell)", part) for part in ("%first", "%t", "%levels(2)", "%inner%t")],
    *[("class(cell)", part) for part in ("%first", "%t")],
    *[("complex(wp)", part) for part in ("%re", "%im")],
    ("type(lone)", "%t"),
    ("class(lone)", "%t"),
]


@dataclass(frozen=True)
class Array:
    name: str
    type: str
    component: str  # what is still to be selected
    indices: tuple[range, ...]  # of the first array, along each axis
    lower: tuple[int, ...]
    subscripts: str = ""
    selected: str = ""

    def __str__(self):
        return self.name + self.subscripts + self.selected

    @property
    def colons(self):
        return listed(":" for _ in self.indices)


def listed(items):
    return "(" + ", ".join(map(str, items)) + ")"


def in_fortrans_order(axes):
    return [index[::-1] for index in itertools.product(*axes[::-1])]


class Form:
    """`source` is a subroutine `form_NUMBER`. If `is_plain`, no compiler may refuse its array."""

    def __init__(self, number):
        self.number, self.random = number, random.Random(number)
        self.names = (f"a{at}" for at in itertools.count())
        self.lines, self.endings, self.procedures = [], [], []
        self.bodies = [(self.lines, self.endings)]
        self.is_plain = self.random.random() < 0.4
        array = self.first_array()
        for _ in range(self.random.randrange(4)):
            step = self.random.choice([self.point, self.associate, self.pass_on])
            array = step(self.select(self.section(array)[0], 0.5))
        self.judge(array)
        first, *others = ("\n".join(lines + endings[::-1]) for lines, endings in self.bodies)
        start = [f"subroutine form_{number}()", "use iso_c_binding\nuse forms", first, "contains"]
        self.source = "\n".join([*start, *others, *self.procedures, "end subroutine\n"])

    def open(self, start, end):
        self.lines.append(start)
        self.endings.append(end)

    def declare(self, declaration):
        self.open(f"block\n{declaration}", "end block")

    def bounds(self, rank):
        return tuple(self.random.choice([1, 1, 0, -2]) for _ in range(rank))

    def first_array(self):
        kind, component = (REAL, "") if self.is_plain else self.random.choice(COMPONENTS)
        lower = self.bounds(self.random.choice([1, 1, 2]))
        indices = tuple(range(low, low + self.random.randint(4, 7)) for low in lower)
        array = Array("x", kind, component, indices, lower)
        shape, colons = listed(f"{axis[0]}:{axis[-1]}" for axis in indices), array.colons
        extents = f"[{listed(map(len, indices))[1:-1]}]"
        dynamic = self.random.choice(["", f"larger_{kind[6:-1]} :: "]) if "class" in kind else ""
        allocatable = f"{kind}, allocatable, target :: x{colons}, y{colons}"
        holders = self.random.choice(
            ["type(holder), target :: h(2)", "class(holder), pointer :: h(:)\nallocate(h(2))"]
        )
        holder = f"type holder\n{kind}, %s\nend type\n{holders}"
        ways = [
            ("x", f"{allocatable}\nallocate({dynamic}x{shape})"),
            ("x", f"{allocatable}\nallocate({dynamic}y{shape})\ncall move_alloc(y, x)"),
            ("x", f"{allocatable}\nallocate({dynamic}y{shape})\nallocate(x{shape}, source=y)"),
            ("x", f"{kind}, pointer :: x{colons}\nallocate({dynamic}x{shape})"),
        ]
        if "class" not in kind:
            held = [holder % f"{how} :: x{colons}" for how in ("allocatable", "pointer")]
            ways += [
                ("x", f"{kind}, target :: x{shape}"),
                (
                    "x",
                    f"{kind}, target :: y{shape}\n{kind}, allocatable, target :: x{colons}\nx = y",
                ),
                ("h(2)%x", holder % f"dimension{shape} :: x"),
                ("h(2)%x", f"{held[0]}\nallocate(h(1)%x{shape})\nh(2)%x = h(1)%x"),
                ("h(2)%x", f"{held[1]}\nallocate(h(2)%x{shape})"),
            ]
        if kind == REAL and set(lower) == {1}:
            ways += 2 * [
                ("x", f"{allocatable}\nallocate(y{shape})\nx = reshape(y, {extents})"),
                ("x", f"{allocatable}\nallocate(y{shape})\nx = cshift(y, size(y))"),
                ("x", f"{kind}, target :: y(49)\n{kind}, pointer :: x{colons}\nx{shape} => y"),
                ("x", f"{kind}, target :: y(49)\n{kind}, pointer :: x{colons}\n"
                      f"call c_f_pointer(c_loc(y), x, {extents})"),
            ]  # fmt: skip
        name, start = self.random.choice(ways)
        self.lines += ["integer :: i, j", start]
        for counter, axis in zip("ij", indices, strict=False):
            self.lines.append(f"do {counter} = {axis[0]}, {axis[-1]}")
        element, value = ("(i)", "100*i") if len(lower) == 1 else ("(i, j)", "100*i + j")
        self.lines += [f"{name}{element}{component} = {value}", *["end do"] * len(lower)]
        return replace(array, name=name)

    def section(self, array):
        """Perhaps all of it. Also gives the subscripts of its elements along each axis."""
        axes = [range(low, low + len(a)) for low, a in zip(array.lower, array.indices, strict=True)]
        if self.random.random() < 0.4 or not all(axes):
            return array, axes
        parts, triplets = [], []
        for axis in axes:
            start, end = self.random.choice(axis[:2]), self.random.choice(axis[-2:])
            step = self.random.choice([1, 1, 1, 2, -1, -2])
            if (step < 0) != (self.random.random() < 0.03):
                start, end = end, start
            is_whole = self.random.random() < 0.2
            parts.append(axis if is_whole else range(start, end + step // abs(step), step))
            triplets.append(":" if is_whole else f"{start}:{end}:{step}")
        indices = tuple(
            [old[at - low] for at in part]
            for old, low, part in zip(array.indices, array.lower, parts, strict=True)
        )
        lower = (1,) * len(axes)
        return replace(array, indices=indices, lower=lower, subscripts=listed(triplets)), parts

    def select(self, array, chance):
        if not array.component or self.random.random() > chance:
            return array
        lower = (1,) * len(array.lower)
        return replace(array, type=REAL, component="", selected=array.component, lower=lower)

    def renamed(self, array, lower=None):
        lower = lower or array.lower
        return Array(next(self.names), array.type, array.component, array.indices, lower)

    def point(self, array):
        pointer = self.renamed(array, self.bounds(len(array.lower)))
        declaration = f"{array.type}, pointer :: {pointer}{array.colons}"
        way = self.random.choice(["plain", "lower", "lower", "both", "component"])
        if way == "component":
            holder = f"{pointer}_holder"
            declaration = f"type {holder}\n{declaration}\nend type\ntype({holder}) :: {pointer}"
            pointer = replace(pointer, name=f"{pointer}%{pointer}")
        self.declare(declaration)
        if way == "both" and len(array.lower) == 1:
            bounds = f"({pointer.lower[0]}:{pointer.lower[0] + len(array.indices[0]) - 1})"
        elif way == "lower":
            bounds = listed(f"{low}:" for low in pointer.lower)
        else:
            bounds, pointer = "", replace(pointer, lower=array.lower)
        self.lines.append(f"{pointer}{bounds} => {array}")
        return pointer

    def associate(self, array):
        associated = self.renamed(array)
        self.open(f"associate ({associated} => {array})", "end associate")
        return associated

    def pass_on(self, array):
        way = self.random.choice(["shape", "shape", "explicit", "pointer", "rank", "class"])
        dummy = self.renamed(array, self.bounds(len(array.lower)))
        shape = listed(f"{low}:" for low in dummy.lower)
        self.lines.append(f"call take_{dummy}({array})")
        self.lines, self.endings = [f"subroutine take_{dummy}({dummy})"], ["end subroutine"]
        self.bodies.append((self.lines, self.endings))
        if way == "pointer":
            self.lines.append(f"{array.type}, pointer, intent(in) :: {dummy}{array.colons}")
            return replace(dummy, lower=array.lower)
        if way == "rank":
            self.lines.append(f"{array.type}, target :: {dummy}(..)")
            self.open(f"select rank ({dummy})\nrank ({len(dummy.lower)})", "end select")
            return replace(dummy, lower=(1,) * len(dummy.lower))
        if way == "class" and "class" not in array.type:
            self.lines.append(f"class(*), target :: {dummy}{shape}")
            guard = array.type.removeprefix("type(")[:-1] if "type" in array.type else array.type
            self.open(f"select type ({dummy})\ntype is ({guard})", "end select")
            return dummy
        if way == "explicit":
            axes = zip(dummy.lower, dummy.indices, strict=True)
            shape = listed(f"{low}:{low + len(axis) - 1}" for low, axis in axes)
        self.lines.append(f"{array.type}, target :: {dummy}{shape}")
        return dummy

    def judge(self, array):
        section, subscripts = self.section(array)
        argument = self.select(section, 1)
        if self.random.random() < 0.1:
            self.procedures.append(
                f"function same(p)\n{REAL}, pointer, intent(in) :: p{array.colons}\n"
                f"{REAL}, pointer :: same{array.colons}\nsame => p\nend function"
            )
            argument = f"same({argument})"
        wanted = [100 * at[0] + sum(at[1:]) for at in in_fortrans_order(section.indices)]
        read = [array.name + listed(at) + array.component for at in in_fortrans_order(subscripts)]
        if read and self.random.random() < 0.5:
            argument = f"{argument}, first={read[0]}, last={read[-1]}"
        wanted, read = (", &\n".join(map(str, values)) for values in (wanted, read))
        self.lines += [
            f"call begin_form({self.number}, [{REAL} :: {wanted}], [{REAL} :: {read}])",
            f"call show_to_model(vb_in({argument}))",
            f"call judge([{REAL} :: {read}])",
        ]


def verdicts_on(forms, compiler, build, folder):
    """Compiles each form alone, at -O0 or -O3, since gfortran fails to compile some."""
    compile_ = [compiler, f"-I{build}/viewbridge_modules", "-c"]
    run(*compile_, HERE / "forms.f90", cwd=folder)
    verdicts, left = {}, []
    for form in forms:
        (source := folder / f"form_{form.number}.f90").write_text(form.source)
        command = [*compile_, "-O3" if form.number % 2 else "-O0", source]
        if subprocess.run(command, cwd=folder, capture_output=True).returncode == 0:
            left.append(form.number)
        else:
            verdicts[form.number] = "uncompiled"
    calls = [f"if (start <= {number}) call form_{number}()" for number in left]
    (folder / "main.f90").write_text("\n".join(["integer start", "read *, start", *calls, "end\n"]))
    objects = [*folder.glob("*.o"), build / "libviewbridge_fortran.a"]
    run(compiler, "main.f90", *objects, *C_FLAGS, "-o", "forms", cwd=folder)
    environment = os.environ | {"PYTHONPATH": str(HERE)}
    while left:
        options = {"input": str(left[0]), "capture_output": True, "text": True, "env": environment}
        printed = subprocess.run([folder / "forms"], **options).stdout.split()
        verdicts[left[0]] = "miscompiled"  # if it crashes before it gets to viewbridge
        verdicts |= zip(map(int, printed[::2]), printed[1::2], strict=True)
        left = [number for number in left if number not in verdicts]
    return [verdicts[form.number] for form in forms]
