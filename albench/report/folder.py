"""Writes every file of an output folder but the store."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from albench.analysis.study import Study
from albench.report import paper, sweeps
from albench.report.data import as_csv, as_json, with_shown_names
from albench.report.figures.gallery import KINDS, SWEEP_KINDS, all_figures
from albench.report.latex import Picture, as_latex, figures_as_latex
from albench.report.markdown import as_markdown
from albench.report.wording import slugs

#: For each folder, the files in it that a report owns. Those of an earlier report are removed.
_OWN_FILES = {
    ".": r"leaderboard\.(md|json|tex)|manifest\.json|report\.html",
    "figures": rf"({'|'.join(KINDS + SWEEP_KINDS)})-[\w-]+\.(pdf|png)|captions\.tex",
    "tables": r"(datasets|budgets|budgets_by_dataset|penalties|oracles|ablation)-[\w-]+\.tex",
    "parts": r"leaderboard-[\w-]+\.(md|csv)",
}


def write_csv_files(study: Study, folder: Path) -> None:
    """Writes the CSV files alone, and removes any other reports, which they would contradict."""
    tables = {"leaderboard.csv": study.leaderboard, "per_dataset.csv": study.per_dataset}
    for name, slug in slugs(list(study.parts)).items():
        tables[f"parts/leaderboard-{slug}.csv"] = study.parts[name].leaderboard
    for part, pattern in _OWN_FILES.items():
        for stale in (folder / part).glob("*"):
            if re.fullmatch(pattern, stale.name):
                stale.unlink()
    for name, table in tables.items():
        _write(folder / name, as_csv(with_shown_names(study, table)))


def write_reports(study: Study, folder: Path, budgets: Sequence[float] = ()) -> None:
    """``budgets`` are those of the LaTeX tables. A bad one is refused before a file is touched."""
    # These load matplotlib, which takes longer than a small comparison.
    from albench.report.figures.canvas import COLUMN
    from albench.report.page import as_page

    texts = {
        **{f"tables/{name}.tex": text for name, text in _tables(study, budgets)},
        "manifest.json": json.dumps(study.manifest.as_dict(), indent=2) + "\n",
        "leaderboard.md": as_markdown(study),
        "leaderboard.json": as_json(study),
        "leaderboard.tex": as_latex(paper.leaderboards(study)),
        "report.html": as_page(study),
    }
    for name, slug in slugs(list(study.parts)).items():
        texts[f"parts/leaderboard-{slug}.md"] = as_markdown(study.parts[name])
    write_csv_files(study, folder)
    for part in ("figures", "tables"):
        (folder / part).mkdir(exist_ok=True)
    for name, text in texts.items():
        _write(folder / name, text)
    pictures = []
    for name, figure in all_figures(study):
        pictures.append(Picture(name, figure.note, figure.get_figwidth() > COLUMN))
        for kind in ("png", "pdf"):
            (folder / "figures" / f"{name}.{kind}").write_bytes(figure.render(kind))
    _write(folder / "figures" / "captions.tex", figures_as_latex(pictures))


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="replace", newline="\n")


def _tables(study: Study, budgets: Sequence[float]) -> Iterator[tuple[str, str]]:
    conditions, metrics = slugs(list(study.manifest.conditions)), slugs(study.metrics)
    for board in study.boards:
        tables = {
            "datasets": paper.by_dataset(study, board),
            "budgets": paper.at_budgets(study, board, budgets),
            "penalties": paper.penalties(board),
        }
        if len(board.datasets) > 1:
            tables["budgets_by_dataset"] = paper.at_budgets_by_dataset(study, board, budgets)
        for kind, table in tables.items():
            name = f"{kind}-{conditions[board.condition]}-{metrics[board.metric]}"
            yield name, as_latex([table], label=f"tab:{name}")
    for name, table in sweeps.for_paper(study):
        yield name, as_latex([table], label=f"tab:{name}")
