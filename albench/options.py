"""The table of options. Flags, Python keywords, suite keys and their help texts all come from it.

To add an option, add a field. This module imports no numerical library, since ``--help`` reads it.
"""

# Each default below is a call that returns a dataclass field.
# ruff: noqa: RUF009

import inspect
import shlex
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin, get_type_hints

from annotated_types import Ge, Gt, Le, Lt

from albench import defaults

#: A column's name, or its 0-based number.
Column: TypeAlias = str | int
#: A spec, a path or an object; a list of them; or a dict from the name to show to one of them.
Specs: TypeAlias = Any
_Count: TypeAlias = Annotated[int, Ge(1)]

COMPONENTS = "Components"
PROTOCOL = "The protocol"
TEST_SET = "The test set"
COLUMNS = "Columns of a file"
FORMAT = "The format of a file"
#: These options decide where and when runs happen, and not what they give.
RUNNING = "Running and output"
HEADINGS = (COMPONENTS, PROTOCOL, TEST_SET, COLUMNS, FORMAT, RUNNING)


@dataclass(frozen=True)
class Option:
    """What the table says of one option. Its name, annotation and default are its field's.

    Attributes:
        heading: Where it stands in ``--help``.
        metavar: What stands for its value there. Switches and fixed choices need none.
        python: What its docstring adds to ``help``, about values that only Python can give.
        spelling: Its flags, if they do not follow from its name.
        kind: The kind of component that it names, for the shell's completion.
        repeats: Whether the flag may be given several times.
        shown: The default in words, if the field's own default does not show it.
    """

    heading: str
    help: str
    metavar: str | None = None
    python: str = ""
    spelling: str = ""
    kind: str | None = None
    repeats: bool = False
    shown: str = ""
    name: str = ""
    annotation: Any = None
    default: Any = None

    @property
    def types(self) -> list[Any]:
        """What its value may be, other than None: types, and for a ``Literal`` its values."""
        return [one for one in _alternatives(self.annotation) if one is not type(None)]

    @property
    def choices(self) -> list[Any]:
        """Its values, if they are a fixed few."""
        if self.types == [bool]:
            return [True, False]
        return self.types if all(isinstance(one, str) for one in self.types) else []

    @property
    def can_be_negated(self) -> bool:
        """Whether it is a switch that has a flag ``--no-…`` too."""
        return self.types == [bool] and self.default is not False

    @property
    def flags(self) -> list[str]:
        """The short flag, if it has one, and then the long one."""
        return self.spelling.split() or [f"--{self.name.replace('_', '-')}"]


def _alternatives(annotation: Any) -> list[Any]:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType, Literal):
        return [one for part in parts for one in _alternatives(part)]
    return [parts[0] if origin is Annotated else annotation]


def _option(heading: str, default: Any, help: str, metavar: str | None = None, **more: Any) -> Any:
    if default not in (None, ()) and not isinstance(default, bool):
        more.setdefault("shown", str(default))
    return field(default=default, metadata={"option": Option(heading, help, metavar, **more)})


_component = partial(_option, COMPONENTS, metavar="SPEC")
_protocol, _test_set = partial(_option, PROTOCOL), partial(_option, TEST_SET)
_column, _format = partial(_option, COLUMNS), partial(_option, FORMAT)
_running = partial(_option, RUNNING)


