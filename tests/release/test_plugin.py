"""A plugin that follows the manual of a release keeps working."""

import pytest

import albench
import albench.testing
from tests.release import plugin

COMPONENTS = {
    "strategy": ["doubt", "far_then", "everywhere", "looking_ahead"],
    "model": ["centroids", "smoothed", "bayes_pipeline"],
    "dataset": ["halves"],
    "metric": ["brier", "rare_bought", "hits"],
    "oracle": ["careless", "breeder"],
    "stopping rule": ["enough"],
}


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind, names in COMPONENTS.items() for name in names]
)
def test_it_passes_the_checks(cli, kind, name):
    result = cli("check", name, "--kind", kind, "--plugin", plugin.__file__)
    assert result.exit_code == 0, result.output


def test_every_hook_is_read(cli):
    result = cli("list", "--plugin", plugin.__file__)
    assert "warning" not in result.output
    for name in ["small", "paper", *(names[0] for names in COMPONENTS.values())]:
        assert f"\n  {name}" in result.stdout


def test_objects_and_classes_stand_for_specs():
    options = {"seeds": 1, "initial": 4, "budget": 10, "jobs": 1}
    named = albench.compare(
        "halves",
        "doubt",
        "centroids",
        metrics="brier",
        oracle="careless",
        plugins=plugin,
        **options,
    )
    given = albench.compare(
        plugin.halves(),
        {"doubt": plugin.Doubt()},
        plugin.Centroids,
        metrics=[plugin.Brier()],
        oracle=plugin.Careless(),
        stop=plugin.Enough(),
        **options,
    )
    assert given.queries.row.tolist() == named.queries.row.tolist()
    assert given.curves.value.tolist() == named.curves.value.tolist()
    assert list(given.manifest["metrics"].values()) == [False]
    assert len(given.stops) == 2
    albench.testing.check(plugin.Doubt)


def test_needs_and_offers_as_class_attributes_are_matched():
    with pytest.raises(albench.InputError, match="probabilities"):
        albench.compare("iris", plugin.FarThen(plugin.Doubt()), "perceptron", jobs=1)
