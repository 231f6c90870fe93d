"""Turning a loaded config into a dataclass or a pydantic model, with errors that name the place."""

import collections.abc as abc
import dataclasses
import datetime
import decimal
import enum
import inspect
import pathlib
import types
import typing
import uuid
from collections.abc import Callable
from dataclasses import InitVar
from typing import Any, NamedTuple, TypeAlias

from ._base import Diagnostic, Error
from ._native import Loaded

Path: TypeAlias = tuple[str | int, ...]

_BOOLS = {"true": True, "1": True, "false": False, "0": False}
_COLLECTIONS: dict[Any, Callable[[list[Any]], Any]] = {
    list: list,
    tuple: tuple,
    set: set,
    frozenset: frozenset,
    abc.Sequence: list,
    abc.MutableSequence: list,
    abc.Collection: list,
    abc.Iterable: list,
    abc.Set: set,
}
_FROM_TEXT = (pathlib.PurePath, decimal.Decimal, uuid.UUID, enum.Enum, int, float, str)


class _Problem(NamedTuple):
    path: Path
    message: str
    # The user's own code worded it, so it may quote the value.
    may_quote: bool = False
    missing: str | None = None


def convert(config: Any, into: type[Any], loaded: Loaded) -> Any:
    converter = _Converter(loaded)
    result = converter.convert(config, into, ())
    if not converter.problems:
        return result
    diagnostics = [_diagnostic(problem, loaded) for problem in converter.problems]
    raise Error("\n".join(map(str, diagnostics)), diagnostics)


def _diagnostic(problem: _Problem, loaded: Loaded) -> Diagnostic:
    key, place, is_sensitive = loaded.describe(problem.path)
    key = ".".join(part for part in (key, problem.missing) if part)
    is_hidden = problem.may_quote and is_sensitive
    message = "this is refused; the reason could quote a secret" if is_hidden else problem.message
    return Diagnostic("error", "deserialize", message, key or None, place)


def _noun(value: Any) -> str:
    return "null" if value is None else "a map" if isinstance(value, dict) else type(value).__name__


def _set_order(item: Any) -> tuple[bool, Any]:
    return item is None, item if isinstance(item, str | int | float) else repr(item)


def _is_number_for_text(detail: abc.Mapping[str, Any]) -> bool:
    return detail["type"] == "string_type" and type(detail["input"]) in (int, float)


def _replaced(value: Any, texts: dict[Path, str], path: Path) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(it, texts, (*path, key)) for key, it in value.items()}
    if isinstance(value, list):
        return [_replaced(it, texts, (*path, at)) for at, it in enumerate(value)]
    return texts.get(path, value)


