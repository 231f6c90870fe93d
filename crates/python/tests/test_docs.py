import doctest

import hil_eval
import pytest
from hil_eval import _configs


@pytest.mark.parametrize(("page", "count"), [("docs/python.md", 25), ("README.md", 1)])
def test_the_examples_of_the_manual_give_what_it_shows(in_repository, page, count):
    with open(page, encoding="utf-8") as file:
        text = file.read().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(text, {"__name__": __name__}, "docs", None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert outcome.attempted > count
    assert outcome.failed == 0


def test_the_examples_of_docstrings_give_what_they_show():
    assert [doctest.testmod(module) for module in (hil_eval, _configs)] == [(0, 2), (0, 1)]
