"""What goes in and what comes out."""

import collections
import copy
import pickle
import types
from decimal import Decimal
from pathlib import Path

import hil_eval
import pytest
from hil_eval import UNKNOWN, Error, RawConfig, evaluate, load


@pytest.mark.parametrize(
    "value",
    [
        None,
        True,
        -1,
        2**63,
        -(10**1000),
        0.1,
        1e-300,
        float("inf"),
        "é\0${x}",
        [],
        {},
        [1, ["a"]],
        {"a.b": {"": 1}},
        {"a", "b"},
        {(1, 2)},
        set(),
    ],
)
def test_a_value_comes_back_as_it_was(value):
    result = evaluate("x", {"x": value})
    assert (type(result), result) == (type(value), value)


def test_any_mapping_sequence_path_or_decimal_is_taken():
    given = {"a": range(2), "b": collections.deque([(1,)]), "c": Path("x"), "d": Decimal("0.1")}
    scope = collections.ChainMap({"x": types.MappingProxyType(given)})
    assert evaluate("x", scope) == {"a": [0, 1], "b": [[1]], "c": "x", "d": 0.1}
    assert evaluate("x", {"x": {"a": 1}.keys()}) == {"a"}


def test_numbers_of_a_file_keep_their_kind(write):
    file = write("n.yaml", "a: 1.0\nb: ${a}\nc: ${6 / 3}\nd: ${1 / 3}\ne: 52e98341\nf: v${a}\n")
    assert repr(load(file)) == repr(
        {"a": 1.0, "b": 1.0, "c": 2, "d": 1 / 3, "e": "52e98341", "f": "v1.0"}
    )


def test_keys_keep_the_order_of_their_files(write):
    files = write("a.yaml", "z: {y: 1, x: 2}\nm: ${z}\n"), write("b.toml", "a = 1\nz = {b = 3}\n")
    assert repr(load(*files)) == repr(
        {"z": {"y": 1, "x": 2, "b": 3}, "m": {"y": 1, "x": 2, "b": 3}, "a": 1}
    )
    assert list(RawConfig({"z": "${a}", "a": 1}).interpolate().config) == ["z", "a"]


def test_a_set_of_maps_is_a_list():
    assert evaluate("toset([{a = 2}, {a = 1}])") == [{"a": 1}, {"a": 2}]


def test_given_strings_are_never_templates(write):
    given = {
        "scope": {"s": "${1}"},
        "variables": {"v": "${2}"},
        "overrides": {"o": ["${3}"], "n": "4"},
    }
    config = load(write("a.yaml", "a: ${s}${var.v}\no: 1\nn: 1\n"), **given)
    assert config == {"a": "${1}${2}", "o": ["${3}"], "n": "4"}


def test_the_environment_needs_a_permission_or_a_prefix(write, monkeypatch):
    monkeypatch.setenv("APP_DB__PORT", "81")
    file = write("a.yaml", "db: {port: 80}\nseen: ${env.APP_DB__PORT}\n")
    assert load(file, env_prefix="APP_", allow_env=True) == {"db": {"port": 81}, "seen": "81"}
    assert load(file, env_files=write(".env", "APP_DB__PORT=82\n"))["seen"] == "82"
    with pytest.raises(Error, match="allow_env=True"):
        load(file)


def test_unknown_is_itself_after_a_copy_and_has_no_truth():
    assert all(
        it is UNKNOWN for it in (copy.deepcopy(UNKNOWN), pickle.loads(pickle.dumps(UNKNOWN)))
    )
    assert evaluate("[x + 1, 2]", {"x": UNKNOWN}) == [UNKNOWN, 2]
    with pytest.raises(TypeError):
        bool(UNKNOWN)


def test_load_refuses_an_unknown(write):
    with pytest.raises(Error) as raised:
        load(write("a.yaml", "a: 1\nb: ${x}\n"), scope={"x": UNKNOWN})
    [found] = raised.value.diagnostics
    assert (found.code, found.key, found.range.line) == ("not-known", "b", 2)
    assert pickle.loads(pickle.dumps(raised.value)).diagnostics == [found]


def test_a_raw_config_is_pickled_with_its_markers_and_marks():
    tree = {"a": "$<var.pin + 1>", "b": "${kept}"}
    raw = pickle.loads(pickle.dumps(RawConfig(tree, delimiters="angle", sensitive="var.pin")))
    assert raw.interpolate(variables={"pin": 1}).config == {"a": 2, "b": "${kept}"}
    assert raw.variables == [hil_eval.Variable("var.pin", "var", ["a"], False)]


def test_a_warning_points_at_the_caller(write):
    with pytest.warns(hil_eval.ConfigWarning, match="b.yaml:1:1: log: this key is blank") as seen:
        load(write("a.yaml", "log: {a: 1}\n"), write("b.yaml", "log:\n"))
    assert seen[0].filename == __file__