class _Converter:
    """Goes on past each problem, so that one error has them all."""

    def __init__(self, loaded: Loaded) -> None:
        self.loaded = loaded
        self.problems: list[_Problem] = []

    def convert(self, value: Any, wanted: Any, path: Path) -> Any:
        origin, arguments = typing.get_origin(wanted) or wanted, typing.get_args(wanted)
        if wanted is Any or wanted is object or isinstance(wanted, typing.TypeVar):
            return value
        # A NewType, or the alias that a `type` statement makes.
        for inner in ("__supertype__", "__value__"):
            if not isinstance(wanted, type) and hasattr(wanted, inner):
                return self.convert(value, getattr(wanted, inner), path)
        if origin is typing.Annotated or origin is typing.Final:
            return self.convert(value, arguments[0], path)
        if origin is typing.Union or origin is types.UnionType:
            return self.union(value, arguments, path)
        if origin is typing.Literal:
            is_listed = any(type(it) is type(value) and it == value for it in arguments)
            return value if is_listed else self.mismatch(value, f"one of {arguments}", path)
        if hasattr(origin, "model_validate") or hasattr(origin, "__pydantic_validator__"):
            return self.model(value, wanted, path)
        if dataclasses.is_dataclass(origin):
            return self.dataclass(value, origin, path)
        if typing.is_typeddict(origin):
            return self.typed_dict(value, origin, path)
        if origin in (dict, abc.Mapping, abc.MutableMapping):
            return self.mapping(value, arguments or (Any, Any), path)
        if origin in _COLLECTIONS:
            return self.collection(value, origin, arguments, path)
        return self.scalar(value, wanted or type(None), path)

    def mismatch(self, value: Any, expected: str, path: Path) -> None:
        self.problems.append(_Problem(path, f"expected {expected}, found {_noun(value)}"))

    def union(self, value: Any, members: tuple[Any, ...], path: Path) -> Any:
        if type(value) in members and not isinstance(value, dict | list | set):
            return value
        if type(value) is int and float in members:
            return float(value)
        attempts = []
        for member in (it for it in members if it is not type(None)):
            attempt = _Converter(self.loaded)
            result = attempt.convert(value, member, path)
            if not attempt.problems:
                return result
            attempts.append(attempt.problems)
        # The member that got furthest is likely the one that was meant.
        self.problems += max(attempts, key=lambda problems: len(problems[0].path))
        return None

    def model(self, value: Any, wanted: Any, path: Path) -> Any:
        import pydantic

        adapter = pydantic.TypeAdapter(wanted)
        try:
            return adapter.validate_python(value)
        except pydantic.ValidationError as error:
            details = error.errors()
        # A version or a password may look like a number.
        numbers = [it["loc"] for it in details if _is_number_for_text(it)]
        texts = {at: text for at in numbers if (text := self.loaded.text((*path, *at)))}
        try:
            if texts:
                return adapter.validate_python(_replaced(value, texts, ()))
        except pydantic.ValidationError as error:
            details = error.errors()
        for it in details:
            missing = str(it["loc"][-1]) if it["type"] == "missing" else None
            is_plain = missing is not None or it["type"].endswith(("_type", "int_parsing"))
            self.problems.append(_Problem((*path, *it["loc"]), it["msg"], not is_plain, missing))
        return None

    def dataclass(self, value: Any, wanted: Any, path: Path) -> Any:
        if not isinstance(value, dict):
            return self.mismatch(value, f"a map for {wanted.__name__}", path)
        hints, count, given = typing.get_type_hints(wanted), len(self.problems), {}
        hints = {name: it.type if isinstance(it, InitVar) else it for name, it in hints.items()}
        for it in inspect.signature(wanted).parameters.values():
            if it.name in value:
                hint = hints.get(it.name, Any)
                given[it.name] = self.convert(value[it.name], hint, (*path, it.name))
            elif it.default is it.empty and it.kind not in (it.VAR_POSITIONAL, it.VAR_KEYWORD):
                self.problems.append(_Problem(path, "this key is missing", missing=it.name))
        try:
            return wanted(**given) if len(self.problems) == count else None
        except (ValueError, AssertionError) as error:
            self.problems.append(_Problem(path, str(error), may_quote=True))
        return None

    def typed_dict(self, value: Any, wanted: Any, path: Path) -> Any:
        if not isinstance(value, dict):
            return self.mismatch(value, f"a map for {wanted.__name__}", path)
        for name in sorted(wanted.__required_keys__ - value.keys()):
            self.problems.append(_Problem(path, "this key is missing", missing=name))
        hints = typing.get_type_hints(wanted)
        known = (name for name in value if name in hints)
        return {name: self.convert(value[name], hints[name], (*path, name)) for name in known}

    def mapping(self, value: Any, wanted: tuple[Any, ...], path: Path) -> Any:
        if not isinstance(value, dict):
            return self.mismatch(value, "a map", path)
        return {
            self.convert(key, wanted[0], (*path, key)): self.convert(it, wanted[1], (*path, key))
            for key, it in value.items()
        }

    def collection(self, value: Any, origin: Any, arguments: tuple[Any, ...], path: Path) -> Any:
        if not isinstance(value, list | set | tuple | frozenset):
            return self.mismatch(value, "a list", path)
        is_fixed = origin is tuple and arguments and arguments[-1] is not Ellipsis
        if is_fixed and len(arguments) != len(value):
            return self.mismatch(value, f"{len(arguments)} items", path)
        wanted = arguments if is_fixed else (arguments[:1] or (Any,)) * len(value)
        # The engine's own order, which paths count in.
        value = sorted(value, key=_set_order) if isinstance(value, set | frozenset) else value
        items = enumerate(zip(value, wanted, strict=True))
        return _COLLECTIONS[origin]([self.convert(it, of, (*path, at)) for at, (it, of) in items])

    def scalar(self, value: Any, wanted: Any, path: Path) -> Any:
        if not isinstance(wanted, type):
            raise TypeError(f"`into` cannot fill in a field of the type {wanted}")
        if type(value) is wanted:
            return value
        if isinstance(value, str | int | float):
            try:
                return self.parsed(value, wanted, path)
            except (ValueError, KeyError, ArithmeticError):
                pass
        return self.mismatch(value, wanted.__name__, path)

    def parsed(self, value: str | float, wanted: type[Any], path: Path) -> Any:
        text = value if isinstance(value, str) else self.loaded.text(path) or str(value)
        if wanted is bool:
            return _BOOLS[value if isinstance(value, str) else ""]
        if issubclass(wanted, enum.Enum):
            by_text = {str(member.value): member for member in wanted}
            return {**wanted.__members__, **by_text}[text]
        if issubclass(wanted, datetime.date | datetime.time):
            return wanted.fromisoformat(text)
        if wanted is int and isinstance(value, float) and value.is_integer():
            return int(value)
        if wanted is type(None):
            raise ValueError
        if not issubclass(wanted, _FROM_TEXT):
            raise TypeError(f"`into` cannot fill in a {wanted.__name__}; use a pydantic model")
        return wanted(text)
