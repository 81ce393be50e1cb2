"""Every public name is documented in full, and its example gives what it shows."""

import doctest
import inspect
import re
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import albench
import albench.testing
from albench_plugins import classifiers, kernels, networks

MODULES = [albench, albench.testing, kernels, classifiers, networks]
PUBLIC = {f"{module.__name__}.{name}": module for module in MODULES for name in module.__all__}
# albench makes these, so a user never calls their constructors.
HANDED_OUT = {"Evaluation", "Hidden", "Results", "Simulation", "State", "Truth"}
# The example of the contract that takes or returns them shows these.
SHOWN_ELSEWHERE = {
    "Answers",
    "Consensus",
    "Evaluation",
    "Hidden",
    "Question",
    "Simulation",
    "Truth",
    "Votes",
}


def named(name):
    return getattr(PUBLIC[name], name.rpartition(".")[2])


def is_ours(thing):
    is_code = inspect.isroutine(thing) or inspect.isclass(thing)
    return is_code and (getattr(thing, "__module__", None) or "").startswith("albench")


CALLABLES = [name for name in PUBLIC if is_ours(named(name))]


def section(thing, *headings):
    text = inspect.getdoc(thing) or ""
    return "".join(re.findall(rf"^(?:{'|'.join(headings)}):\n((?:    .*\n?|\n)+)", text, re.M))


def gaps(title, thing):
    """What the docstring of a function or a class leaves out."""
    if not inspect.getdoc(thing):
        yield f"{title}: no docstring"
    signature = inspect.signature(thing)
    entries = re.findall(r"^    ([\w*, ]+):", section(thing, "Args", "Attributes"), re.M)
    described = set(re.findall(r"\w+", " ".join(entries)))
    if thing.__name__ not in HANDED_OUT:
        for name in signature.parameters.keys() - described - {"self"}:
            yield f"{title}: the parameter {name}"
    gives = inspect.isroutine(thing) and signature.return_annotation not in (None, "None")
    if gives and not section(thing, "Returns", "Yields"):
        yield f"{title}: its result"


def member_gaps(title, cls):
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        if name.startswith("_"):
            continue
        if isinstance(member, property | cached_property):
            if not inspect.getdoc(getattr(cls, name)):
                yield f"{title}.{name}: no docstring"
        elif is_ours(method := getattr(cls, name)) and ":meta private:" not in str(method.__doc__):
            yield from gaps(f"{title}.{name}", method)


@pytest.mark.parametrize("name", CALLABLES)
def test_parameters_and_results_are_described(name):
    thing = named(name)
    found = [] if thing is albench.InputError else list(gaps(name, thing))
    if inspect.isclass(thing):
        found += member_gaps(name, thing)
    assert found == []


NEEDS_TORCH = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="no PyTorch")]


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=NEEDS_TORCH if PUBLIC[name] is networks else ())
        for name in CALLABLES
        if named(name).__name__ not in SHOWN_ELSEWHERE
    ],
)
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = PUBLIC[name]
    # The reference tells its reader to import these.
    names = {"albench": albench, "np": np, "__name__": "__main__"}
    if module is not albench:
        names |= {one: getattr(module, one) for one in module.__all__}
    example = doctest.DocTestParser().get_doctest(named(name).__doc__, names, name, None, 0)
    assert example.examples
    told = []
    assert not doctest.DocTestRunner().run(example, out=told.append).failed, "".join(told)


def test_the_reference_has_every_public_name():
    pages = (Path(__file__).parent.parent / "docs/reference").glob("*.rst")
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    assert (
        PUBLIC.keys() - set(re.findall(r"^\.\. (?:auto\w+|py:\w+):: ([\w.]+)", text, re.M)) == set()
    )
