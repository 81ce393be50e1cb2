"""The fields of a paper's record, by whatever name a database gives their columns."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from albench.data.formats.table import Table, plain_name
from albench.labelling.matching.spelling import as_text

#: The names of each field's column, by its RIS tag. Those of two or three letters are PubMed's.
NAMES = {
    "TI": ("title", "article title", "document title", "primary title", "item title"),
    "AB": ("abstract", "abstract note"),
    "AU": ("authors", "author", "first authors"),
    "KW": ("keywords", "author keywords"),
    "PY": ("year", "publication year", "dp"),
    "DO": ("doi", "item doi", "aid", "lid"),
    "T2": ("secondary title", "journal", "source title", "publication name", "jt"),
    "VL": ("volume", "vi"),
    "IS": ("number", "issue", "ip"),
    "SP": ("start page", "page start", "beginning page", "pages", "pg"),
    "EP": ("end page", "page end", "ending page"),
    "UR": ("urls", "url", "link"),
}
_COLUMNS = NAMES | {"PMID": ("pmid", "pubmed id", "pubmedid")}


def field(table: Table, tag: str) -> Any:
    """One field of every row as Arrow text, which is empty where it is not given."""
    names = [plain_name(name) for name in table.names[: len(table.columns)]]
    found = [as_text(table.columns[names.index(name)]) for name in _COLUMNS[tag] if name in names]
    given = [pc.if_else(pc.equal(cells, ""), None, cells) for cells in found]
    return pc.coalesce(*given, pa.repeat(pa.scalar("", pa.large_string()), len(table)))
