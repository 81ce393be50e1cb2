"""Users' encoders, the cache of pretrained ones, and the checks of the contract."""

import importlib.util
import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import albench
from albench.data.encoding.columns import encode
from albench.registry.encoders import encoder_builder
from albench.registry.plugins import load_plugins
from albench.testing import checks_for

PLUGIN = """
import numpy as np, albench
from pathlib import Path

class Counts(albench.Encoder):
    def {method}(self, items=()):
        {body}

    def encode(self, items):
        with Path({log!r}).open("a") as log:
            log.write("." * len(items))
        if "fail" in items:
            raise RuntimeError("out of luck")
        return np.array([[text.count(letter) / 3 for letter in {letters!r}] for text in items])

@albench.hookimpl
def albench_encoders():
    return {{"counts": Counts}}
"""


class Plugin:
    """A single-file encoder that logs what it is asked."""

    def __init__(self, folder):
        self.path, self._log = folder / "counts.py", folder / "log"
        self.weights = folder / "weights"
        self.weights.write_text("1")
        self.write()

    def write(self, letters="aeo", learns=False):
        body = f"return Path({str(self.weights)!r}).read_text()"
        if learns:
            body = f"open({str(self._log)!r}, 'a').write(f'fit{{len(items)}}')"
        method = "fit" if learns else "model_revision"
        text = PLUGIN.format(method=method, body=body, log=str(self._log), letters=letters)
        self.path.write_text(text)

    def asked(self):
        text = self._log.read_text() if self._log.exists() else ""
        self._log.write_text("")
        return text

    def select(self, texts):
        return albench.select(texts, 2, "coreset", embed="counts", plugins=[self.path]).tolist()


@pytest.fixture
def plugin(tmp_path):
    return Plugin(tmp_path)


def test_a_pretrained_encoder_sees_each_item_once_for_each_model_and_code(plugin, notes):
    texts = list(notes.Note)
    first = plugin.select(texts[:50] * 2)
    assert len(plugin.asked()) == 50
    assert plugin.select(texts[:50] * 2) == first
    assert not plugin.asked()
    plugin.select(texts[::-1])
    assert len(plugin.asked()) == 30
    plugin.weights.write_text("2")
    plugin.select(texts)
    assert len(plugin.asked()) == 80
    plugin.write(letters="rst")
    plugin.select(texts)
    assert len(plugin.asked()) == 80


def test_what_was_encoded_before_a_failure_is_kept(plugin):
    texts = [f"{number:03}" for number in range(600)]
    with pytest.raises(albench.InputError, match=r"the encoder counts failed.*out of luck"):
        plugin.select([*texts, "fail"])
    plugin.asked()
    plugin.select(texts)
    assert len(plugin.asked()) == 600 - 512


def test_several_callers_share_a_cache(plugin, notes):
    plugin.select(["warm", "up"])
    with ThreadPoolExecutor(3) as threads:
        picks = list(threads.map(plugin.select, [list(notes.Note)] * 3))
    assert picks == [plugin.select(list(notes.Note))] * 3


def test_whatever_byte_of_the_cache_is_damaged_the_rows_stay_right(plugin, tmp_path):
    build, texts = encoder_builder(load_plugins([plugin.path])), ["a", "ee", "ooo a"]
    named = build("counts")

    def rows():
        return encode(texts, "counts", lambda _: named).features.blocks[0].rows

    expected = rows()
    (path,) = tmp_path.glob("cache/embeddings/*.sqlite")
    intact = path.read_bytes()
    plugin.asked()
    for place in np.flatnonzero(np.frombuffer(intact, np.uint8))[::3]:
        path.write_bytes(intact[:place] + bytes([intact[place] ^ 0x90]) + intact[place + 1 :])
        assert np.array_equal(rows(), expected)
    assert plugin.asked()
    assert np.array_equal(rows(), expected)
    assert not plugin.asked()


@pytest.mark.skipif(os.name != "posix", reason="needs a umask")
def test_the_cache_follows_the_umask(plugin, tmp_path):
    before = os.umask(0o002)
    try:
        plugin.select(["a", "e"])
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in tmp_path.glob("cache/*/*")] == [0o664]


def compare(plugin, notes, **options):
    data = albench.Dataset(notes.Note, notes.topic, embed="counts")
    return albench.compare(
        data, ["margin", "coreset"], seeds=2, budget=12, plugins=[plugin.path], **options
    )


def test_an_encoder_learns_from_each_splits_pool_and_not_for_each_run(plugin, notes):
    plugin.write(learns=True)
    assert not compare(plugin, notes, jobs=1).failed
    # Planning looks at the first split too.
    assert plugin.asked().replace(".", "") == "fit40" * 3


@pytest.mark.slow
@pytest.mark.parametrize("learns", [False, True])
def test_workers_get_a_plugins_encoder_and_never_run_a_pretrained_one(plugin, notes, learns):
    plugin.write(learns=learns)
    assert not compare(plugin, notes, jobs=2).failed
    assert learns or len(plugin.asked()) == 80


class Peeking(albench.Encoder):
    def encode(self, items):
        lengths = np.array([[len(text)] for text in items])
        return lengths - lengths.mean()


