"""Bad input raises, never ends the interpreter, and shows no secret."""

import dataclasses
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor

import hil_eval
import pytest
from hil_eval import Error, RawConfig, evaluate, load

SECRET = "hunter2"


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def holding_itself():
    value = []
    value.append(value)
    return value


def doubled():
    value = ["x" * 100_000]
    for _ in range(100):
        value = [value, value]
    return value


WAYS_IN = [
    lambda it: evaluate("x", {"x": it}),
    lambda it: evaluate("var.x", variables={"x": it}),
    lambda it: load({"x": it}),
    lambda it: load({"x": 1}, overrides={"x": it}),
    lambda it: RawConfig({"x": it}),
]


@pytest.mark.parametrize("give", WAYS_IN)
@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (holding_itself, Error),
        (lambda: nested(100_000), Error),
        (doubled, Error),
        (lambda: float("nan"), Error),
        (lambda: SECRET + "\ud800", Error),
        (lambda: 1 << 1_000_000, Error),
        (lambda: {1: SECRET}, TypeError),
        (lambda: SECRET.encode(), TypeError),
        (object, TypeError),
    ],
)
def test_data_that_cannot_be_taken_raises(give, make, expected):
    with pytest.raises(expected) as raised:
        give(make())
    assert SECRET not in repr(raised.value)


def test_wrong_files_and_arguments_raise_as_usual(write):
    with pytest.raises(FileNotFoundError) as raised:
        load("absent.yaml")
    assert raised.value.filename == "absent.yaml"
    with pytest.raises(IsADirectoryError):
        load(".")
    with pytest.raises(TypeError, match="alow_env"):
        load({}, alow_env=True)
    for options in ({"delimiters": "round"}, {"max_steps": -1}, {"sensitive": "a..["}):
        with pytest.raises(Error):
            load({}, **options)


def test_the_limits_apply():
    with pytest.raises(Error, match="max_steps"):
        evaluate("[for a in range(1000) : a * a]", max_steps=100)
    assert len(str(evaluate("x", {"x": nested(400)}, max_nesting=500))) == 802


def test_the_deepest_input_fits_a_thread_with_a_small_stack():
    usual = threading.stack_size(256 << 10)
    try:
        with ThreadPoolExecutor(1) as pool:
            deep = pool.submit(evaluate, "(" * 200 + "abs(-" * 20 + "1" + ")" * 220)
            raw = pool.submit(lambda: len(RawConfig(nested(240)).interpolate().config))
            assert (deep.result(), raw.result()) == (1, 1)
    finally:
        threading.stack_size(usual)


def test_the_exception_of_a_host_function_is_the_cause():
    def fail(number):
        raise KeyError(number)

    with pytest.raises(Error) as raised:
        evaluate("[try(fail(1), 0), fail(2)]", functions={"fail": fail})
    assert raised.value.__cause__.args == (2,)
    with pytest.raises(Error) as raised:
        evaluate("odd()", functions={"odd": object})
    assert isinstance(raised.value.__cause__, TypeError)


def test_try_does_not_catch_an_interrupt():
    def stop():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate("try(stop(), 1)", functions={"stop": stop})


def test_a_host_function_may_call_back_but_not_for_ever():
    def down(n):
        return evaluate("n > 0 ? down(n - 1) + 1 : 0", {"n": n}, functions=functions)

    functions = {"down": hil_eval.impure(down)}
    assert down(10) == 10
    with pytest.raises(Error):
        down(10**6)


def test_threads_share_a_raw_config_and_wait_for_each_other_in_it():
    raw, barrier = RawConfig({"n": "${meet(x) * 2}"}), threading.Barrier(4, timeout=60)
    functions = {"meet": lambda x: (barrier.wait(), x)[1]}
    with ThreadPoolExecutor(4) as pool:
        done = pool.map(lambda x: raw.interpolate({"x": x}, functions=functions), range(4))
        assert [it.config["n"] for it in done] == [0, 2, 4, 6]


def test_no_repr_or_message_shows_a_secret(write):
    @dataclasses.dataclass
    class Settings:
        pin: int

    file, marks = write("a.yaml", f"pin: {SECRET}\ncopy: x${{pin}}\n"), {"sensitive": "pin"}
    write("m/main.tf", 'variable "p" { sensitive = true }\nresource "a" "b" { c = var.p }\n')
    raw = RawConfig({"pin": SECRET}, **marks)
    project = hil_eval.terraform.load("m", variables={"p": SECRET})
    explanation, plan = hil_eval.explain("copy", file, **marks), hil_eval.plan(file, **marks)
    shown = [raw, raw.interpolate(), project, project.resources, explanation, plan]
    failing = [
        lambda: load(file, into=Settings, **marks),
        lambda: load(file, {"sum": "${pin + 1}"}, **marks),
    ]
    for call in failing:
        with pytest.raises(Error) as raised:
            call()
        shown += [raised.value.diagnostics, traceback.format_exception(raised.value)]
    assert SECRET not in "".join(f"{it}{it!r}" for it in shown)
    assert project.resources[0].values["c"] == SECRET


def test_a_misspelt_keyword_gets_the_nearest_name():
    with pytest.raises(TypeError, match="did you mean 'env_files'"):
        hil_eval.load({}, env_file=".env")
