"""Why a user's function can't be compiled, in a sentence or two."""

import builtins
import dis
import inspect
import itertools
import re
import traceback
from collections.abc import Iterator, Sequence
from types import CodeType, FunctionType, ModuleType
from typing import Any

from numba.core import ir, types

from playfield.kit.fingerprints import is_namespace
from playfield.kit.mistakes import GameError, Place, how_to_define, mistake, nearest, place_of
from playfield.spec.errors import suggest

_UNDEFINED = object()
_SHARED = "Keep what changes in a field of `state`."
_RANDOM = (
    "A seed can't repeat what `{name}` draws. Use `uniform(state, low, high)` or `integer(state, count)` from "
    "playfield.kit.random."
)
_CLOCK = "`{name}` would make each run differ. Count time with `state.steps`."
_BY_MODULE = {"random": _RANDOM, "numpy.random": _RANDOM, "secrets": _RANDOM, "time": _CLOCK, "datetime": _CLOCK}
_DEBUGGER = "A debugger needs plain Python. Add --no-compile, or use `with playfield.uncompiled():`."
_BY_MODULE |= {"pdb": _DEBUGGER, "ipdb": _DEBUGGER}
_NO_SELF = (
    "Compiled functions have no `self`. They read parameters from `world.rules`, level data from `world.levels`, and "
    "keep all else in `state`."
)
TEXT = 'Compiled code can\'t format numbers. Write `print("x is", x)`, or `text(scene, "{}", ..., number=x)`.'
_ALIKE = "tuple's items have different types, such as 1 and 0.5. Make them alike, or make it an array."
_CONTAINERS = "Use a tuple, or an array among the game's `fields`."
_MIXED_TUPLE = r"getitem\(Tuple\(.*\), u?int\d+\)|getiter.*\(Tuple\("
_INDEX = r"(?:get|set)item\((?:readonly |unaligned )*(?:array|nestedarray|UniTuple|Tuple|list)"

# The first pattern that Numba's message holds gives the advice, with its groups filled in.
_ADVICE = [
    (r"(`\w+\(.*\)` can't take (?:\(.*\)|this)\..*)", "{0}"),  # a `refusal`
    (r"setitem\(readonly|Cannot modify readonly", f"All instances share this array, so it is read-only. {_SHARED}"),
    (
        _INDEX + r"\((?:[^()]|\([^()]*\))*\)(?:<iv=.*>)?, (?:float\d+[,)]|(?:Uni)?Tuple\((?:[^()]|\(\d+\))*float\d)",
        "An index must be a whole number, so put `int(...)` round it. Actions and the result of `/` are floats.",
    ),
    (
        r"(?:int|float)\((?:readonly )?(?:nested)?array",
        "This is an array, not one number. An action is `actions[player, part]`.",
    ),
    (r"getitem\((?:int|uint|float|bool)\d*,", "This is one number, so it can't be indexed. Is its shape in `fields`?"),
    (r"setitem\((?:int|uint|float|bool)\d*,", "This is one number, so it can't be indexed. Is its shape in `fields`?"),
    (r"cannot index .* with (\d) indices", "This array has too few dimensions for {0} indices."),
    (_MIXED_TUPLE, f"This {_ALIKE}"),
    (r"setitem\((?:Uni)?Tuple", f"A tuple can't be changed. {_SHARED}"),
    (
        r"setitem\(.*, (?:Literal\[int\]\(\d+\)|u?int\d+), (?:readonly )?(?:nested)?array",
        "This puts an array where one number belongs. An action is `actions[player, part]`.",
    ),
    (
        r"Cannot resolve setattr|setitem\(nestedarray.*slice"
        r"|Cannot cast (?:Literal\[str|unicode_type|array|nestedarray|list|\w*Tuple)",
        "This value doesn't fit the field's type and shape in `fields`.",
    ),
    (r"Cannot unify (.+?) and (.+?) for '(\w+)", "`{2}` is {0} in one place and {1} in another. Keep to one type."),
    (r"Can't unify return type", "This function returns different types in different places. Keep to one."),
    (r"CONVERT_VALUE|mod\((?:Literal\[str\]|unicode_type)|attribute 'format'", TEXT),
    (
        r"list\(undefined\)|DictType\[undefined|LiteralStrKeyDict|LiteralList|list\(",
        f"This can't be compiled. {_CONTAINERS}",
    ),
    (r"closure|yield", "Generators and nested functions that are passed on can't be compiled. Write a loop."),
    (r"CALL_FUNCTION_EX", "A call can't have both a `*` and keywords in compiled code. Unpack the values before it."),
    (r"UNPACK_EX", "Compiled code can't gather values with a `*`. Name each one, or take a slice."),
    (r"Untyped global name '(any|all)'", "`{0}` can't be used in compiled code. An array has `.{0}()`."),
    (r"Untyped global name '(\w+)'", "`{0}` can't be used in compiled code."),
    (r"Use of unsupported NumPy function '([\w.]+)'", "`{0}` can't be used in compiled code."),
    (r"Variable '(\w+)' is not defined", "`{0}` is used before it has a value."),
    (r"missing a required argument: '(\w+)'", "This call lacks the argument `{0}`."),
    (r"too many (?:positional )?arguments", "This call has too many arguments."),
    (r">>> (\w+)\((.*)\)\n", "`{0}` can't take ({1}) in compiled code."),
]


