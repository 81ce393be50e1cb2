"""Turns what a user names as data sets (specs, files, folders, objects) into named data sets."""

import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from albench.contracts.errors import InputError, suggest
from albench.data.dataset import Dataset
from albench.data.formats.files import data_files
from albench.data.formats.options import DIVIDING, ReadOptions
from albench.data.reading import describe, read_dataset
from albench.options import OPTIONS
from albench.planning.options import Options
from albench.registry.binding import Binder
from albench.registry.encoders import encoder_builder
from albench.registry.plugins import Registry
from albench.registry.specs import parse

_log = logging.getLogger("albench")


def load_datasets(
    options: Options, registry: Registry
) -> tuple[dict[str, Dataset], dict[str, str]]:
    """The data sets by name and, for each that is a file, its path from the working folder."""
    shared = options.reading.of_every_dataset()
    unused = options.reading.given().keys() - shared.keys()

    def read(path: Path) -> Dataset:
        unused.clear()
        return read_dataset(path, options.reading)

    binder = Binder(registry, options.folder, read, shared)
    given = options.datasets
    named = given.items() if isinstance(given, Mapping) else [(None, one) for one in given]
    datasets: dict[str, Dataset] = {}
    files = {}
    for title, source in named:
        for name, dataset, file, written in _load(source, binder):
            name = str(title or name)
            dataset = dataset.encoded(encoder_builder(registry), options.reading.embed)
            if name in datasets and datasets[name].checksum == dataset.checksum:
                continue
            # Two files or specs that give one name are told apart as the user wrote them.
            as_written = file if title else written
            if name in datasets and (as_written is None or as_written in datasets):
                raise InputError(f"two different data sets are named {name!r}. Rename one.")
            _check_options_apply(name, dataset, options.reading)
            dataset.name = name = str(as_written) if name in datasets else name
            datasets[name] = dataset
            if file is not None:
                files[name] = file if file[0] in "$~" else str(options.folder / file)
            _log.info("%s", describe(dataset))
            for note in dataset.notes:
                _log.warning("%s: %s", name, note)
    for option in sorted(unused):
        raise InputError(
            f"{OPTIONS[option].flags[-1]} would have no effect, since no data set is given as a "
            f"plain file. Leave it out, or write file(PATH, {option}=...)."
        )
    return datasets, files


def _check_options_apply(name: str, dataset: Dataset, reading: ReadOptions) -> None:
    """An option about columns cannot reach a data set that was not read from a file."""
    if reading.task not in (None, dataset.task):
        raise InputError(
            f"{name} is for {dataset.task}, not {reading.task}. Leave it out or, if it is your "
            f'own, give it task="{reading.task}".'
        )
    for keyword, option in DIVIDING.items():
        if getattr(reading, option) is not None and getattr(dataset.division, keyword) is None:
            raise InputError(
                f"{name} is not a file, so it has no column for {OPTIONS[option].flags[-1]}. Give "
                f"albench.Dataset {keyword}=, or name the column for each file that has it, as in "
                f"file(PATH, {option}=...)."
            )


def _load(source: Any, binder: Binder) -> Iterator[tuple[str, Dataset, str | None, str | None]]:
    """For each data set of a source: its name, itself, its file, and how the user wrote it."""
    if isinstance(source, Dataset):
        yield source.name, source, None, None
        return
    if not isinstance(source, str | Path):
        raise InputError(
            f"a data set must be a spec, a path or an albench.Dataset(X, y), not {type(source)}."
        )
    assert binder.read is not None
    text, known = str(source), binder.registry.entries["dataset"]
    path, is_name = (
        binder.path(text),
        isinstance(source, str) and text in known and binder.names_dataset(text),
    )
    is_call = isinstance(source, str) and re.fullmatch(r"\s*\w+\s*\(.*", text, re.DOTALL)
    if is_name or (is_call and not (len(text) < 250 and path.exists())):
        bound = binder.bind("dataset", text)
        dataset = bound.build()
        names_a_file = any(isinstance(arg, Path) for arg in bound.args)
        spec = parse(text)
        own_file = (
            str(spec.args[0]) if spec.name == "file" and isinstance(spec.args[0], str) else None
        )
        yield dataset.name if names_a_file else bound.name, dataset, own_file, text
    elif path.is_dir():
        for file in data_files(path):
            dataset, written = binder.read(file), str(Path(text) / file.relative_to(path))
            yield dataset.name, dataset, written, written
    elif path.exists() or not text.isidentifier():
        dataset = binder.read(path)
        yield dataset.name, dataset, text, text
    else:
        raise InputError(f"unknown data set {text!r}, and no such file. {suggest(text, known)}")
