"""Loading layers, evaluating an expression, and configs that are parsed once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, Unpack, overload

from . import _native
from ._base import usage_error
from ._into import convert
from ._settings import (
    Limits,
    Markers,
    Options,
    Paths,
    Settings,
    Source,
    Values,
    require_among,
    source,
    source_list,
    texts,
)

T = TypeVar("T")


@overload
def load(
    *layers: Source,
    into: type[T],
    scope: Source | None = None,
    as_set: Paths = (),
    **options: Unpack[Options],
) -> T: ...
@overload
def load(
    *layers: Source,
    into: None = None,
    scope: Source | None = None,
    as_set: Paths = (),
    **options: Unpack[Options],
) -> Any: ...
def load(
    *layers: Source,
    into: type[Any] | None = None,
    scope: Source | None = None,
    as_set: Paths = (),
    **options: Unpack[Options],
) -> Any:
    """Merges the layers, fills in their expressions, and gives plain dicts in file order.

    A layer is a path, or a mapping whose strings are templates as a file's are. A later one wins.
    Strings in `scope`, `variables` and `overrides` are never templates. With `into`, a dataclass
    or a pydantic model, the result is an instance of that. A value that is unknown is an error.
    """
    settings = Settings(options, Options, scope, as_set)
    config, loaded = _native.load(sources(layers, settings), settings)
    return config if into is None else convert(config, into, loaded)


def sources(layers: Iterable[Source], settings: Settings) -> list[Source]:
    found: list[Source] = [source(layer) for layer in layers]
    if not found and settings.module is None:
        if not (settings.overrides or settings.env_prefix):
            raise usage_error("give at least one layer, or a `module`")
        found.append({})
    return found


def evaluate(
    expression: str,
    scope: Source | None = None,
    *,
    layers: Source | Iterable[Source] = (),
    as_set: Paths = (),
    **options: Unpack[Options],
) -> Any:
    """The value of an expression or a template, with `UNKNOWN` for each part that is not known.

    >>> evaluate("max(xs...)", {"xs": [1, 2]})
    2
    """
    settings = Settings(options, Options, scope, as_set)
    return _native.evaluate(expression, source_list(layers), settings)


@dataclass(frozen=True, slots=True)
class Variable:
    """Something that a config refers to. Its `key` is what a scope calls it."""

    key: str
    kind: str
    used_by: list[str]
    in_document: bool


@dataclass(frozen=True, slots=True)
class Interpolated:
    """A filled-in config. `config` leaves out the unknown keys, and `tree` has `UNKNOWN` there."""

    config: Any = field(repr=False)
    tree: Any = field(repr=False)
    unknown_keys: list[str]


class RawConfig:
    """A tree whose strings are parsed once, to be filled in many times and from many threads.

    It can be pickled, in a format that every later release reads.
    """

    __module__ = "hil_eval"
    __slots__ = ("_as_set", "_limits", "_raw", "_sensitive")

    def __init__(
        self,
        tree: Any,
        *,
        delimiters: Markers = None,
        sensitive: Paths = (),
        as_set: Paths = (),
        **limits: Unpack[Limits],
    ) -> None:
        require_among(limits, Limits)
        self._sensitive, self._as_set, self._limits = texts(sensitive), texts(as_set), limits
        options = {**limits, "delimiters": delimiters, "sensitive": self._sensitive}
        self._raw = _native.Raw(tree, Settings(options, Options, as_set=self._as_set))

    @property
    def variables(self) -> list[Variable]:
        """What its templates refer to, once each, sorted by key."""
        return [Variable(*it) for it in self._raw.variables(Settings(self._limits, Limits))]

    def interpolate(self, scope: Source | None = None, **options: Unpack[Values]) -> Interpolated:
        """Fills in every expression. The marks that it was given apply to `scope` too."""
        sensitive = self._sensitive + texts(options.get("sensitive"))
        given = {**self._limits, **options, "sensitive": sensitive}
        settings = Settings(given, Values, scope, self._as_set)
        return Interpolated(*self._raw.interpolate(settings, self._sensitive + self._as_set))

    def __getstate__(self) -> tuple[str, list[str], list[str], Mapping[str, Any]]:
        stored = self._raw.to_stored(Settings(self._limits, Limits))
        return stored, self._sensitive, self._as_set, self._limits

    def __setstate__(self, state: tuple[str, list[str], list[str], Limits]) -> None:
        stored, self._sensitive, self._as_set, self._limits = state
        self._raw = _native.Raw.from_stored(stored, Settings(self._limits, Limits))

    def __repr__(self) -> str:
        return f"<hil_eval.RawConfig with {len(self.variables)} variables>"