def require_compilable(function: FunctionType, arguments: Sequence[Any]) -> None:
    """Refuse global names that Numba would explain badly, or would accept and so spoil the game."""
    for code in _codes(function.__code__):
        instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
        for index, instruction in enumerate(instructions):
            problem = None
            if instruction.opname == "STORE_GLOBAL":
                problem = f"Thousands of instances would share the global `{instruction.argval}`. {_SHARED}"
            elif instruction.opname == "IMPORT_NAME":
                problem = "Compiled code can't import. Move this to the top of the file."
            elif instruction.opname == "FORMAT_WITH_SPEC":
                problem = TEXT
            elif instruction.opname == "LOAD_GLOBAL":
                lookups = itertools.takewhile(lambda each: each.opname == "LOAD_ATTR", instructions[index + 1 :])
                problem = _misuse(function, [instruction.argval, *(each.argval for each in lookups)], arguments)
            if problem:
                line = instruction.positions and instruction.positions.lineno
                raise mistake((code.co_filename, line or code.co_firstlineno), problem)


def translate(error: Exception, function: FunctionType, role: str | None) -> GameError:
    """Numba's `error` in compiling `function`."""
    message = re.sub(r"\x1b\[[\d;]*m", "", str(error))
    said = re.sub(r'\nFile ".*\n(?:.*\n){0,3}?\s*\^\n', "\n", message)  # without the source that it quotes
    working = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, KeyError) and isinstance(working[-1], types.Record):
        advice = _unknown_field(error.args[0], list(working[-1].fields))
    elif role == "step" and "unify return type" in said:
        advice = "`step` must return PLAYING, ENDED or TRUNCATED, and nothing else."
    else:
        advice = _unknown_member(said) or _advice(said)
    if "CALL_FUNCTION_EX" in said and (call := _call_with_star_and_keywords(function)):
        return mistake(call, advice)
    return mistake(_where([error, *reversed(working)], function), advice)


def refusal(function: FunctionType, arguments: Sequence[Any], error: Exception) -> str:
    """For one of the kit's functions, whose insides are no help to the user."""
    usage = f"`{function.__name__}({', '.join(inspect.signature(function).parameters)})`"
    if re.search(_MIXED_TUPLE, str(error)):
        return f"{usage} can't take this. A {_ALIKE}"
    return f"{usage} can't take ({', '.join(_short(str(each)) for each in arguments)})."


def _call_with_star_and_keywords(function: FunctionType) -> Place | None:
    """Numba's error for it has no location."""
    for code in _codes(function.__code__):
        for before, each in itertools.pairwise(dis.get_instructions(code)):
            if each.opname == "CALL_FUNCTION_EX" and before.opname != "PUSH_NULL":  # which stands for no keywords
                return code.co_filename, each.line_number or code.co_firstlineno
    return None


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _misuse(function: FunctionType, path: list[str], arguments: Sequence[Any]) -> str | None:
    """What is wrong with a global name and the attributes that follow it."""
    name, value = path[0], function.__globals__.get(path[0], getattr(builtins, path[0], _UNDEFINED))
    if value is _UNDEFINED:
        return _undefined(function, name, arguments)
    for attribute in path[1:]:
        if not (isinstance(value, ModuleType) or is_namespace(value)) or _home(value) in _BY_MODULE:
            break
        if not hasattr(value, attribute):
            return f"`{name}` has no '{attribute}'. {nearest(attribute, dir(value))}".strip()
        name, value = f"{name}.{attribute}", getattr(value, attribute)
    if value is breakpoint:
        return _DEBUGGER
    for module, advice in _BY_MODULE.items():
        if f"{_home(value)}.".startswith(f"{module}."):
            return advice.format(name=".".join(path))
    if isinstance(value, list | dict | set):
        kind = type(value).__name__
        return f"Compiled code can't use the global {kind} `{name}`. Make it a tuple or a NumPy array. {_SHARED}"
    return None