@dataclass(frozen=True, kw_only=True)
class ReadKeywords:
    """What a user can say about a file. Whatever is left out is worked out from the file."""

    target: Column | Sequence[Column] | None = _column(
        None,
        "The column of labels, by name or 0-based number. For tags, it may be a 0/1 column each.",
        "COL",
        repeats=True,
    )
    tag_separator: str | None = _column(None, "What stands between the tags in one cell.", "TEXT")
    drop: Column | Sequence[Column] = _column((), "A column to ignore.", "COL", repeats=True)
    keep: Column | Sequence[Column] = _column(
        (), "A column to use as a feature, even if it looks like an ID.", "COL", repeats=True
    )
    cost: Column | None = _protocol(
        None, "The column of labelling costs, for --oracle cost.", "COL"
    )
    votes: str | Path | None = _protocol(
        None, "Votes on the data file's rows, in the columns row, annotator and label.", "FILE"
    )
    text: Column | Sequence[Column] = _column(
        (), "A column to treat as categories.", "COL", repeats=True
    )
    encoding: str | None = _format(None, "The encoding of text files.", "NAME", shown="utf-8")
    delimiter: str | None = _format(None, "The character between cells, or tab or space.", "CHAR")
    decimal: Literal[".", ","] | None = _format(None, "The decimal mark.")
    header: bool | None = _format(None, "Whether a row names the columns.")
    skip_rows: Annotated[int, Ge(0)] | None = _format(None, "Lines to skip at the top.", "N")
    missing: str | Sequence[str] | None = _format(
        None, "Text that means a missing value.", "TEXT", repeats=True
    )
    date_order: Literal["dmy", "mdy"] | None = _format(None, "How to read 01/02/2024.")
    sheet: Column | None = _format(None, "A workbook's sheet, by name or 0-based number.", "NAME")
    label_case: Literal["keep", "fold"] | None = _column(
        None, "Whether labels that differ in case are different classes."
    )
    task: str | None = _protocol(
        None,
        "What a label is: classification, regression, multilabel, or a plugin's task. It is never "
        "guessed.",
        "NAME",
        kind="task",
        shown=defaults.TASK,
    )
    split_column: Column | None = _test_set(
        None, "The column in which the value test marks the test rows.", "COL"
    )
    group_column: Column | None = _test_set(
        None, "The column of groups. No group is in both the pool and the test set.", "COL"
    )
    time_column: Column | None = _test_set(
        None, "The column of times. The latest rows are the test set.", "COL"
    )
    embed: Any = _column(
        None,
        "A column of texts or images to encode, and its encoder.",
        "COL[=ENCODER]",
        repeats=True,
        python='A dict does too, as in ``{"text": "sentence"}``. One encoder alone takes all the '
        "columns that it can read.",
    )


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """The options that shape a run. They are stored with it, so a new one needs a default."""

    budget: _Count | Literal["all"] = _protocol(
        100, "How many labels or votes a run buys, the initial ones included.", "N|all"
    )
    initial: Annotated[int, Ge(0)] = _protocol(
        10, "Random labels to start with. 0 is a cold start.", "N"
    )
    batch_size: _Count | Sequence[_Count] = _protocol(
        1, "Labels per round. Several sizes make a schedule, whose last size repeats.", "N[,N...]"
    )
    eval_every: _Count = _protocol(1, "Score the model once in this many rounds.", "N")
    test_size: Annotated[float, Gt(0), Lt(1)] = _test_set(
        0.5, "The share of the rows that forms the test set.", "SHARE"
    )
    scale: Literal["standard", "none"] = _protocol(
        defaults.SCALE, "Whether to standardise numeric features."
    )
    scenario: Any = _protocol(
        defaults.SCENARIO,
        "How rows are offered to a strategy: pool, stream, synthesis, search, annotators, or a "
        "plugin's way.",
        "SPEC",
        kind="scenario",
    )

    def batch_in(self, round_number: int) -> int:
        """The size of a round's batch. The first round after the initial rows is 1."""
        if isinstance(self.batch_size, int):
            return self.batch_size
        return self.batch_size[min(round_number, len(self.batch_size)) - 1]


