"""YAML text to plain data and back, keeping the line of every key."""

import logging
import re
from collections.abc import Callable
from typing import Any

import yaml

from playfield.config.fields import KeyPath
from playfield.spec.errors import PlayfieldError

MAX_DEPTH = 32
MAX_VALUES = 50_000

_TAG = "tag:yaml.org,2002:"
_EXPONENT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)[eE][-+]?[0-9]+$")
_NOT_DECIMAL = re.compile(r"^[-+]?0[0-9_xb]|:")  # YAML 1.1 would read 010 as 8, and 1:30 as 90
_TOO_DEEP = f"this is nested more than {MAX_DEPTH} deep, or is an alias that contains itself."
_TOO_LARGE = f"there are more than {MAX_VALUES:,} values, counting what aliases repeat."

# Fragments of PyYAML's complaints, and what they usually mean.
_PLAIN_WORDS = {
    r"character '\t'": "there is a tab here, and YAML takes only spaces.",
    "character '`'": "a backtick can't start a key or a value. Remove any ``` lines that were copied with the text.",
    "mapping values are not allowed": "unexpected ':'. Check the indentation, and that the line above has its colon.",
    "expected <block end>": "the indentation does not line up with the lines above, or there is stray text.",
    "could not find expected ':'": "expected 'key: value', with a space after the colon.",
    "double-quoted scalar": "a backslash in double quotes starts an escape. Put Windows paths in single quotes.",
    "quoted scalar": "a quote is not closed.",
    "while parsing a flow": "a bracket is not closed, or a comma is missing.",
    "expected a single document": "a second document starts here. Remove the '---'.",
}


class _Loader(yaml.SafeLoader):
    """Stops at the limits while parsing, before time or stack is spent on the rest."""

    depth = composed = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        self.composed += 1
        _check_limits(self.depth, self.composed // 2, self.get_mark())  # keys are nodes too
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _Dumper(yaml.SafeDumper):
    """Quotes the text that `_Loader` would take for a number."""


for _dialect in (_Loader, _Dumper):  # YAML 1.1 takes 3e-4 for text
    _dialect.add_implicit_resolver(_TAG + "float", _EXPONENT, list("-+.0123456789"))


class _Refusal(yaml.MarkedYAMLError):
    """Valid YAML that we do not read."""

    def __init__(self, problem: str, mark: Any) -> None:
        super().__init__(problem=problem, problem_mark=mark)


class _Reader:
    """Builds data from nodes. Keys are always text, and every alias becomes a copy."""

    def __init__(self, place: Callable[[int], str]) -> None:
        self.place = place
        self.places: dict[KeyPath, str] = {}
        self.warnings: dict[str, None] = {}
        self.values = 0

    def read(self, node: yaml.Node, path: KeyPath = (), depth: int = 1) -> Any:
        self._spend(node, depth)
        if not node.tag.startswith(_TAG) or node.tag.startswith(_TAG + "python"):
            raise _Refusal(f"the tag '{node.tag}' is not allowed: a config holds only plain values.", node.start_mark)
        if isinstance(node, yaml.ScalarNode):
            return _read_scalar(node)
        if isinstance(node, yaml.SequenceNode):
            children: dict[Any, tuple[yaml.Node, yaml.Node]] = {i: (item, item) for i, item in enumerate(node.value)}
        else:
            children = self._entries(node, depth)
        self.places |= {(*path, key): self.place(start.start_mark.line + 1) for key, (start, _) in children.items()}
        data = {key: self.read(child, (*path, key), depth + 1) for key, (_, child) in children.items()}
        return list(data.values()) if isinstance(node, yaml.SequenceNode) else data

    def _entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """The key and value nodes of a mapping by name, including those that `<<` merges into it."""
        if not isinstance(node, yaml.MappingNode):
            raise _Refusal("'<<' merges only sections.", node.start_mark)
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _Refusal("a key must be a name, not a list or a section.", key.start_mark)
            if key.tag == _TAG + "merge":
                for source in reversed(value.value) if isinstance(value, yaml.SequenceNode) else [value]:
                    self._spend(source, depth + 1, count=1 + len(source.value))
                    merged |= self._entries(source, depth + 1)
                continue
            if key.value in own:
                here, earlier = self.place(key.start_mark.line + 1), own[key.value][0].start_mark.line + 1
                self.warnings[f"{here}: '{key.value}' is also on line {earlier}. The last one counts."] = None
            own[key.value] = key, value
        return merged | own

    def _spend(self, node: yaml.Node, depth: int, count: int = 1) -> None:
        self.values += count
        _check_limits(depth, self.values, node.start_mark)


def log_warning(message: str) -> None:
    logging.getLogger("playfield").warning(message)


def read_yaml(
    text: bytes | str, place: Callable[[int], str], warn: Callable[[str], None] = log_warning
) -> tuple[Any, dict[KeyPath, str]]:
    """The data in `text`, and where each key was written. `place` words a line number for the user."""
    reader = _Reader(place)
    try:
        root = yaml.compose(text, Loader=_Loader)
        data = None if root is None else reader.read(root)
    except yaml.MarkedYAMLError as error:
        line, problem = _explain(error)
        raise PlayfieldError(f"{place(line)}: {problem}") from None
    except yaml.YAMLError, ValueError, OverflowError:  # bad bytes, or an escape that is no character
        raise PlayfieldError(f"{place(0)}: this is not readable as text. Save it as UTF-8.") from None
    for warning in reader.warnings:
        warn(warning)
    return data, reader.places


def read_word(text: str) -> Any:
    """One unquoted value: a number, true, false or null, or else the text itself, whatever marks it holds."""
    tag = _Loader("").resolve(yaml.ScalarNode, text, (True, False))
    return _read_scalar(yaml.ScalarNode(tag, text))


def write_yaml(data: Any) -> str:
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, width=120)


def _read_scalar(node: yaml.ScalarNode) -> Any:
    kind = node.tag.removeprefix(_TAG)
    if kind in ("null", "bool") or (kind in ("int", "float") and not _NOT_DECIMAL.search(node.value)):
        try:
            return yaml.constructor.SafeConstructor().construct_object(node)
        except ValueError, LookupError:  # a false tag, or thousands of digits: the schema refuses the text
            pass
    return node.value


def _check_limits(depth: int, values: int, mark: Any) -> None:
    if depth > MAX_DEPTH or values > MAX_VALUES:
        raise _Refusal(_TOO_DEEP if depth > MAX_DEPTH else _TOO_LARGE, mark)


def _explain(error: yaml.MarkedYAMLError) -> tuple[int, str]:
    """The line of a syntax error, and its likely cause."""
    # The scanner notices an unfinished thing only later; the line where it began is the one to mend.
    unfinished = (error.context or "").startswith(("while scanning a", "while parsing a flow"))
    mark = error.context_mark if unfinished and error.context_mark else error.problem_mark
    line = mark.line + 1 if mark else 0
    if isinstance(error, _Refusal):
        return line, str(error.problem)
    lines_so_far = (mark.buffer or "").splitlines()[:line] if mark else []
    for number, text in enumerate(lines_so_far, start=1):
        if re.match(r"[ \w-]*:?\xa0", text):  # pasted from a web page; the parser trips only on a later line
            return number, "there is a no-break space here. Replace it with an ordinary one."
    complaint = f"{error.context} {error.problem}"
    causes = (words for fragment, words in _PLAIN_WORDS.items() if fragment in complaint)
    return line, next(causes, f"this is not valid YAML ({error.problem}).")
