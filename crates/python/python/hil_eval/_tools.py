"""Checking, explaining, planning and inferring."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

from . import _native
from ._base import Diagnostic, Range
from ._configs import sources
from ._settings import (
    File,
    Limits,
    Markers,
    Options,
    Paths,
    Settings,
    Source,
    fields_by_path,
    file,
    require_among,
    source,
    texts,
)


def check(
    *layers: Source, scope: Source | None = None, as_set: Paths = (), **options: Unpack[Options]
) -> list[Diagnostic]:
    """The mistakes in every branch of the layers or the `module`, found with no values."""
    settings = Settings(options, Options, scope, as_set)
    return _native.check(sources(layers, settings), settings)


@dataclass(frozen=True, slots=True)
class Explanation:
    """Where a key gets its value, or what it waits for. `str` gives text for people.

    A source is a place in a file, or the name of an override or an environment variable.
    """

    key: str
    known: bool
    value: Any = field(repr=False)
    waits_for: list[str]
    residual: str | None = field(repr=False)
    source: Range | str | None
    overrides: list[Range | str]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def explain(
    key: str,
    *layers: Source,
    scope: Source | None = None,
    as_set: Paths = (),
    **options: Unpack[Options],
) -> Explanation:
    """Explains a key of the layers, or any expression."""
    settings = Settings(options, Options, scope, as_set)
    return Explanation(**_native.explain(key, sources(layers, settings), settings))


@dataclass(frozen=True, slots=True)
class Edit:
    """One of the smallest changes that lead from the earlier data to the new."""

    action: Literal["add", "remove", "update"]
    path: str
    before: Any = field(repr=False)
    after: Any = field(repr=False)


@dataclass(frozen=True, slots=True)
class Plan:
    """What would change. `str` gives Terraform's form, in which secrets are hidden."""

    has_changes: bool
    edits: list[Edit]
    _text: str = field(repr=False)
    _json: str = field(repr=False)

    def __str__(self) -> str:
        return self._text

    def to_json(self) -> str:
        """The edits and Terraform's change objects, with sensitive values in the clear."""
        return self._json


def plan(
    *layers: Source,
    before: Source | None = None,
    scope: Source | None = None,
    as_set: Paths | Mapping[str, Paths] = (),
    ignore: Paths = (),
    **options: Unpack[Options],
) -> Plan:
    """What would change from the data `before` to the filled-in layers.

    `as_set` lists the paths whose order means nothing, or maps each to the keys that identify an
    element. `ignore` lists those that keep their earlier value.
    """
    settings = Settings(options, Options, scope)
    sets = fields_by_path(
        as_set if isinstance(as_set, Mapping) else dict.fromkeys(texts(as_set), ())
    )
    earlier = None if before is None else source(before)
    found = _native.plan(sources(layers, settings), earlier, sets, texts(ignore), settings)
    edits = [Edit(**edit) for edit in found["edits"]]
    return Plan(found["has_changes"], edits, found["text"], found["json"])


@dataclass(frozen=True, slots=True)
class Reference:
    """The input `at` now reads the output `to`."""

    at: str
    to: str


@dataclass(frozen=True, slots=True)
class Skipped:
    """A string that stays literal although other resources have it."""

    at: str
    reason: Literal["ambiguous", "cycle"]
    candidates: list[str]


@dataclass(frozen=True, slots=True)
class Inference:
    """A config with references in it, and the `outputs` that it renders against."""

    config: dict[str, Any] = field(repr=False)
    outputs: dict[str, Any] = field(repr=False)
    references: list[Reference]
    skipped: list[Skipped]


def infer(resources: Source, *, delimiters: Markers = None, **limits: Unpack[Limits]) -> Inference:
    """Turns the literal ids in a state, a Pulumi export or a list back into references."""
    require_among(limits, Limits)
    found = _native.infer(
        source(resources), Settings({**limits, "delimiters": delimiters}, Options)
    )
    references = [Reference(*it) for it in found["references"]]
    skipped = [Skipped(*it) for it in found["skipped"]]
    return Inference(found["config"], found["outputs"], references, skipped)


def rewrite(state: Source, path: File, **limits: Unpack[Limits]) -> str:
    """The text of a .tf file, with references in place of the literals that `state` explains."""
    return _native.rewrite(source(state), file(path), Settings(limits, Limits))
