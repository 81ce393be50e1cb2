"""PyTorch modules as models, directly and through skorch."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import albench
from albench.testing import check, make_state
from albench_plugins.networks import Network
from tests.samples import blobs, run

torch = pytest.importorskip("torch")
nn = torch.nn

X, Y = blobs(60, 3, 3, gap=0)
X += 6 * np.eye(3)[Y]
LABELS = np.array(["ant", "bee", "cow"])[Y]
QUICK = {"epochs": 15, "learning_rate": 0.05}


def perceptron(outputs):
    return nn.Sequential(nn.Linear(3, 8), nn.ReLU(), nn.Dropout(0.3), nn.Linear(8, outputs))


def fitted(network, rows=range(30), seed=0, features=X):
    rows = list(rows)
    return make_state(features, rows, Y[rows], model=network, n_classes=3, seed=seed).predictions


def test_it_trains_as_a_literal_loop_does():
    torch.manual_seed(5)
    module, inputs = perceptron(3), torch.tensor(X, dtype=torch.float32)
    optimizer = torch.optim.AdamW(module.parameters(), 0.05, weight_decay=0.01)
    for _ in range(15):
        rows = torch.randperm(30)
        optimizer.zero_grad()
        nn.functional.cross_entropy(module(inputs[rows]), torch.tensor(Y)[rows]).backward()
        optimizer.step()
    ours = fitted(Network(perceptron, **QUICK), seed=5)
    with torch.no_grad():
        assert np.allclose(ours.proba, module.eval()(inputs).softmax(1), atol=1e-5)
        assert np.allclose(ours.embeddings, module[:2](inputs), atol=1e-5)
        named = fitted(Network(perceptron, embedding="0", **QUICK), seed=5)
        assert np.allclose(named.embeddings, module[0](inputs), atol=1e-5)
    assert (ours.labels == Y).mean() > 0.9


def test_a_fit_depends_on_the_seed_and_the_set_of_rows_alone():
    network, before = Network(hidden=8, epochs=2), torch.get_rng_state()
    first = fitted(network).samples
    assert torch.equal(torch.get_rng_state(), before)
    torch.rand(1)
    assert np.array_equal(first, fitted(network, range(29, -1, -1)).samples)
    assert np.array_equal(first, fitted(network, features=sparse.csr_array(X)).samples)
    assert not np.allclose(first, fitted(network, seed=1).samples)


class Functional(nn.Module):
    def __init__(self, outputs):
        super().__init__()
        self.first, self.norm, self.last = nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Linear(8, outputs)

    def forward(self, rows):
        hidden = self.norm(self.first(rows))
        return self.last(nn.functional.dropout(hidden, 0.5, self.training)), hidden


@pytest.mark.parametrize("module", [perceptron, Functional])
def test_each_sample_is_one_thinned_network_for_all_rows(module):
    model = fitted(Network(module, samples=6, epochs=2), range(33)).classifier
    samples = model.predict_samples(np.tile(X, (5, 1)))
    assert samples.shape == (6, 300, 3)
    assert np.allclose(samples[:, :60], samples[:, 240:], atol=1e-6)
    assert np.allclose(samples[:, 7:8], model.predict_samples(X[7:8]), atol=1e-6)
    assert samples.std(axis=0).min() > 0


def test_a_module_without_dropout_is_refused_for_samples_before_any_run():
    with pytest.raises(albench.InputError, match=r"needs samples.*These do:.*network"):
        albench.compare("iris", "bald", Network(nn.Linear(4, 3)), jobs=1)


def test_a_warm_network_goes_on_from_the_fit_before_and_leaves_it_alone():
    def loss_after_refits(warm):
        first = fitted(Network(perceptron, epochs=2, learning_rate=0.02, warm=warm)).classifier
        model, before = first, first.predict_proba(X)
        for row in range(30, 36):
            model = model.refit(model.sample.plus(row, Y[row]))
        assert np.array_equal(first.predict_proba(X), before)
        return -np.log(model.predict_proba(X)[np.arange(60), Y]).mean()

    assert loss_after_refits(True) < 0.7 * loss_after_refits(False)


def test_a_built_module_starts_from_its_weights_and_keeps_them():
    module = nn.Linear(3, 3).double()
    before = module.weight.detach().clone()
    proba = fitted(Network(module, epochs=1, learning_rate=1e-9)).proba
    assert np.allclose(proba, module(torch.tensor(X)).softmax(1).detach(), atol=1e-5)
    assert torch.equal(module.weight, before)


@pytest.mark.parametrize("end", [nn.Softmax(1), nn.LogSoftmax(1)])
def test_a_last_softmax_is_not_applied_twice(end):
    ended = Network(lambda outputs: nn.Sequential(perceptron(outputs), end), **QUICK)
    assert np.allclose(fitted(ended).proba, fitted(Network(perceptron, **QUICK)).proba, atol=1e-3)


def test_outputs_to_spare_or_too_few():
    known = [*(Y[:30] * 2), *[None] * 30]
    assert len(albench.select(X, 2, "badge", known, Network(lambda: perceptron(9), epochs=1))) == 2
    with pytest.raises(albench.InputError, match="2 outputs, but this task needs 3"):
        fitted(Network(lambda: perceptron(2)))


@pytest.mark.parametrize("end", [nn.Identity(), nn.Sigmoid()])
def test_one_output_serves_two_classes(end):
    single = Network(lambda: nn.Sequential(perceptron(1), end), **QUICK)
    found = make_state(X, range(30), Y[:30] == 0, model=single).predictions.labels
    assert (found == (Y == 0)).mean() > 0.9


def test_it_predicts_numbers_of_any_scale_with_a_variance():
    y = 1e6 + 1e4 * X[:, 0]
    network = Network(hidden=16, epochs=40, learning_rate=0.02)
    found = make_state(X, range(30), y[:30], model=network, task="regression").predictions
    assert np.mean((found.labels - y) ** 2) < 0.1 * y.var()
    assert np.allclose(found.variance, found.samples.var(axis=0))
    assert found.variance.min() > 0


class Looking(nn.Module):
    seen = None

    def __init__(self, outputs):
        super().__init__()
        self.layers = nn.Sequential(nn.LazyConv2d(2, 3), nn.Flatten(), nn.LazyLinear(outputs))

    def forward(self, images):
        Looking.seen = images
        return self.layers(images)


IMAGES = np.random.default_rng(0).integers(256, size=(12, 6, 5, 3), dtype=np.uint8)
TWO_KNOWN = [0, 1, *[None] * 10]


def assert_it_saw(expected):
    assert Looking.seen.dtype == torch.float32
    assert np.allclose(np.sort(Looking.seen, axis=0), np.sort(expected, axis=0) / 255)


def test_a_convolutional_module_gets_the_images_themselves(tmp_path):
    from PIL import Image

    network, channels_first = Network(Looking, epochs=1), IMAGES.transpose(0, 3, 1, 2)
    albench.select(IMAGES[..., 0], 1, "margin", TWO_KNOWN, network)
    assert_it_saw(channels_first[:, :1])
    albench.select(IMAGES, 1, "margin", TWO_KNOWN, network)
    assert_it_saw(channels_first)
    paths = [str(tmp_path / f"{number}.png") for number in range(12)]
    for image, path in zip(IMAGES, paths, strict=True):
        Image.fromarray(image).save(path)
    Looking.seen = None
    albench.select(pd.DataFrame({"path": paths}), 1, "margin", TWO_KNOWN, network)
    assert_it_saw(channels_first)
    assert len(albench.select(IMAGES, 2, "bald", TWO_KNOWN, "network(inputs=given, epochs=1)")) == 2


def test_a_transform_makes_the_input_from_the_users_columns():
    frame = pd.DataFrame({"noise": X[:, 0] ** 2, "code": Y}, index=Y)
    network = Network(
        lambda outputs: nn.Embedding(3, outputs),
        transform=lambda rows: rows.code.to_numpy(),
        epochs=10,
        learning_rate=0.5,
    )
    assert run(albench.Dataset(frame, LABELS), [], network, budget=10).curves.value.min() == 1


def test_a_missing_device_or_layer_is_named():
    with pytest.raises(albench.InputError, match="not a device"):
        albench.make("model", "network(device=gpu)")
    with pytest.raises(ValueError, match="no layer 'fc'"):
        Network(perceptron, embedding="fc")
    if not torch.cuda.is_available():
        with pytest.raises(albench.InputError, match="finds no cuda device"):
            albench.make("model", "network(device=cuda)")


@pytest.mark.slow
@pytest.mark.parametrize("warm", [False, True])
def test_it_keeps_the_contract(warm):
    check(f"network(hidden=4, epochs=1, samples=2, warm={warm})")


def skorch_net(kind="NeuralNetClassifier", outputs=3, **options):
    made_by = getattr(pytest.importorskip("skorch"), kind)
    if kind == "NeuralNetClassifier":
        options["criterion"] = nn.CrossEntropyLoss
    options = {"max_epochs": 10, "lr": 0.1, "train_split": None, "verbose": 0, **options}
    return made_by(perceptron, module__outputs=outputs, **options)


def test_skorch_runs_with_a_class_unseen_as_it_does_outside():
    rows = np.flatnonzero(Y[:30] != 1)
    torch.manual_seed(4)
    outside = skorch_net().fit(X[rows].astype(np.float32), Y[rows])
    ours = fitted(skorch_net(), rows, seed=4)
    assert np.allclose(ours.proba, outside.predict_proba(X.astype(np.float32)), atol=1e-6)
    known = [label if row in rows else None for row, label in enumerate(LABELS)]
    assert len(albench.select(X, 3, "margin", known, skorch_net())) == 3


@pytest.mark.parametrize("labels", [LABELS, Y + 1, np.where(Y, "no", "yes")])
@pytest.mark.slow
def test_skorch_repeats_and_learns(labels):
    binary = len(set(labels)) == 2
    kind, outputs = ("NeuralNetBinaryClassifier", 1) if binary else ("NeuralNetClassifier", 3)
    net = skorch_net(kind, outputs, optimizer=torch.optim.Adam)
    first, second = (
        run(albench.Dataset(X, labels), "margin", net, seeds=1, initial=2, batch_size=7)
        for _ in range(2)
    )
    assert first.curves.equals(second.curves)
    assert first.curves.value.iloc[-1] > 0.8


def test_skorch_predicts_numbers():
    net = skorch_net("NeuralNetRegressor", 1, max_epochs=40, lr=0.02)
    found = make_state(X, range(30), X[:30, 0], model=net, task="regression").predictions.labels
    assert np.mean((found - X[:, 0]) ** 2) < 0.3 * X[:, 0].var()


UNSEEDED = """
import albench, numpy as np

