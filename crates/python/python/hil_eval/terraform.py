"""The resources of a Terraform project, with no init, provider or network."""

from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

from . import _native
from ._base import Diagnostic, Range
from ._settings import File, Options, Paths, Settings, Source, Values, require_among

__all__ = ["Project", "Resource", "UnresolvedModule", "load"]


@dataclass(frozen=True, slots=True)
class Resource:
    """One instance of a resource or a data source.

    `values` has the attributes that can be told, with `UNKNOWN` for those that are not known yet.
    `ranges` has the place of each that is written. Files are named from the root module's folder.
    If `instances_known` is false, it stands for any number of instances.
    """

    address: str
    action: Literal["create", "read", "update", "delete", "forget", "no-op"]
    range: Range | None
    module_address: str | None = field(repr=False)
    mode: Literal["managed", "data"] = field(repr=False)
    type: str = field(repr=False)
    name: str = field(repr=False)
    index: int | str | None = field(repr=False)
    values: Any = field(repr=False)
    before: Any = field(repr=False)
    ranges: dict[str, Range] = field(repr=False)
    references: list[str] = field(repr=False)
    instances_known: bool = field(repr=False)


@dataclass(frozen=True, slots=True)
class UnresolvedModule:
    """A call of a module that is not installed, so that its resources are missing."""

    address: str
    source: str | None = field(repr=False)
    arguments: dict[str, Any] = field(repr=False)


class Project:
    """What `load` gives. What an error in `diagnostics` spoils is unknown."""

    resources: list[Resource]
    outputs: dict[str, Any]
    unresolved_modules: list[UnresolvedModule]
    diagnostics: list[Diagnostic]

    def __init__(self, settings: Settings) -> None:
        self._settings, self._listing = settings, _native.Listing(settings)
        found = self._listing.fields(settings)
        self.resources = [Resource(**it) for it in found["resources"]]
        self.unresolved_modules = [UnresolvedModule(**it) for it in found["unresolved_modules"]]
        self.outputs, self.diagnostics = found["outputs"], found["diagnostics"]

    def to_json(self) -> str:
        """As `terraform show -json` prints a plan, with sensitive values in the clear."""
        return self._listing.to_json(self._settings)

    def __repr__(self) -> str:
        counts = f"{len(self.resources)} resources and {len(self.diagnostics)} diagnostics"
        return f"<hil_eval.terraform.Project with {counts}>"


def load(
    folder: File, *, scope: Source | None = None, as_set: Paths = (), **options: Unpack[Values]
) -> Project:
    """Lists every resource instance of the module in `folder`, and of those that it calls.

    It goes on past errors. Each diagnostic is kept in the result, and issued as a warning.
    """
    require_among(options, Values)
    return Project(Settings({**options, "module": folder}, Options, scope, as_set))
