"""Texts are found and told apart in any script, and by their symbols."""

import numpy as np
import pandas as pd
import pytest

import albench
from albench.data.encoding.detection import kind_of

FIRST_LETTERS = {
    "Khmer": 0x1780,
    "Myanmar": 0x1000,
    "Lao": 0x0E99,
    "Javanese": 0xA98F,
    "Yi": 0xA000,
    "rare Han": 0x20000,
    "halfwidth Katakana": 0xFF71,
    "Tibetan": 0x0F44,
    "Ethiopic": 0x1200,
    "emoji": 0x1F600,
}


def rows_of(texts, **options):
    encoder = albench.make("encoder", "tfidf", **options)
    encoder.fit(texts)
    return encoder.encode(texts).toarray()


@pytest.mark.parametrize("script", FIRST_LETTERS)
def test_a_script_without_spaces_is_free_text_whose_words_count(script):
    rng = np.random.default_rng(0)
    signs = [chr(FIRST_LETTERS[script] + at) for at in (0, 1, 2, 3, 5, 6)]
    between = {"Tibetan": "\u0f0b", "Ethiopic": "\u1361"}.get(script, "")
    texts = [between.join([*rng.choice(signs[2:], 9), signs[row % 2]]) for row in range(40)]
    assert kind_of(pd.Series(texts)) == "text"
    present = rows_of(texts) > 0
    assert (present == (np.arange(40) % 2 == 0)[:, None]).all(axis=0).any()


@pytest.mark.parametrize(
    "pair",
    [
        ("I know C++", "I know C#"),
        ("it costs $5", "it costs €5"),
        ("well 😀", "well 😡"),
        ("well :)", "well :("),
        ("from 🇪🇸", "from 🇸🇪"),
        ("上海", "海上"),
        ("كَتَبَ", "كُتُب"),
    ],
)
@pytest.mark.parametrize("ngrams", [1, 2])
def test_texts_that_differ_in_a_symbol_get_different_rows(pair, ngrams):
    first, second = rows_of(pair, min_texts=1, ngrams=ngrams)
    assert first @ second < 0.9


def test_spellings_that_look_alike_get_one_row():
    first, second = rows_of(["Café ❤️ ＡＢ", "cafe\u0301 ❤ ab"], min_texts=1)
    assert np.array_equal(first, second)


@pytest.mark.parametrize("cell", ["{} € - 2{} €", "{} kg + {} kg", "2024年{}月{}日", "{}° {}′ N"])
def test_measurements_are_no_free_text(cell):
    assert kind_of(pd.Series([cell.format(row, row + 1) for row in range(40)])) is None


def test_punctuation_that_touches_a_word_is_no_term():
    first, second = rows_of(['A (well-known) "test", at last.', "a well known test at last"])
    assert np.array_equal(first, second)
