"""Finds the records that describe one paper, as exports of several databases hold them.

A duplicate that is missed costs one more reading, but a false one loses a paper. So records that
share a DOI or a title are joined only if nothing else in them contradicts that.
"""

import unicodedata
from collections import Counter, defaultdict
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
import pyarrow.compute as pc
import regex

from albench.contracts.arrays import Ints
from albench.data.formats.table import Table
from albench.labelling.campaign.citations import field

#: A record is compared with at most so many papers of one key, which keeps the time linear.
_COMPARED = 10
#: A title of fewer bytes, such as "Editorial", does not name a paper. Nor does such an abstract.
_SHORT_TITLE, _SHORT_ABSTRACT = 20, 40
#: Two texts agree if this share of the shorter one's words is in the other.
_AGREEING = 0.8
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("øłđı", "oldi")
_WORD = regex.compile(r"(?:[\p{L}\p{M}\p{N}]|(?<=\d)\.(?=\d))+[+#]*")
_MARKUP = regex.compile(r"</?(i|b|em|su[bp]|inf)>|&amp;")
_DOI = r"(?P<doi>10\.\d{4,9}(?:/|%2[Ff])\S*[^\s.,;])"


class _Record(NamedTuple):
    title: str
    doi: str
    pubmed_id: str
    abstract: str
    authors: str
    year: str
    volume: str
    page: str


def papers_of(table: Table) -> Ints:
    """For each row, the first row that describes the same paper, (N,)."""
    titles = list(map(_key, field(table, "TI").to_pylist()))
    dois = [unquote(doi).lower() for doi in _part(field(table, "DO"), _DOI)]
    ids = _part(field(table, "PMID"), r"(?P<number>^[1-9]\d*)")
    sharing = np.flatnonzero(_is_repeated(titles) | _is_repeated(dois) | _is_repeated(ids))
    title, abstract, authors, year, volume, page = (
        field(table, tag).take(sharing) for tag in ("TI", "AB", "AU", "PY", "VL", "SP")
    )
    records = map(
        _Record,
        title.to_pylist(),
        [dois[row] for row in sharing],
        [ids[row] for row in sharing],
        [text if len(text) >= _SHORT_ABSTRACT else "" for text in abstract.to_pylist()],
        authors.to_pylist(),
        _part(year, r"(?P<year>\d{4})"),
        *(_part(cells, r"(?P<number>\d+)") for cells in (volume, page)),
    )
    first = np.arange(len(table))
    papers: dict[int, _Record] = {}
    by_key: dict[Any, dict[int, None]] = defaultdict(dict)
    for row, record in zip(sharing.tolist(), records, strict=True):
        whole = titles[row], _key(record.abstract)
        keys = [(record.pubmed_id,), (record.doi,), whole, (titles[row], "title")]
        candidates = [by_key[key] for key in keys if key[0]]
        known = (paper for some in candidates for paper in some)
        paper = first[row] = next((one for one in known if _is_same(papers[one], record)), row)
        # What any of its records says counts for a paper, so no record can bridge two DOIs.
        fields = zip(papers.get(paper, record), record, strict=True)
        papers[paper] = _Record(*(old or new for old, new in fields))
        for some in candidates:
            some[paper] = None
            if len(some) > _COMPARED:
                del some[next(iter(some))]
    return first


def _is_same(a: _Record, b: _Record) -> bool:
    """Whether two records that share an identifier or a title describe one paper."""
    if a.pubmed_id and b.pubmed_id:
        return a.pubmed_id == b.pubmed_id
    abstracts, title = _agree(a.abstract, b.abstract), _key(a.title)
    if a.doi and b.doi:
        # All the abstracts of a conference may have the DOI of their supplement.
        titles = not (a.title and b.title) or title == _key(b.title) or _agree(a.title, b.title)
        return a.doi == b.doi and (titles or abstracts)
    years = abs(int(a.year) - int(b.year)) if a.year and b.year else 0
    if title != _key(b.title) or years > 1:
        return False
    if a.abstract and b.abstract:
        return abstracts
    names = [{word for word in _words(one.authors) if len(word) > 1} for one in (a, b)]
    places = (a.volume, b.volume), (a.page, b.page)
    differ = (all(names) and names[0].isdisjoint(names[1])) or any(
        x and y and x != y for x, y in places
    )
    return len(title.encode()) >= _SHORT_TITLE and not years and not differ


def _words(text: str) -> list[str]:
    """Without case, accents, markup or punctuation, but C++, C# and 2.5 stay what they are."""
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text.casefold()).translate(_ACCENTS)
    text = _MARKUP.sub("", text.lower())
    words: list[str] = _WORD.findall(text)
    return words


def _key(text: str) -> str:
    return "".join(_words(text))


def _agree(a: str, b: str) -> bool:
    first, second = set(_words(a)), set(_words(b))
    return len(first & second) >= _AGREEING * min(len(first), len(second)) > 0


def _part(cells: Any, pattern: str) -> list[str]:
    """The first match in each cell, or an empty text."""
    return list(pc.struct_field(pc.extract_regex(cells, pattern), [0]).fill_null("").to_pylist())


def _is_repeated(keys: list[str]) -> np.ndarray:
    counts = Counter(keys)
    return np.array([bool(key) and counts[key] > 1 for key in keys], bool)