@dataclass(frozen=True)
class CompareKeywords(ReadKeywords, Protocol):
    """All that a user can say about a comparison. A list that is None follows the task."""

    datasets: Specs = _component(
        None,
        "A data set's name, a file or a folder.",
        python="A `Dataset` does too.",
        spelling="-d --dataset",
        kind="dataset",
        repeats=True,
    )
    strategies: Specs = _component(
        None,
        "A strategy, such as 'qbc(size=7)'. 'qbc(size=sweep(3, 5))' gives one for each value, and "
        "random is always added.",
        python="A `Strategy` does too.",
        spelling="-s --strategy",
        kind="strategy",
        repeats=True,
    )
    models: Specs = _component(
        None,
        "What learns from the labels.",
        python="A `Model` or a scikit-learn estimator does too.",
        spelling="-m --model",
        kind="model",
        repeats=True,
        shown="logistic; in regression ridge",
    )
    _: KW_ONLY
    metrics: Specs = _component(
        None,
        "How the model is scored. The first metric ranks the strategies.",
        python="A `Metric` or a scikit-learn scorer does too.",
        spelling="--metric",
        kind="metric",
        repeats=True,
        shown="balanced_accuracy, accuracy; in regression r2, rmse; in multilabel micro_f1, …",
    )
    baseline: Any = _component(
        defaults.RANDOM,
        "The strategy that gains are measured against. It is added if need be.",
        kind="strategy",
    )
    reference: Specs = _component(
        (),
        "A method that sees hidden labels, such as full or greedy. It is shown, but not ranked.",
        kind="reference",
        repeats=True,
    )
    stop: Specs = _component(
        (), "Show where this rule would stop. The runs go on.", kind="stopping rule", repeats=True
    )
    suite: str | Path | None = _component(
        None, "A suite's name, or a TOML file of these options.", kind="suite"
    )
    rerun: bool = _option(
        COMPONENTS, False, "Compute the suite's published runs, and do not copy them."
    )
    plugins: Any = _component(
        (),
        "A single-file plugin to load.",
        python="A module does too.",
        metavar="FILE.py",
        spelling="--plugin",
        repeats=True,
    )
    seeds: Annotated[int, Ge(1), Le(100_000)] | None = _protocol(
        None, "How often to repeat, with the seeds 0 to N-1.", "N", shown=str(defaults.SEEDS)
    )
    oracle: Specs = _protocol(
        defaults.ORACLE,
        "The simulated source of labels. Several, as from 'noisy(rate=sweep(0.1, 0.2))', each get "
        "a leaderboard.",
        "SPEC",
        kind="oracle",
        repeats=True,
        shown="exact; with annotators, recorded if the data has votes and else crowd",
    )
    aggregator: Any = _protocol(
        defaults.AGGREGATOR,
        "How the votes of several annotators make a label, for every strategy.",
        "SPEC",
        kind="aggregator",
        shown="a strategy's own way, or else auto",
    )
    query_model: Any = _protocol(
        None, "The model that strategies use, if not the one that is scored.", "SPEC", kind="model"
    )
    envelope: Annotated[int, Ge(0), Le(100_000)] = _protocol(
        0, "Also score this many random training sets of each size, to show their range.", "N"
    )
    timeout: Annotated[float, Gt(0), Le(10**8)] | None = _protocol(
        None, "The most seconds that one run may take.", "SECONDS"
    )
    splits: Any = _test_set(
        None,
        "A JSON file of your own splits, one for each seed.",
        "FILE.json",
        python="A list of dicts of row numbers does too.",
    )
    jobs: Annotated[int, Ge(1), Le(4096)] | Literal[-1] | None = _running(
        None,
        "Worker processes.",
        "N",
        python="With 1 and no ``timeout``, runs happen in this process.",
        shown="all cores",
    )
    scheduler: Any = _running(
        None, "A Dask scheduler to run on.", "ADDRESS", python="A cluster or a client does too."
    )
    shard: str | None = _running(
        None, "Run only part I of N, from 1. albench report merges the parts.", "I/N"
    )
    resume: bool = _running(False, "Reuse stored runs even if your own code has no version.")
    retry_failed: bool = _running(False, "Repeat the stored runs that failed.")
    dry_run: bool = _running(False, "Only count the runs and estimate their time.")
    report: bool = _running(
        True, "Whether to write report.html, tables and figures. CSV files are always written."
    )
    out: str | Path | None = _running(
        None,
        "The folder for the store and the reports.",
        "DIR",
        python="Without it nothing is written.",
    )


_ANNOTATIONS = get_type_hints(CompareKeywords, include_extras=True)
OPTIONS: dict[str, Option] = {
    one.name: replace(
        one.metadata["option"],
        name=one.name,
        default=one.default,
        annotation=_ANNOTATIONS[one.name],
    )
    for one in fields(CompareKeywords)
}
READING = [one.name for one in fields(ReadKeywords)]


def plain(value: Any) -> Any:
    """NumPy's and pandas' values as Python's, and any collection as a list, which JSON can hold."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return [plain(one) for one in value] if type(value) in (list, tuple, set, range) else value


def documented(docstring: str | None, names: Sequence[str]) -> str:
    """A docstring with an entry for each of these options in place of its line ``{options}``."""
    entries = []
    for option in sorted(map(OPTIONS.__getitem__, names), key=lambda o: HEADINGS.index(o.heading)):
        several = "One, or a list." if option.repeats else ""
        default = f"Default: {option.shown}." if option.shown else ""
        text = " ".join(filter(None, [option.help, several, option.python, default]))
        entries.append(textwrap.fill(f"{option.name}: {text}", 92, subsequent_indent=" " * 4))
    lines = textwrap.indent("\n".join(entries), " " * 4)
    return inspect.cleandoc(docstring or "").replace("    {options}", lines)


def command(words: Sequence[str], options: Mapping[str, Any]) -> str:
    """A command, quoted for a POSIX shell. A Python object is shown as its <type>."""
    line = list(words)
    for name, value in options.items():
        flag = OPTIONS[name].flags[0] if name in OPTIONS else f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            if value or OPTIONS[name].can_be_negated:
                line.append(flag if value else flag.replace("--", "--no-"))
            continue
        several = isinstance(value, list | tuple) and name != "splits"
        for one in value.values() if isinstance(value, Mapping) else value if several else [value]:
            is_text = isinstance(one, str | int | float | Path)
            line += [flag, str(one) if is_text else f"<{type(one).__name__}>"]
    return shlex.join(line)