class Lazy(albench.Model):
    def fit(self, sample, previous):
        import torch

        fitted, weights = albench.Classifier(self, sample), torch.randn(4, 3).double()
        fitted.predict_proba = lambda X: (torch.tensor(X) @ weights).softmax(1).numpy()
        return fitted

for _ in range(2):
    print(albench.compare("iris", [], Lazy(), seeds=1, budget=14, jobs=1).curves.value.tolist())
"""


@pytest.mark.slow
def test_an_unseeded_model_repeats_even_if_it_is_the_first_to_import_torch():
    printed = subprocess.check_output([sys.executable, "-c", UNSEEDED], text=True).splitlines()
    assert printed[0] == printed[1] != "[]"


def test_a_bare_module_is_told_of_its_wrapper():
    with pytest.raises(albench.InputError, match=r"wrap .* albench_plugins\.networks\.Network"):
        albench.compare("iris", [], perceptron(3), jobs=1)


class Wrapped(nn.Module):
    def __init__(self, outputs, wrap):
        super().__init__()
        self.body, self.wrap = perceptron(outputs), wrap

    def forward(self, rows):
        return self.wrap(self.body(rows), rows)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda logits, rows: {"features": rows, "logits": logits},
        lambda logits, rows: {"out": logits},
        lambda logits, rows: SimpleNamespace(loss=None, logits=logits),
    ],
)
def test_named_outputs_train_as_a_tensor_does(wrap):
    named = fitted(Network(lambda outputs: Wrapped(outputs, wrap), **QUICK))
    assert np.array_equal(named.proba, fitted(Network(perceptron, **QUICK)).proba)


def test_several_named_outputs_without_logits_are_refused():
    network = Network(lambda outputs: Wrapped(outputs, lambda a, b: {"hidden": b, "scores": a}))
    with pytest.raises(albench.InputError, match="returns hidden, scores, but no logits"):
        assert fitted(network).proba


class OneHot(nn.Module):
    def forward(self, tokens):
        return nn.functional.one_hot(tokens, 20).float().mean(1)


def bert(outputs):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.BertConfig(
        vocab_size=20, num_hidden_layers=1, num_labels=outputs, **sizes
    )
    return transformers.BertForSequenceClassification(config)


@pytest.mark.parametrize(
    "module",
    [
        lambda outputs: nn.Sequential(nn.EmbeddingBag(20, 8), nn.Linear(8, outputs)),
        lambda outputs: nn.Sequential(OneHot(), nn.Linear(20, outputs)),
        pytest.param(bert, marks=pytest.mark.slow),
    ],
)
def test_a_module_that_takes_integers_gets_the_users_tokens(module):
    tokens = np.random.default_rng(0).integers(1, 4, (60, 5)) + 5 * Y[:, None]
    network = Network(module, epochs=60, learning_rate=0.02)
    options = {"seeds": 1, "initial": 15, "budget": 20, "batch_size": 5, "jobs": 1}
    curves = albench.compare(albench.Dataset(tokens, Y), "margin", network, **options).curves
    assert curves.query("metric == 'accuracy'").value.iloc[-1] > 0.9
