"""The keyword arguments that calls share, and their form for the native part."""

import difflib
import errno
import os
import stat
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeAlias, TypedDict

from ._base import usage_error

File: TypeAlias = str | os.PathLike[str]
Files: TypeAlias = File | Iterable[File]
Source: TypeAlias = File | Mapping[str, Any]
Paths: TypeAlias = str | Iterable[str]
Markers: TypeAlias = Literal["angle", "brace", "both", "shell"] | None


class Limits(TypedDict, total=False):
    """Keyword arguments that change the limits, as the `--max-…` flags do."""

    max_nesting: int
    max_file_bytes: int
    max_bytes: int
    max_steps: int
    max_number_bits: int


class Values(Limits, total=False):
    """Keyword arguments that say what expressions can read and call."""

    variables: Mapping[str, Any] | None
    var_files: Files
    unknown: Paths
    sensitive: Paths
    functions: Mapping[str, Callable[..., Any]] | None
    allow_env: bool
    env_files: Files
    allow_read: Files
    state: Source | None
    provider_schemas: Files
    mocks: Files


class Options(Values, total=False):
    """The keyword arguments of `load` and its like."""

    module: File | None
    overrides: Mapping[str, Any] | None
    unset: Paths
    env_prefix: Paths | None
    merge_keys: Mapping[str, Paths] | None
    delimiters: Markers
    format: Literal["json", "yaml", "toml", "hcl", "env", "text"] | None


class Settings:
    """The checked keyword arguments of one call."""

    def __init__(
        self,
        given: Mapping[str, Any],
        allowed: type[Limits],
        scope: Source | None = None,
        as_set: Paths = (),
    ) -> None:
        require_among(given, allowed)
        get = given.get
        self.scope = None if scope is None else source(scope)
        self.as_set = texts(as_set)
        self.variables = _entries(get("variables"))
        self.var_files = _files(get("var_files"))
        self.unknown = texts(get("unknown"))
        self.sensitive = texts(get("sensitive"))
        self.functions = _entries(get("functions"))
        self.allow_env = get("allow_env", False)
        self.env_files = _files(get("env_files"))
        self.allow_read = _files(get("allow_read"), is_folder=True)
        self.state = None if get("state") is None else source(given["state"])
        self.provider_schemas = _files(get("provider_schemas"))
        self.mocks = _files(get("mocks"))
        self.module = None if get("module") is None else file(given["module"], is_folder=True)
        self.overrides = _entries(get("overrides"))
        self.unset = texts(get("unset"))
        self.env_prefix = texts(get("env_prefix"))
        self.merge_keys = fields_by_path(get("merge_keys"))
        self.delimiters = next(iter(texts(get("delimiters"))), None)
        self.format = next(iter(texts(get("format"))), None)
        self.max_nesting = _limit(given, "max_nesting", 10_000)
        self.max_file_bytes = _limit(given, "max_file_bytes", 2**64 - 1)
        self.max_bytes = _limit(given, "max_bytes", 2**64 - 1)
        self.max_steps = _limit(given, "max_steps", 2**64 - 1)
        self.max_number_bits = _limit(given, "max_number_bits", 2**32 - 1)
        for name, function in self.functions:
            if not callable(function):
                raise TypeError(f"the function {name!r} is not callable")
        if self.module is None and (self.state or self.provider_schemas or self.mocks):
            raise usage_error("`state`, `provider_schemas` and `mocks` need a `module`")


def require_among(given: Mapping[str, Any], allowed: type[Limits]) -> None:
    if unexpected := given.keys() - allowed.__annotations__.keys():
        name = min(unexpected)
        near = difflib.get_close_matches(name, allowed.__annotations__)
        hint = f"; did you mean {near[0]!r}?" if near else ""
        raise TypeError(f"unexpected keyword argument {name!r}{hint}")


def source(given: Source) -> str | Mapping[str, Any]:
    return given if isinstance(given, Mapping) else file(given)


def source_list(given: Source | Iterable[Source]) -> list[Source]:
    several = [given] if isinstance(given, str | os.PathLike | Mapping) else given
    return [source(one) for one in several]


def file(given: File, is_folder: bool = False) -> str:
    """The path as text. A file that is missing raises what `open` would, and is not opened."""
    name = os.fsdecode(given)
    try:
        mode = os.stat(name).st_mode
    except ValueError:
        raise OSError(errno.EINVAL, "no file can have this name") from None
    if stat.S_ISDIR(mode) != is_folder:
        problem = errno.ENOTDIR if is_folder else errno.EISDIR
    elif not os.access(name, os.R_OK):
        problem = errno.EACCES
    else:
        return name
    raise OSError(problem, os.strerror(problem), name)


def _files(given: Files | None, is_folder: bool = False) -> list[str]:
    several = [given] if isinstance(given, str | os.PathLike) else given or ()
    return [file(one, is_folder) for one in several]


def texts(given: Paths | None) -> list[str]:
    several = [given] if isinstance(given, str) else list(given or ())
    for text in several:
        if not isinstance(text, str):
            raise TypeError(f"expected a string, not {type(text).__name__}")
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise usage_error("a string holds a lone surrogate, so it is no Unicode text")
    return several


def fields_by_path(given: Mapping[str, Paths] | None) -> list[tuple[str, list[str]]]:
    return [(texts(path)[0], texts(fields)) for path, fields in _entries(given)]


def _entries(given: Mapping[str, Any] | None) -> list[tuple[str, Any]]:
    if given is None:
        return []
    if not isinstance(given, Mapping) or not all(isinstance(key, str) for key in given):
        raise TypeError("expected a mapping whose keys are strings")
    return list(given.items())


def _limit(given: Mapping[str, Any], name: str, most: int) -> int | None:
    limit: int | None = given.get(name)
    if limit is not None and not 1 <= limit <= most:
        raise usage_error(f"`{name}` must be from 1 to {most}")
    return limit
