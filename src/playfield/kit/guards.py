"""What is compiled into a user's game, so that a mistake stops it with the line instead of giving wrong results.

Numba's own bounds checks say neither where nor which index, and nothing can interrupt a compiled loop.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

from numba.core import cgutils, compiler, errors, ir, ir_utils, lowering, types
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NativeLowering

from playfield.kit import hints
from playfield.kit.mistakes import GameError, is_users, mistake
from playfield.spec.errors import PlayfieldError

MOST_TURNS = 10_000_000  # of the `while` loops in one call of a function

_MARK = "\0"  # round an explanation, which each caller's compilation wraps in more of Numba's words
_STATUSES = "PLAYING, ENDED or TRUNCATED"
_UNPRINTABLE = types.Float, types.Array, types.containers.BaseTuple
_OUTPUTS = {"reset": "state", "observe": "frame", "script": "action", "look": "scene"}


class OutOfBounds(IndexError):
    def __str__(self) -> str:
        name, axis, index, size = self.args
        return f"index {index} is outside {name}, which has {size} {'values' if axis < 0 else f'along axis {axis}'}"


class BadStatus(ValueError):
    def __str__(self) -> str:
        return f"`step` returned {self.args[0]}, and must return {_STATUSES}"


class EndlessLoop(RuntimeError):
    def __str__(self) -> str:
        return f"this loop went round {MOST_TURNS:,} times, so it probably never ends"


@contextlib.contextmanager
def explaining() -> Iterator[None]:
    """Raise only the explanation of a failure to compile."""
    try:
        yield
    except errors.NumbaError as error:
        if _MARK not in str(error):
            raise
        raise GameError(str(error).split(_MARK)[1]) from None


class GuardingCompiler(compiler.CompilerBase):  # type: ignore[misc]
    """For the copies that `kit.compiling` makes, which have their `original` and their `role` in the game."""

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [(_GuardingPass if each is NativeLowering else each, why) for each, why in pipeline.passes]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        original, arguments = function.original, self.state.args
        if is_users(original):
            hints.require_compilable(original, arguments)
        try:
            return super().compile_extra(function)
        except PlayfieldError, errors.ForceLiteralArg:
            raise
        except errors.NumbaError as error:  # it stays Numba's, since the caller may try again with other types
            if _MARK not in str(error) and is_users(original):
                error.patch_message(f"{_MARK}{hints.translate(error, original, function.role)}{_MARK}")
            elif _MARK not in str(error):
                error.patch_message(hints.refusal(original, arguments, error))
            raise
        except Exception as error:
            if not is_users(original):
                raise
            raise hints.translate(error, original, function.role) from None


class _GuardingLower(lowering.Lower):  # type: ignore[misc]
    def pre_lower(self) -> None:
        super().pre_lower()
        self._turns = cgutils.alloca_once(self.builder, cgutils.intp_t)
        self._while_loops = {
            self.blocks[loop.header]: min((self.blocks[each].terminator.loc for each in loop.body), key=_line)
            for loop in compute_cfg_from_blocks(self.blocks).loops().values()
            if not any(self.blocks[loop.header].find_exprs("iternext"))
        }

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        if block in self._while_loops:
            turns = self.builder.add(self.builder.load(self._turns), cgutils.intp_t(1))
            self.builder.store(turns, self._turns)
            with cgutils.if_unlikely(self.builder, self.builder.icmp_signed(">", turns, turns.type(MOST_TURNS))):
                self.return_exception(EndlessLoop, loc=self._while_loops[block])

    def lower_inst(self, statement: Any) -> None:
        value = statement.value if isinstance(statement, ir.Assign) else None
        operation = value.op if isinstance(value, ir.Expr) else None
        if isinstance(statement, ir.SetItem | ir.StaticSetItem | ir.SetAttr):
            self._refuse_rules(statement.target)
        if isinstance(statement, ir.SetAttr) and self._fill_array_field(statement):
            return
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            self._check_index(statement.target, getattr(statement, "index_var", statement.index))
        elif value is not None and operation in ("getitem", "static_getitem"):
            self._check_index(value.value, value.index if operation == "getitem" else value.index_var)
        elif value is not None and operation == "cast":  # only of what is returned
            self._check_result(value.value)
        elif value is not None and operation == "call":
            self._refuse_unprintable(value)
        super().lower_inst(statement)

    def _fill_array_field(self, statement: Any) -> bool:
        """As NumPy does, so that `state.place += state.speed` works. Numba takes only a field of the very same type."""
        record, name, value = statement.target.name, statement.attr, statement.value.name
        kind = self.typeof(record)
        if not (isinstance(kind, types.Record) and isinstance(field := kind.typeof(name), types.npytypes.NestedArray)):
            return False
        array = self.context.get_getattr(kind, name)(self.context, self.builder, kind, self.loadvar(record), name)
        self.context.compile_internal(
            self.builder, _fill, types.none(field, self.typeof(value)), [array, self.loadvar(value)]
        )
        return True

    def _refuse_unprintable(self, call: Any) -> None:
        """Numba would give "<object type:float64>" for its text."""
        is_str = getattr(self.typeof(call.func.name), "typing_key", None) is str
        if is_str and any(isinstance(self.typeof(each.name), _UNPRINTABLE) for each in call.args):
            raise self._mistake(hints.TEXT)

    def _refuse_rules(self, target: Any) -> None:
        if isinstance(kind := self.typeof(target.name), types.Record) and {"levels", "first_level"} <= set(kind.fields):
            raise self._mistake("All instances share `world.rules`, so it can't be changed. Use a field of `state`.")

    def _check_index(self, container: Any, index: Any) -> None:
        kind = self.typeof(container.name)
        if index is None or not isinstance(kind, types.Array | types.containers.BaseTuple):
            return
        index_kind, value = self.typeof(index.name), self.loadvar(index.name)
        is_tuple = isinstance(index_kind, types.containers.BaseTuple)
        parts = zip(index_kind, cgutils.unpack_tuple(self.builder, value), strict=True) if is_tuple else None
        sizes = self._sizes(kind, container)
        for axis, (part_kind, part) in enumerate(parts or [(index_kind, value)]):
            if isinstance(part_kind, types.Integer):
                number, size = self.context.cast(self.builder, part, part_kind, types.intp), sizes[axis]
                # One comparison serves both ends, and lets -1 be the last, as in Python.
                shifted, span = self.builder.add(number, size), self.builder.add(size, size)
                with cgutils.if_unlikely(self.builder, self.builder.icmp_unsigned(">=", shifted, span)):
                    name = self._spelling(container)
                    details = f"`{name}`" if name else "the array", axis if len(sizes) > 1 else -1, number, size
                    self.return_dynamic_exception(OutOfBounds, details, [None, None, *[types.intp] * 2], self.loc)
            elif not isinstance(part_kind, types.misc.SliceType):
                return  # the axes no longer line up, so the rest is left to Numba's check

    def _sizes(self, kind: Any, container: Any) -> list[Any]:
        if isinstance(kind, types.containers.BaseTuple):
            return [cgutils.intp_t(len(kind))]
        array = self.context.make_array(kind)(self.context, self.builder, self.loadvar(container.name))
        return cgutils.unpack_tuple(self.builder, array.shape, kind.ndim)

    def _spelling(self, variable: Any) -> str:
        """As in the source, if it is a name with or without attributes."""
        if not variable.is_temp:
            return variable.unversioned_name.partition(".")[0]
        definition = ir_utils.guard(ir_utils.get_definition, self.func_ir, variable)
        if isinstance(definition, ir.Global | ir.FreeVar):
            return definition.name
        is_attribute = isinstance(definition, ir.Expr) and definition.op == "getattr"
        return f"{owner}.{definition.attr}" if is_attribute and (owner := self._spelling(definition.value)) else ""

    def _check_result(self, result: Any) -> None:
        role, kind = self.func_ir.func_id.func.role, types.misc.unliteral(self.typeof(result.name))
        if role in _OUTPUTS and kind != types.none:
            raise self._mistake(f"What `{role}` returns is lost. It must write into `{_OUTPUTS[role]}` instead.")
        if role != "step":
            return
        if isinstance(kind, types.misc.NoneType | types.misc.Optional):
            raise self._mistake(f"`step` can end here and return nothing. It must always return {_STATUSES}.")
        if kind == types.boolean:
            raise self._mistake(f"`step` must return {_STATUSES}, not a bool: `return ENDED if over else PLAYING`.")
        if not isinstance(kind, types.Integer | types.IntEnumMember):
            raise self._mistake(f"`step` must return only {_STATUSES}. Add the reward to `rewards[player]`.")
        status = self.context.cast(self.builder, self.loadvar(result.name), self.typeof(result.name), types.intp)
        with cgutils.if_unlikely(self.builder, self.builder.icmp_unsigned(">", status, status.type(2))):
            self.return_dynamic_exception(BadStatus, (status,), [types.intp], self.loc)

    def _mistake(self, problem: str) -> GameError:
        return mistake((self.loc.filename, self.loc.line), problem)


def _fill(array: Any, value: Any) -> None:
    array[:] = value


def _line(location: Any) -> int:
    return location.line


@register_pass(mutates_CFG=True, analysis_only=False)
class _GuardingPass(NativeLowering):  # type: ignore[misc]
    _name = "playfield_guarding_lowering"
    lowering_class = _GuardingLower
