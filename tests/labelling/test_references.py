"""The duplicates among a search's references, and its decisions as RIS."""

import pandas as pd
import pytest
import rispy

import albench

TITLE = "Naïve readers and the café effect: a trial"
ABSTRACT = "We gave coffee to forty readers and timed how long each needed for a page."
OTHER = "Tea was served in a library, whose visitors were then asked about their sleep."
FILLERS = [
    {
        "title": f"Some remarks on the {word}",
        "abstract": f"All that is known of the {word}, at last.",
    }
    for word in ("moon", "tides", "harvest", "weather")
]


def start(folder, records):
    pool = pd.DataFrame([*records, *FILLERS]).rename_axis("id").reset_index()
    pool.to_csv(folder / "pool.csv", index=False)
    options = {"id": "id", "relevant": "yes", "recall": 0.95, "text": "title"}
    return albench.Campaign.new(folder / "search", folder / "pool.csv", **options)


@pytest.mark.parametrize(
    ("first", "second", "is_duplicate"),
    [
        ({}, {"title": "NAIVE READERS AND THE <i>CAFE</i> EFFECT - A TRIAL."}, True),
        (
            {"abstract": ABSTRACT, "year": 2019},
            {"abstract": f"{ABSTRACT} © Us", "year": 2020},
            True,
        ),
        ({"doi": "10.1000/AB"}, {"doi": "https://doi.org/10.1000%2Fab", "title": None}, True),
        ({"authors": "Núñez, A.; Li, B."}, {"authors": "A Nunez"}, True),
        ({"PMID": 17}, {"PMID": 17, "title": "[A translated title]"}, True),
        ({"PMID": 17}, {"PMID": 18}, False),
        ({"doi": "10.1000/a"}, {"doi": "10.1000/b"}, False),
        ({"doi": "10.1000/suppl"}, {"doi": "10.1000/suppl", "title": "Tea in libraries"}, False),
        ({"doi": "n/a"}, {"doi": "n/a", "title": None}, False),
        ({"abstract": ABSTRACT}, {"abstract": OTHER}, False),
        ({"year": 2019}, {"year": 2020}, False),
        ({"authors": "Smith, A."}, {"authors": "Jones, A."}, False),
        ({"pages": "12-15"}, {"pages": "80-81"}, False),
        ({"title": "Editorial"}, {"title": "Editorial"}, False),
        ({"title": f"{TITLE} in C++"}, {"title": f"{TITLE} in C#"}, False),
        ({"title": f"{TITLE} of 2.5 mg"}, {"title": f"{TITLE} of 25 mg"}, False),
        ({"title": "咖啡对阅读速度的影响研究"}, {"title": "绿茶对阅读速度的影响研究"}, False),
    ],
)
def test_which_records_are_one_paper(tmp_path, first, second, is_duplicate):
    campaign = start(tmp_path, [{"title": TITLE} | first, {"title": TITLE} | second])
    assert campaign.export().duplicate_of.notna().sum() == is_duplicate


def test_a_record_without_a_doi_does_not_join_two_papers(tmp_path):
    records = [{"title": TITLE, "doi": doi} for doi in (None, "10.1000/a", "10.1000/b")]
    assert start(tmp_path, records).status()["counts"]["duplicates removed"] == 1


def test_a_paper_is_read_and_counted_once_and_its_twin_takes_the_decision(tmp_path):
    campaign = start(tmp_path, [{"title": TITLE.upper()}, {"title": TITLE, "abstract": ABSTRACT}])
    batch = campaign.next(6)
    assert sorted(batch.id.astype(int)) == [1, 2, 3, 4, 5]
    campaign.add(batch.assign(label=["yes" if title == TITLE else "no" for title in batch.title]))
    status, export = campaign.status(), campaign.export()
    assert status["done"]
    assert list(status["counts"].values()) == [6, 1, 5, 0, 4, 1]
    assert (export.label[0], export.duplicate_of[0]) == ("yes", "id 1")


RECORD = """TY  - CHAP
T1  - Chapter {n} of the book
AU  - Roe; Sons, Inc.
AU  - Doe, J.
N2  - It starts here
and goes on about {word}.
KW  - first
second
SN  - 1111-1111
SN  - 2222-2222
ZZ  - a tag of its own
N1  - An earlier note
ER  - 

"""  # noqa: W291


def test_a_ris_pool_comes_back_whole_with_its_decisions(tmp_path):
    words = "coffee and cake", "tea and cake", "tea and toast"
    text = "".join(RECORD.format(n=n, word=word) for n, word in enumerate(words))
    (tmp_path / "pool.ris").write_text(text)
    campaign = albench.Campaign.new(
        tmp_path / "search", tmp_path / "pool.ris", relevant="yes", holdout=0
    )
    campaign.add(campaign.next(2).assign(label=["yes", "no"]))
    for _ in range(2):
        export = campaign.export(tmp_path / "out.ris")
    lines = (tmp_path / "out.ris").read_text().splitlines()
    whole = text.replace("here\n", "here ").replace("\nsecond", "\nKW  - second")
    assert [line for line in lines if "albench" not in line] == whole.splitlines()[:-1]
    for record, row in zip(rispy.load(tmp_path / "out.ris"), export.itertuples(), strict=True):
        decision = (
            f"label: {row.label}" if row.source == "person" else f"predicted: {row.predicted}"
        )
        assert record["notes"][1] == f"albench {decision}"


def test_every_cell_of_a_table_goes_into_the_ris_file_and_stays_text(tmp_path):
    paper = {"title": "One\nER  - \nTY  - BOOK", "Authors": "Roe, A; Doe, B", "DOI": "10.1000/a"}
    campaign = start(tmp_path, [paper | {"Journal": "Żurnal", "Cited by": "7"}])
    campaign.export(tmp_path / "out.ris")
    records = rispy.load(tmp_path / "out.ris", encoding="utf-8")
    assert len(records) == 5
    assert records[0] == {
        "type_of_reference": "JOUR",
        "id": "0",
        "title": "One ER - TY - BOOK",
        "authors": ["Roe, A", "Doe, B"],
        "doi": "10.1000/a",
        "secondary_title": "Żurnal",
        "notes": ["Cited by: 7"],
    }
