import dataclasses
import datetime
import enum
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

import pydantic
import pytest
from hil_eval import Error, evaluate, load


class Level(enum.Enum):
    LOW = "low"


@dataclasses.dataclass
class Pool:
    size: int
    zones: tuple[str, ...] = ()


class Login(pydantic.BaseModel):
    user: str
    pin: int | None = None

    @pydantic.field_validator("user")
    @classmethod
    def is_short(cls, user):
        assert len(user) < 5, f"{user} is long"
        return user


@dataclasses.dataclass
class Settings:
    version: str
    pools: dict[str, Pool]
    login: Login | None = None
    level: Level = Level.LOW
    mode: Literal["a", "b"] = "a"
    ratio: float = 0.5
    debug: bool = False
    folder: Path | None = None
    day: datetime.date | None = None


def problems(*arguments, **options):
    with pytest.raises(Error) as raised:
        load(*arguments, **options)
    return [(it.key, it.range.file, it.range.line, it.message) for it in raised.value.diagnostics]


def test_fields_get_their_types(write):
    text = "version: 3.10\npools: {web: {size: '4', zones: [1]}}\nlogin: {user: ada}\nlevel: low\n"
    more = 'ratio = 1\ndebug = "true"\nfolder = "a/b"\nday = 2020-01-02\nspare = 1\n'
    assert load(write("a.yaml", text), write("b.toml", more), into=Settings) == Settings(
        "3.10",
        {"web": Pool(4, ("1",))},
        Login(user="ada"),
        Level.LOW,
        "a",
        1.0,
        True,
        Path("a/b"),
        datetime.date(2020, 1, 2),
    )


def test_every_problem_names_its_file_and_line(write):
    base = write("a.yaml", "version: []\npools:\n  web: {size: 1}\n  db: {}\nmode: c\n")
    over = write("b.yaml", "login: {user: ada, pin: x}\npools:\n  web:\n    size: ${3 / 2}\n")
    assert [it[:3] for it in problems(base, over, into=Settings)] == [
        ("version", "a.yaml", 1),
        ("pools.web.size", "b.yaml", 4),
        ("pools.db.size", "a.yaml", 4),
        ("login.pin", "b.yaml", 1),
        ("mode", "a.yaml", 5),
    ]


def test_a_bool_is_no_number(write):
    assert problems(write("a.yaml", "size: true\n"), into=Pool)[0][3] == "expected int, found bool"


def test_a_validator_is_quoted_unless_its_value_is_a_secret(write):
    file = write("a.yaml", "pin: 1\nuser: hunter2\n")
    [(key, _, line, message)] = problems(file, into=Login)
    assert (key, line, "is long" in message) == ("user", 2, True)
    assert "hunter2" not in str(problems(file, into=Login, sensitive="user"))


def test_a_set_fills_a_list_in_the_order_of_the_engine():
    config = {"words": '${toset(split("", "edcba"))}', "numbers": "${toset([100, 8, 1000, 3])}"}
    assert load(config, into=dict[str, list[str]]) == {
        "words": ["a", "b", "c", "d", "e"],
        "numbers": ["3", "8", "100", "1000"],
    }


def test_typed_dicts_init_vars_and_unions_with_float():
    class Limit(TypedDict):
        most: int
        unit: NotRequired[str]

    @dataclasses.dataclass
    class Job:
        limit: Limit
        share: str | float
        seed: dataclasses.InitVar[int]

        def __post_init__(self, seed):
            self.twice = 2 * seed

    job = load({"limit": {"most": "3"}, "share": 1, "seed": "4"}, into=Job)
    assert (job.limit, repr(job.share), job.twice) == ({"most": 3}, "1.0", 8)
    with pytest.raises(Error) as caught:
        load({"limit": {}, "share": 1}, into=Job)
    assert [it.key for it in caught.value.diagnostics] == ["limit.most", "seed"]


def test_one_layer_needs_no_list_and_a_key_can_be_removed():
    assert evaluate("keys(m)", layers={"m": {"a": 1, "b": 2}}, unset="m.a") == ["b"]


def test_a_model_gets_the_text_of_what_looks_like_a_number(write, monkeypatch):
    class Release(pydantic.BaseModel):
        versions: list[str]
        password: pydantic.SecretStr

    monkeypatch.setenv("APP_PASSWORD", "1e5")
    file = write("a.yaml", "versions: [1.10, 2]\npassword: ${required()}\n")
    got = load(file, env_prefix="APP_", into=Release)
    assert (got.versions, got.password.get_secret_value()) == (["1.10", "2"], "1e5")
