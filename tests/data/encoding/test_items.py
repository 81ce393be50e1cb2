"""Texts, vectors and images reach a model as numbers, in every form that a user has them in."""

import logging

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

import albench
from albench.contracts.originals import as_given
from albench.data.encoding.detection import kind_of
from albench.data.prepared import PreparedSplit
from albench.data.splits import Split
from albench.registry.encoders import encoder_builder
from albench.registry.plugins import load_plugins

BUILD = encoder_builder(load_plugins(()))


def prepared(dataset, embed=None, scale="standard"):
    """The last ten rows are the test set."""
    rows = np.arange(len(dataset.y))
    split = Split(pool=rows[:-10], test=rows[-10:], initial=rows[:0])
    return PreparedSplit(dataset.encoded(BUILD, embed), split, scale)


def given(dataset):
    pool = prepared(dataset).pool_view()
    return as_given(pool, pool)


def last_score(data, **options):
    results = albench.compare(data, "random", seeds=1, budget=40, batch_size=30, jobs=1, **options)
    return results.curves.query("metric == 'accuracy'").value.iloc[-1]


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"the parcel {i} came late" for i in range(50)], "text"),
        (["thanks"] * 200 + [f"why is order {i} late" for i in range(30)], "text"),
        (["cannot pay", "wrong size sent", "lost parcel"], "text"),
        ([f"今天的天气很好{i}" for i in range(30)], "text"),
        (["neither agree nor disagree", "agree very much indeed"] * 30, None),
        ([f"AB-{i:05}" for i in range(50)], None),
        ([f"user{i}@example.org" for i in range(50)], None),
        ([f"{a} {b}" for a in ("Ann", "Bo", "Cy") for b in ("Lee", "Ng", "Orr")], None),
        ([f"Mon, {i} Mar 2024 10:00 pm" for i in range(1, 30)], None),
        (["a/1.PNG", "b/2.jpg", None], "image"),
        ([np.zeros(3), np.ones(3)], None),
        ([np.zeros(3), np.ones(4)], "sequence"),
        ([np.zeros((3, 2)), np.ones((4, 2))], "sequence"),
        ([np.zeros((3, 2)), np.ones((4, 5))], "image"),
        ([None, None], None),
    ],
)
def test_a_column_is_told_by_its_cells(cells, kind):
    assert kind_of(pd.Series(cells, dtype=object)) == kind


def test_free_text_in_a_file_is_used_and_the_choice_is_told(tmp_path, notes, caplog):
    notes.to_csv(tmp_path / "notes.csv", index=False)
    with caplog.at_level(logging.INFO, "albench"):
        assert last_score(tmp_path / "notes.csv") > 0.85
    assert "column 'Note' holds free text, encoded by tfidf" in caplog.text
    assert "looks like an ID" not in caplog.text
    assert last_score(tmp_path / "notes.csv", text="Note") < 0.65


def test_tfidf_learns_from_the_pool_alone_and_stays_sparse(notes):
    texts = [*notes.Note[:-2], "zebra soup", "zebra zebra goal goal goal"]
    data = prepared(albench.Dataset(texts, notes.topic), scale="none")
    peer = TfidfVectorizer(token_pattern=r"\w+", min_df=2, sublinear_tf=True).fit(texts[:-10])
    assert sparse.issparse(data.truth.X)
    expected = peer.transform(texts[-10:]).toarray()
    assert np.allclose(data.test_X.toarray(), expected)


def test_texts_give_the_same_picks_in_every_form(tmp_path, notes):
    notes.to_csv(tmp_path / "notes.csv", index=False)
    texts = notes.Note.set_axis([7, 3] * 40)
    forms = [texts, texts.to_frame(), texts.to_numpy(str), tuple(texts), [[one] for one in texts]]
    forms.append(albench.read(tmp_path / "notes.csv").X)
    expected = albench.select(list(texts), 5, "coreset").tolist()
    assert [albench.select(form, 5, "coreset").tolist() for form in forms] == [expected] * 6


def test_several_texts_stand_beside_numbers_and_categories(notes):
    X = notes[["Note"]].assign(age=np.arange(80.0), kind=["a", "b"] * 40, more=notes.Note)
    X.loc[3, "more"] = None
    matrix = prepared(albench.Dataset(X, notes.topic)).truth.X.toarray()
    alone = prepared(albench.Dataset(X.Note, notes.topic)).truth.X.toarray()
    end = 3 + alone.shape[1]
    assert np.allclose([matrix[:, 0].mean(), matrix[:, 0].std()], [0, 1])
    assert np.isclose(alone.var(axis=0).mean(), 1)
    assert np.allclose(matrix[:, 3:end], alone * np.sqrt(16 / alone.shape[1]))
    assert np.flatnonzero(~matrix[:, end:].any(axis=1)).tolist() == [3]


def test_every_spelling_of_embed_gives_one_data_set(tmp_path, notes):
    path, spec = tmp_path / "notes.csv", "tfidf(ngrams=2)"
    notes.to_csv(path, index=False)
    made = albench.make("encoder", spec)
    spellings = [{"Note": spec}, f"note={spec}", [f"0={spec}"], spec]
    sums = {albench.read(path, embed=one).encoded(BUILD).checksum for one in spellings}
    sums.add(albench.read(path).encoded(BUILD, {"Note": spec}).checksum)
    assert len(sums) == 1
    assert albench.read(path, embed="Note").encoded(BUILD).checksum not in sums
    assert prepared(albench.read(path, embed={"Note": made})).truth.X.shape[1] > 50