class Gapped(albench.Encoder):
    def encode(self, items):
        return np.array([[1 if text else np.nan] for text in items])


@pytest.mark.parametrize(
    ("encoder", "broken"),
    [("tfidf", []), ("pixels", []), ("hmm", []), (Peeking, ["own_row"]), (Gapped, ["odd_items"])],
)
def test_check_finds_what_is_wrong_with_an_encoder(encoder, broken):
    if encoder == "hmm":
        pytest.importorskip("hmmlearn")
    assert [check.name for check in checks_for(encoder) if check.failure()] == broken


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(albench.InputError, match=r"pip install 'albench\[embed\]'"):
        albench.select(["a text"], 1, embed="sentence")


needs_extra = pytest.mark.skipif(
    importlib.util.find_spec("sentence_transformers") is None, reason="needs the extra embed"
)


@needs_extra
def test_a_missing_model_is_named():
    with pytest.raises(albench.InputError, match=r"cannot load the model '\./no/such/folder'"):
        albench.select(["a text"], 1, embed="sentence(model='./no/such/folder')")


@needs_extra
@pytest.mark.slow
def test_sentence_puts_paraphrases_together_and_loads_from_a_folder(tmp_path):
    texts = ["I lost my card", "Someone stole my Visa", "I lost my appetite for soup"]
    encoder = albench.make("encoder", "sentence")
    rows = encoder.encode(texts)
    assert rows[0] @ rows[1] > rows[0] @ rows[2]
    encoder._network.save(str(tmp_path / "model"))
    local = albench.make("encoder", "sentence", model=str(tmp_path / "model"))
    assert np.allclose(local.encode(texts), rows, atol=1e-5)
    before = local.model_revision()
    (tmp_path / "model" / "config.json").write_text("{}")
    changed = albench.make("encoder", "sentence", model=str(tmp_path / "model"))
    assert changed.model_revision() != before


@needs_extra
@pytest.mark.slow
def test_image_knows_a_photograph_mirrored_and_in_floats():
    from sklearn.datasets import load_sample_images

    temple, flower = load_sample_images().images
    rows = albench.make("encoder", "image").encode([temple, temple[:, ::-1], flower, temple / 255])
    assert rows[0] @ rows[1] > 0.8
    assert rows[0] @ rows[2] < 0.3
    assert rows[0] @ rows[3] > 0.999


def embedded(items, spec):
    return encode(items, spec, encoder_builder(load_plugins(())))


@needs_extra
@pytest.mark.slow
def test_sentence_reads_all_of_a_long_text():
    encoder, opening = albench.make("encoder", "sentence"), "This letter is private. " * 70
    endings = ["Refund my invoice. " * 9, "I want the bill paid back. " * 9, "It crashes. " * 9]
    rows = encoder.encode([opening + ending for ending in endings] + ["", "short"])
    assert np.allclose(np.linalg.norm(rows, axis=1), 1, atol=1e-5)
    money, failure = encoder.encode(["money", "software failure"])
    assert ((rows[:2] - rows[2]) @ (money - failure) > 0).all()


@needs_extra
@pytest.mark.slow
def test_every_spelling_of_a_model_shares_one_cache_and_pickles_small(tmp_path):
    commit = albench.make("encoder", "sentence").model_revision()
    options = ["model='all-MiniLM-L6-v2'", "device='cpu:0'", f"revision='{commit}'"]
    pools = [embedded(["a text"], f"sentence({one})") for one in options]
    assert len(list(tmp_path.glob("cache/embeddings/*"))) == 1
    stored = pickle.dumps(pools[0].row_encoder)
    assert len(stored) < 20_000
    assert pickle.loads(stored).encode(["another"]).features.blocks[0].rows.shape == (1, 384)


@needs_extra
@pytest.mark.slow
def test_an_e5_model_gets_its_prefix_once():
    encoder = albench.make("encoder", "sentence", model="intfloat/e5-small-v2")
    expected = encoder._network.encode("query: lost card", normalize_embeddings=True)
    assert np.allclose(encoder.encode(["lost card", "query: lost card"]), expected, atol=1e-5)


@needs_extra
@pytest.mark.slow
def test_a_masked_autoencoder_sees_all_of_each_image_however_dim(tmp_path, pictures):
    import torch
    from transformers import ViTImageProcessorPil, ViTMAEConfig, ViTMAEModel

    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "image_size": 8, "patch_size": 2}
    config = ViTMAEConfig(**sizes, num_hidden_layers=1, num_attention_heads=1, mask_ratio=0.75)
    ViTMAEModel(config).save_pretrained(tmp_path / "mae")
    ViTImageProcessorPil(size={"height": 8, "width": 8}).save_pretrained(tmp_path / "mae")
    encoder, image = albench.make("encoder", "image", model=str(tmp_path / "mae")), pictures[0][0]
    rows = encoder.encode([image, image, image / 255, image / 1e5, image[::-1] / 2e5])
    assert np.allclose(rows[0], rows[1], atol=1e-6)
    assert np.allclose(rows[0], rows[2], atol=1e-2)
    assert not np.allclose(rows[3], rows[4], atol=1e-6)
