"""Users' text reaches the terminal as text."""

import pandas as pd
import pytest
from click.testing import CliRunner

from albench.cli import main
from tests.samples import blobs

TITLE = "\x1b]0;title\x07"
PLUGIN = """
import albench

@albench.hookimpl
def albench_datasets():
    def mine():
        "Red \\x1b[31m and \\x9b2J."
    return {"mine": mine}
"""


@pytest.mark.parametrize(
    ("words", "spelt_out"),
    [
        (["list", "mine", "--plugin", "p.py"], r"Red \x1b[31m and \x9b2J"),
        (["select", "t.csv", "-n", "2", "--out", f"{TITLE}.csv"], r"\x1b]0;title\x07.csv"),
        (["compare", "-d", "t.csv", "--target", "b"], r"\x1b]0;title\x07"),
        (["report", "a\rb\u202e"], r"a\rb\u202e"),
    ],
)
def test_control_characters_are_spelt_out(tmp_path, monkeypatch, words, spelt_out):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.py").write_text(PLUGIN)
    pd.DataFrame(blobs(20, 2)[0], columns=["a", TITLE]).to_csv("t.csv", index=False)
    # With color, Click treats the output as a terminal, and strips nothing itself.
    shown = CliRunner().invoke(main, words, color=True).output
    assert spelt_out in shown
    assert shown.replace("\n", "").isprintable()