def _home(value: Any) -> str:
    """The module that it is, or that it comes from."""
    if isinstance(value, ModuleType):
        return value.__name__
    owner = getattr(value, "__self__", None)
    return _home(owner) if owner is not None else getattr(value, "__module__", None) or type(value).__module__


def _undefined(function: FunctionType, name: str, arguments: Sequence[Any]) -> str:
    if name == "self":
        return _NO_SELF
    records = _records(dict(zip(function.__code__.co_varnames, arguments, strict=False)))
    if owner := next((key for key, record in records.items() if name in record.fields), None):
        return f"`{name}` isn't defined. Did you mean '{owner}.{name}'?"
    owner = function.__qualname__.rpartition(".")[0]
    if owner and hasattr(function.__globals__.get(owner), name):
        return f"`{name}` isn't defined. Did you mean '{owner}.{name}'?"
    hint = how_to_define(name, [*function.__code__.co_varnames, *function.__globals__])
    return f"`{name}` isn't defined. {hint}".strip()


def _records(variables: dict[str, Any]) -> dict[str, Any]:
    """The records among these types and their named tuples, by how the code would write them."""
    records = {name: kind for name, kind in variables.items() if isinstance(kind, types.Record)}
    for name, kind in variables.items():
        if isinstance(kind, types.containers.BaseNamedTuple):
            records |= _records({f"{name}.{field}": item for field, item in zip(kind.fields, kind, strict=True)})
    return records


def _unknown_member(message: str) -> str | None:
    if not (found := re.search(r"Unknown attribute '(?P<name>\w+)' of type (?P<owner>.*)", message)):
        listed = re.search(r"Field '(\w+)' was not found in record with fields \((.*)\)", message)
        return listed and _unknown_field(listed[1], re.findall(r"'(\w+)'", listed[2]))
    name, owner = found["name"], found["owner"]
    if owner.startswith("World("):
        is_rule = re.search(rf"[(,]{name}\[type=", owner)
        hint = f"Did you mean 'world.rules.{name}'?" if is_rule else suggest(name, ["rules", "levels"])
        return f"`world` has no '{name}'. {hint}"
    if owner.startswith("Module("):
        return f"`{name}` can't be used in compiled code."
    if "clip" in message and re.match(r"(?:float|u?int)\d", owner):
        return "`np.clip` takes only arrays in compiled code. For one number, write `min(max(x, low), high)`."
    return None if name == "format" else f"A value of type {_short(owner)} has no '{name}' in compiled code."


def _unknown_field(name: str, fields: list[str]) -> str:
    if "first_level" in fields:
        return f"`world.rules` has no parameter '{name}': it holds the numbers in `Parameters`. {suggest(name, fields)}"
    return f"There is no field '{name}'. {nearest(name, fields) or 'Add it to `fields`.'}"


def _advice(message: str) -> str:
    for pattern, advice in _ADVICE:
        if found := re.search(pattern, message):
            return advice.format(*map(_short, found.groups(""))) if found.groups() else advice
    lines = [line.strip() for line in message.splitlines() if line.strip() and not line.startswith("Failed in")]
    return f"Numba can't compile this: {_short(lines[0]) if lines else 'it gives no reason'}"


def _short(words: str) -> str:
    """Without the details that make Numba's names for types so long."""
    words = re.sub(r"Record\(.*;(?:True|False)\)", "record", words)
    words = re.sub(r"(?:readonly )?(?:nested)?array\((\w+), (?:\([^()]*\)|[^()])*\)", r"\1 array", words)
    words = re.sub(r"Literal\[(\w+)\]\([^()]*\)", r"\1", words).replace("unicode_type", "str")
    return words if len(words) <= 200 else f"{words[:200]}..."


def _where(witnesses: list[Any], function: FunctionType) -> Place | None:
    """An error of Numba's own has a location. For another, the work that it interrupted has."""
    file = function.__code__.co_filename
    if said := re.search(rf"Raised from {re.escape(file)} \((\d+)", str(witnesses[0])):
        return file, int(said[1])
    for each in witnesses:
        location = getattr(each, "loc", None)
        if isinstance(location, ir.Loc) and location.filename == file:
            return file, location.line
    return place_of(function)
