"""Follows the arrays along every path through one function's bytecode."""

import builtins
import dis
import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import and_
from types import CodeType, FunctionType
from typing import Any

from viewbridge._usage import values
from viewbridge._usage.effects import Certain, Effects
from viewbridge._usage.values import UNKNOWN, Index, Value, any_of

Call = Callable[[Value, Value, Value], Value]

# The empty slot that Python keeps beside a callable or an iterator.
_NULL = Value(name="NULL")
_NO_EFFECT = {
    *("NOP", "RESUME", "EXTENDED_ARG", "PRECALL", "MAKE_CELL", "COPY_FREE_VARS", "NOT_TAKEN"),
    *("POP_BLOCK", "DELETE_FAST", "DELETE_DEREF", "DELETE_GLOBAL"),
}
# Past WITH_EXCEPT_START lies only the rare context manager that swallows an exception.
_ENDS = {"RAISE_VARARGS", "RERAISE", "WITH_EXCEPT_START"}
_DROPS = ("POP_", "END_", "DELETE_", "JUMP", "FOR_ITER")
_COMPUTES = ("BINARY_", "UNARY_", "COMPARE_OP", "CONTAINS_OP", "TO_BOOL", "FORMAT_", "CONVERT_")
_JUMPS = {*dis.hasjrel, *dis.hasjabs}


@functools.lru_cache(256)
def _disassembled(code: CodeType) -> tuple[list[dis.Instruction], dict[int, int], list[Any]]:
    """The instructions, the place of each offset among them, and the exception handlers."""
    bytecode = dis.Bytecode(code)
    steps = list(bytecode)
    places = {step.offset: place for place, step in enumerate(steps)}
    return steps, places, getattr(bytecode, "exception_entries", [])


@dataclass
class _State:
    stack: list[Value]
    variables: dict[str, Value]
    certain: Certain

    def joined(self, other: "_State") -> "_State":
        variables = {
            name: any_of(
                state.variables[name] for state in (self, other) if name in state.variables
            )
            for name in self.variables | other.variables
        }
        stack = [any_of(pair) for pair in zip(self.stack, other.stack, strict=True)]
        return _State(stack, variables, self.certain & other.certain)