@pytest.mark.parametrize(
    ("embed", "message"),
    [
        ({"Nose": "tfidf"}, "no feature column 'Nose' to embed. Did you mean Note"),
        ("topic=tfidf", "no feature column 'topic'"),
        ("Note=tfdif", "unknown encoder 'tfdif'. Did you mean tfidf"),
        ("Note=pixels", "column 'Note', row 0 holds no image: there is no file"),
        (["Note", "Note=tfidf"], "two encoders"),
        (1.5, "embed must name columns"),
    ],
)
def test_a_wrong_choice_is_refused(tmp_path, notes, embed, message):
    notes.to_csv(tmp_path / "notes.csv", index=False)
    with pytest.raises(albench.InputError, match=message):
        last_score(tmp_path / "notes.csv", embed=embed)


def test_a_suite_and_a_files_spec_choose_encoders(tmp_path, notes, caplog):
    notes.to_csv(tmp_path / "notes.csv", index=False)
    (tmp_path / "suite.toml").write_text(
        """datasets = ["notes.csv", 'file("notes.csv", embed="Note=tfidf(min_texts=9)")']
        embed = { Note = "tfidf(ngrams=2)" }"""
    )
    with caplog.at_level(logging.INFO, "albench"):
        last_score(None, suite=tmp_path / "suite.toml")
    assert "Note as tfidf(ngrams=2)" in caplog.text
    assert "Note as tfidf(min_texts=9)" in caplog.text


def test_a_column_of_vectors_is_its_matrix():
    X, y = np.random.default_rng(0).normal(size=(20, 3)), [0, 1] * 10
    frame = pd.DataFrame({"vector": list(X)}, index=[5] * 20)
    for form in (frame, frame.vector, frame.map(list)):
        assert np.array_equal(prepared(albench.Dataset(form, y), scale="none").truth.X, X[:10])
    with pytest.raises(albench.InputError, match="'tags' holds lists"):
        albench.Dataset(pd.DataFrame({"tags": [["a"], ["b"]]}), [0, 1])


def test_images_give_their_pixels_in_every_form(tmp_path, album, pictures):
    X, y = pictures
    paths = [f"album/{label}/{number:02}.png" for number, label in enumerate(y)]
    pd.DataFrame({"file": paths, "side": y}).to_csv(tmp_path / "index.csv", index=False)
    np.savez(tmp_path / "stack.npz", X=X, y=y)
    forms = [X, list(X), X.transpose(0, 3, 1, 2), [Image.fromarray(one) for one in X]]
    sets = [albench.Dataset(form, y) for form in [*forms, [tmp_path / one for one in paths]]]
    sets += [albench.read(tmp_path / name) for name in ("index.csv", "stack.npz")]
    for dataset in sets:
        assert np.array_equal(prepared(dataset, scale="none").truth.X, X[:20].reshape(20, -1))
    for dataset in (sets[0], sets[1], *sets[4:]):
        assert np.array_equal(given(dataset), X[:20])
    assert albench.select(X[..., 0], 30, "random").max() == 29


def test_a_folder_of_class_folders_is_a_data_set(album):
    Image.new("L", (40, 9)).save(album / "left" / "odd.jpg")
    assert albench.read(album).classes == ["left", "right"]
    assert last_score(album) > 0.85
    assert given(albench.read(album)).shape == (21, 5, 5, 3)


def test_a_changed_image_changes_the_data_and_a_broken_one_is_named(album):
    before = albench.read(album).encoded(BUILD).checksum
    Image.new("RGB", (5, 6)).save(album / "left" / "04.png")
    assert albench.read(album).encoded(BUILD).checksum != before
    (album / "left" / "04.png").write_text("no image")
    with pytest.raises(albench.InputError, match=r"04\.png cannot be read"):
        last_score(album)


def test_a_model_gets_a_files_rows_as_they_were_written(tmp_path, notes):
    table = notes[["Note"]].assign(age=np.arange(80.0), town=["Ely", "York"] * 40)
    for names in (["Note", "age", "town"], ["age", "town"], ["age"]):
        table[names].assign(topic=notes.topic).to_csv(tmp_path / "t.csv", index=False)
        rows = given(albench.read(tmp_path / "t.csv"))
        assert rows.to_dict("list") == table[names][:70].to_dict("list")
    assert given(albench.Dataset(list(notes.Note), notes.topic)).tolist() == list(notes.Note[:70])


@pytest.mark.parametrize("mode", ["16 bits", "floats", "32 bits"])
def test_pillows_images_keep_their_pixels_in_any_mode(pictures, mode):
    grey, y = pictures[0][..., 0], pictures[1]
    stored, expected = {
        "16 bits": (grey.astype(np.uint16) * 257,) * 2,
        "floats": (grey / np.float32(255),) * 2,
        "32 bits": (grey.astype(np.int32) * 9,) * 2,
    }[mode]
    dataset = albench.Dataset([Image.fromarray(one) for one in stored], y)
    assert np.allclose(prepared(dataset, scale="none").truth.X, expected[:20].reshape(20, -1))
