"""Texts as weighted counts of their words."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from albench import Encoder, Matrix
from albench_plugins.parameters import Count

REVISION = 3

# Unicode knows the scripts that put no spaces between words by how their lines break.
_UNSPACED = r"[\p{L}&&[\p{lb=ID}\p{lb=CJ}\p{lb=SA}\p{lb=AK}\p{lb=AS}]]"
_SIGN = rf"{_UNSPACED}\p{{M}}*"
# A sign of such a script, a word, a flag, or any other symbol or punctuation mark.
_TOKEN = rf"{_SIGN}|[\w--{_UNSPACED}]+|\p{{RI}}{{2}}|[^\s\p{{Cc}}]"
# Where these marks touch a word they are grammar, and say little of the subject.
_MARKS = r"""[.,;:/'"\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}]++"""
_GRAMMAR = rf"(?<=\w){_MARKS}|{_MARKS}(?:(?=\w)|(*SKIP)(*FAIL))"


@cache
def _patterns() -> list[Any]:
    import regex

    sources = r"\p{Default_Ignorable_Code_Point}", _GRAMMAR, _TOKEN, f"{_SIGN}{_SIGN}"
    return [regex.compile(source, regex.VERSION1) for source in sources]


def _terms(text: str, ngrams: int) -> list[str]:
    invisible, grammar, token, pair = _patterns()
    text = invisible.sub("", unicodedata.normalize("NFKC", text).lower())
    tokens: list[str] = token.findall(grammar.sub(" ", text))
    if ngrams == 1:
        # One sign says little, so pairs of them stand in for the words.
        return tokens if text.isascii() else tokens + pair.findall(text, overlapped=True)
    spans = ((start, n) for n in range(1, ngrams + 1) for start in range(len(tokens) - n + 1))
    return [" ".join(tokens[start : start + n]) for start, n in spans]


@dataclass(eq=False)
class Tfidf(Encoder):
    """Texts as TF-IDF weights of their words, learnt from the pool. The rows stay sparse.

    An emoji or a symbol counts as a word, and so does punctuation, but for the stops, commas,
    dashes, brackets and quotes that touch a word. In a script without spaces, each sign and each
    pair of signs counts.

    A count c becomes 1 + log c, and each row has the length 1 before it is scaled.

    Args:
        ngrams: The most words in a term.
        min_texts: A term must occur in so many of the pool's texts, unless none does.
        max_terms: The commonest so many terms are kept.
    """

    ngrams: Count = 1
    min_texts: Count = 2
    max_terms: Count = 20_000
    reads = "text"
    scaling = "together"

    def fit(self, items: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._vectorizer = None
        for least in (self.min_texts, 1):
            vectorizer = TfidfVectorizer(
                analyzer=partial(_terms, ngrams=self.ngrams),
                min_df=least,
                max_features=self.max_terms,
                sublinear_tf=True,
            )
            try:
                self._vectorizer = vectorizer.fit(items)
            except ValueError:  # No term is left.
                continue
            return

    def encode(self, items: Sequence[str]) -> Matrix:
        if self._vectorizer is None:
            return np.zeros((len(items), 1))
        return self._vectorizer.transform(items)
