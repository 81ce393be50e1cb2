"""Builds the manual as a site: sphinx-build -W -c docs . site

The source folder is the repository's root, so that the pages' links work there and in the site.
"""

import shutil
import sys
from pathlib import Path

import click

import albench
from albench.cli import main

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT / "docs"))

project = "albench"
release = albench.__version__
root_doc = "README"
include_patterns = ["*.md", "docs/**", "leaderboards/**"]
exclude_patterns = [".*", "site", "leaderboards/**/results"]

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
myst_enable_extensions = ["html_image"]
myst_heading_anchors = 3
smartquotes = False  # They would turn the hyphens of an option into a dash.
highlight_language = "text"

default_role = "py:obj"
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
napoleon_numpy_docstring = False
napoleon_use_ivar = True
napoleon_use_rtype = False
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = "albench"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_search_scorer = str(ROOT / "docs/scorer.js")
html_copy_source = False
html_show_copyright = False
html_show_search_summary = False  # A browser lets a page on disk fetch no other.

#: The pages of docs/ in the order of the menu. One that is not named here comes last.
MENU = {
    "Tutorials": "tutorial label-a-data-set",
    "Benchmarking": "comparing studies open-benchmark reports long-comparisons annotators",
    "Labelling": (
        "which-strategy selecting learner campaigns live label-studio machine-labels search "
        "aggregation"
    ),
    "Kinds of data": "text-and-images regression tags sequences",
    "Extending": "extending networks scikit-activeml other-libraries",
    "Reference": (
        "reference/commands reference/functions reference/contracts reference/tools strategies "
        "models public-data plugins protocol statistics goals files label-files store"
    ),
    "The project": "performance development",
}


def toctree(pages, caption=""):
    return "\n".join(
        ["", "```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```", ""]
    )


def menu(found):
    """The menu of all pages that were found, so that a new page or leaderboard needs no entry."""
    groups = {caption: [f"docs/{one}" for one in row.split()] for caption, row in MENU.items()}
    boards = sorted(page for page in found if page.startswith("leaderboards/"))
    boards.sort(key=lambda page: page != "leaderboards/README")
    placed = {root_doc, *boards, *(page for pages in groups.values() for page in pages)}
    more = groups.pop("The project") + sorted(found - placed)
    groups |= {"Leaderboards": boards, "The project": more}
    return "".join(toctree(pages, caption) for caption, pages in groups.items())


def leaderboard(page, text):
    """A leaderboard under its folder's name, with the figures that lie beside it."""
    folder = Path(page).parent
    title = " / ".join(folder.parts[1:])
    figures = [one.name for one in sorted((ROOT / folder).glob("*.png")) if one.name not in text]
    if page.endswith("-confirmation"):
        title += ": confirmation sets"
        figures = []  # Those in the folder are of all the data sets.
    shown = "".join(f"\n![{title}: {Path(name).stem}]({name})\n" for name in figures)
    text = text.replace("# Leaderboard\n", f"# {title}\n", 1)
    return f"{text}\n## Figures\n{shown}" if figures else text


def help_pages(command, name, parent=None):
    """What --help prints for a command and for each below it."""
    context = click.Context(command, parent, name, terminal_width=100, **command.context_settings)
    title = context.command_path
    lines = "".join(f"    {line}\n" for line in command.get_help(context).splitlines())
    yield f"\n{title}\n{'-' * len(title)}\n\n::\n\n{lines}"
    for below, one in getattr(command, "commands", {}).items():
        yield from help_pages(one, below, context)


def complete_page(app, page, source):
    if page == root_doc:
        source[0] += menu(app.env.found_docs)
    elif page == "docs/strategies":
        from catalogue import page as catalogue

        source[0] = catalogue(long=True)
    elif page == "docs/reference/commands":
        source[0] += "".join(help_pages(main, "albench"))
    elif page.startswith("leaderboards/") and Path(page).name.startswith("leaderboard"):
        source[0] = leaderboard(page, source[0])


def keep_colons(app, what, name, thing, options, lines):
    """Napoleon takes the words before a colon for a type. An empty type in front prevents that."""
    if what in ("property", "attribute") and lines:
        lines[0] = f": {lines[0]}"
    for number, line in enumerate(lines[:-1]):
        if line in ("Returns:", "Yields:"):
            lines[number + 1] = f"    : {lines[number + 1].lstrip()}"


def add_sorting(app, page, *_):
    if page.startswith("leaderboards/"):
        app.add_js_file("sorting.js", loading_method="defer")


def write_index(app, error):
    if error is None:
        shutil.copy(app.outdir / "README.html", app.outdir / "index.html")


def setup(app):
    app.connect("source-read", complete_page)
    # These pages are generated, so they can change while their own files do not.
    app.connect(
        "env-get-outdated", lambda *_: [root_doc, "docs/reference/commands", "docs/strategies"]
    )
    app.connect("autodoc-process-docstring", keep_colons, priority=100)
    app.connect("html-page-context", add_sorting)
    app.connect("build-finished", write_index)