class Frame:
    """An instruction that is not listed here makes its operands escape."""

    def __init__(self, function: FunctionType, effects: Effects, call: Call) -> None:
        self.function = function
        self.effects = effects
        self.call = call
        self.stack: list[Value] = []
        self.variables: dict[str, Value] = {}
        self.captured: set[str] = set()  # by inner functions
        self.borrowed: set[str] = set()  # by comprehensions, which put the old value back
        self.keywords: object = None
        self.states: dict[int, _State] = {}
        self.waiting: set[int] = set()
        self.returns: list[tuple[Value, Certain]] = []

    def run(self, parameters: dict[str, Value], count_step: Callable[[], None]) -> Value:
        """Gives the result, and leaves in `effects.certain` what holds at every return."""
        steps, places, handlers = _disassembled(self.function.__code__)
        self.variables = parameters
        self._go_to(0, [])
        while self.waiting:
            start = min(self.waiting)  # so that a loop is read before what follows it
            self.waiting.remove(start)
            state = self.states[start]
            self.stack, self.variables = list(state.stack), dict(state.variables)
            self.effects.certain = state.certain
            for step in steps[places[start] :]:
                if step.offset != start and step.is_jump_target:
                    self._go_to(step.offset, self.stack)
                    break
                count_step()
                for handler in handlers:
                    if handler.start <= step.offset < handler.end:
                        pushed = [UNKNOWN] * (1 + handler.lasti)
                        self._go_to(handler.target, self.stack[: handler.depth] + pushed)
                if not self._continues_after(step):
                    break
        if self.returns:
            self.effects.certain = functools.reduce(and_, (certain for _, certain in self.returns))
        return any_of(result for result, _ in self.returns)

    def _go_to(self, offset: int, stack: list[Value]) -> None:
        state = _State(list(stack), dict(self.variables), self.effects.certain)
        earlier = self.states.get(offset)
        self.states[offset] = state if earlier is None else earlier.joined(state)
        if self.states[offset] != earlier:
            self.waiting.add(offset)

    def _pop(self, count: int) -> list[Value]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _continues_after(self, step: dis.Instruction) -> bool:
        name = step.opname
        if name in ("RETURN_VALUE", "RETURN_CONST"):
            result = self.stack[-1] if name == "RETURN_VALUE" else UNKNOWN
            self.returns.append((result, self.effects.certain))
            return False
        if name in _ENDS or name in _NO_EFFECT:
            return name in _NO_EFFECT
        if step.opcode in _JUMPS:
            return self._jump(step)
        growth = dis.stack_effect(step.opcode, step.arg)
        size = len(self.stack) + growth
        is_done = self._move(step) or self._access(step)
        if not (is_done or self._build(step, growth) or self._define(step, growth)):
            self._operate(step, growth)
        if name != "CALL":  # in Python 3.11, part of its growth is counted for PRECALL
            self.stack += [_NULL] * (size - len(self.stack))
        return True

    def _jump(self, step: dis.Instruction) -> bool:
        name = step.opname
        if "_IF_" in name and "NONE" not in name:
            self.effects.compute(self.stack[-1])
        pushed = UNKNOWN
        if name == "FOR_ITER":
            pushed = values.element_of(next(one for one in self.stack[::-1] if one is not _NULL))

        def stack_if(jump: bool) -> list[Value]:
            growth = dis.stack_effect(step.opcode, step.arg, jump=jump)
            return [*self.stack, *[pushed] * growth][: len(self.stack) + growth]

        if name.startswith("SETUP_") and name != "SETUP_FINALLY":
            self.effects.escape(self.stack[-1])  # a `with` in Python 3.10
        self._go_to(step.argval, stack_if(True))
        self.stack = stack_if(False)
        return "_IF_" in name or not name.startswith("JUMP")

    def _move(self, step: dis.Instruction) -> bool:
        """The instructions that only move values on the stack and between variables."""
        name, stack = step.opname, self.stack
        rotations = {"ROT_TWO": 2, "ROT_THREE": 3, "ROT_FOUR": 4, "ROT_N": step.argval}
        if name in ("COPY", "DUP_TOP"):
            stack.append(stack[-(step.arg or 1)])
        elif name == "DUP_TOP_TWO":
            stack += stack[-2:]
        elif name == "SWAP":
            stack[-1], stack[-step.argval] = stack[-step.argval], stack[-1]
        elif name in rotations:
            stack[-rotations[name] :] = [stack[-1], *stack[-rotations[name] : -1]]
        elif actions := re.findall("(LOAD|STORE)_(?:FAST|DEREF|CLOSURE)", name):
            if name == "LOAD_FAST_AND_CLEAR":
                self.borrowed.add(step.argval)
            # From Python 3.13, one instruction may name two variables.
            variables = step.argval if len(actions) == 2 else [step.argval]
            for action, variable in zip(actions, variables, strict=True):
                if action == "LOAD":
                    stack.append(replace(self.variables.get(variable, UNKNOWN), variable=variable))
                else:
                    self._assign(variable, stack.pop())
        else:
            return name == "PUSH_NULL"
        return True

    def _assign(self, variable: str, value: Value) -> None:
        code = self.function.__code__
        if variable in code.co_freevars:
            self.effects.keep(value)
        elif variable in self.captured:
            self.effects.escape(value)  # an inner function was made with its earlier value
        if variable not in self.borrowed:
            old = self.variables.get(variable, UNKNOWN)
            self.effects.note("rebinds", Value(old.arrays - value.arrays))
        self.variables[variable] = value

    def _access(self, step: dis.Instruction) -> bool:
        """Constants, globals, attributes and subscripts."""
        name, effects = step.opname, self.effects
        if name in ("BINARY_SLICE", "STORE_SLICE"):
            self.stack.append(self._slice(self._pop(2)))
        if name in ("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_COMMON_CONSTANT"):
            self.stack.append(values.constant(step.argval))
        elif name == "LOAD_GLOBAL":
            scopes = self.function.__globals__, vars(builtins)
            found = [scope[step.argval] for scope in scopes if step.argval in scope]
            self.stack += [_NULL] * step.argrepr.startswith("NULL + ")
            self.stack.append(values.known(found[0]) if found else UNKNOWN)
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            self.stack.append(effects.attribute(self.stack.pop(), step.argval))
        elif name == "LOAD_SUPER_ATTR":
            self.stack.append(effects.escape(*self._pop(3)))
        elif name == "STORE_GLOBAL":
            effects.keep(self.stack.pop())
        elif name == "STORE_ATTR":
            value, owner = self._pop(2)
            if owner.record is not None and owner.entry(step.argval):
                self._refresh(owner, effects.replace_entry(owner, step.argval, value))
                return True
            effects.keep(value, step.argval)
            if step.argval != "requires_grad":
                effects.escape(owner)  # as in y.data = x, or y.flat = 0
        elif name in ("BINARY_SUBSCR", "BINARY_SLICE") or (name, step.argrepr) == (
            "BINARY_OP",
            "[]",
        ):
            self.stack.append(effects.subscript(*self._pop(2)))
        elif name in ("STORE_SUBSCR", "STORE_SLICE"):
            value, owner, index = self._pop(3)
            self._refresh(owner, effects.store(owner, index, value))
        else:
            return False
        return True

    def _refresh(self, old: Value, new: Value) -> None:
        """For an object that was changed in place."""
        if self.variables.get(old.variable) == old:
            self.variables[old.variable] = new

    def _define(self, step: dis.Instruction, growth: int) -> bool:
        """An inner function. Its entries are its globals, and then what it captures."""
        if step.opname == "MAKE_FUNCTION":
            parts = self._pop(1 - growth)
            code = next(one.constant for one in parts if isinstance(one.constant, CodeType))
            scope = values.known(self.function.__globals__)
            function = Value(code=code).with_entries([("", scope)])
            parts = parts[: (step.arg or 0).bit_count()]
            has_closure = bool(code.co_freevars and parts)
        elif step.opname == "SET_FUNCTION_ATTRIBUTE":  # from Python 3.13
            *parts, function = self._pop(2)
            has_closure = step.argrepr == "closure"
        else:
            return False
        if has_closure and function.code is not None:
            names = function.code.co_freevars
            self.captured.update(names)
            captured = zip(names, parts.pop().items, strict=True)
            function = function.with_entries([*(function.entries or ()), *captured])
        self.effects.escape(*parts)  # the defaults
        self.stack.append(function)
        return True

    def _slice(self, bounds: list[Value]) -> Value:
        self.effects.compute(*bounds)
        is_all = all(bound.index == Index.ALL for bound in bounds)
        return Value(index=Index.ALL if is_all else Index.SLICE)

    def _build(self, step: dis.Instruction, growth: int) -> bool:
        """Containers, and taking them apart."""
        name, stack = step.opname, self.stack
        if name == "BUILD_SLICE":
            stack.append(self._slice(self._pop(1 - growth)))
        elif name in ("BUILD_TUPLE", "BUILD_LIST"):
            stack.append(values.sequence(self._pop(1 - growth)))
        elif name == "BUILD_MAP":
            flat = self._pop(1 - growth)
            keys = [key.constant for key in flat[::2]]
            stack.append(values.mapping(zip(keys, flat[1::2], strict=True)))
        elif name == "BUILD_CONST_KEY_MAP":
            *items, names = self._pop(1 - growth)
            stack.append(values.mapping(zip((n.constant for n in names.items), items, strict=True)))
        elif name in ("LIST_APPEND", "LIST_EXTEND", "DICT_MERGE") and step.arg == 1:
            stack.append(self._extended(name, *self._pop(2)))
        elif name in ("LIST_APPEND", "MAP_ADD"):  # in a comprehension
            added = self._pop(-growth)[-1]
            container = stack[-step.argval]
            stack[-step.argval] = values.unordered(container, [*container.items, added])
        elif name == "GET_ITER":  # an iterator is like what it runs over
            if stack[-1].record is not None:
                stack.append(self.effects.escape(stack.pop()))
        elif name == "UNPACK_SEQUENCE":
            whole = stack.pop()
            if whole.record is not None:
                whole = values.sequence(whole.items)  # a named tuple
            is_exact = not whole.is_dict and len(whole.items) == step.argval
            stack += whole.items[::-1] if is_exact else [values.element_of(whole)] * step.argval
        else:
            return "LIST_TO_TUPLE" in name + step.argrepr
        return True

    def _extended(self, name: str, container: Value, added: Value) -> Value:
        if name == "LIST_APPEND":
            added = values.sequence([added])
        parts = container.entries, added.entries
        if parts[0] is None or parts[1] is None or any(key is None for key, _ in parts[1]):
            return self.effects.escape(container, added)
        if name == "DICT_MERGE":
            return values.mapping(parts[0] + parts[1])
        return values.sequence(container.items + added.items)

    def _operate(self, step: dis.Instruction, growth: int) -> None:
        name, effects = step.opname, self.effects
        if name == "KW_NAMES":
            self.keywords = self.function.__code__.co_consts[step.arg or 0]
        elif name.startswith("CALL") and "INTRINSIC" not in name:
            count = step.argval + 2 if name == "CALL" else 1 - growth
            self.stack.append(self._call(name, [v for v in self._pop(count) if v is not _NULL]))
        elif name.startswith("INPLACE_") or (name == "BINARY_OP" and step.argrepr.endswith("=")):
            self.stack.append(effects.update(*self._pop(2)))
        elif name.startswith(_COMPUTES) or step.argrepr == "INTRINSIC_UNARY_POSITIVE":
            operands = self._pop(1 - growth)
            has_container = any(operand.entries is not None for operand in operands)
            is_lookup = name == "CONTAINS_OP" and operands[-1].is_dict
            operation = effects.escape if has_container else effects.compute
            result = UNKNOWN if is_lookup else operation(*operands)
            is_mask = name == "COMPARE_OP" or all(one.index == Index.MASK for one in operands)
            index = Index.MASK if is_mask else Index.UNKNOWN
            self.stack.append(Value(sources=result.sources, index=index))
        elif name.startswith(_DROPS):
            self._pop(-growth)
        elif name == "IS_OP":
            self.stack[-2:] = [UNKNOWN]
        elif name.startswith("LOAD_") and growth > 0 and name != "LOAD_SPECIAL":
            self.stack += [UNKNOWN] * growth
        else:
            count = min(max(1 - growth, 1), len(self.stack))
            result = effects.escape(*self._pop(count))
            self.stack += [result] * (count + growth)

    def _call(self, name: str, operands: list[Value]) -> Value:
        callee, *arguments = operands
        if name == "CALL_FUNCTION_EX":
            named = arguments[1] if arguments[1:] else values.mapping([])
            return self.call(callee, arguments[0], named)
        names = arguments.pop().constant if name.endswith("_KW") else self.keywords
        self.keywords = None
        keywords = names if isinstance(names, tuple) else ()
        first_named = len(arguments) - len(keywords)
        named = values.mapping(zip(keywords, arguments[first_named:], strict=True))
        result = self.call(callee, values.sequence(arguments[:first_named]), named)
        if callee.name == "append" and (owner := callee.receiver) and owner.entries is not None:
            self._refresh(owner, values.unordered(owner, [*owner.items, *arguments]))
        return result
