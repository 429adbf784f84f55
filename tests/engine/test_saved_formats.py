"""Projects and models that earlier releases saved still open whole, with the answers they gave then."""

import json
from pathlib import Path

import pytest
from small_projects import KINDS

from morphosort.engine import api
from morphosort.engine.project.store import key_of

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("version", sorted(int(each.name[7:]) for each in FIXTURES.glob("format-*")))
def test_a_saved_project_and_model_give_the_recorded_answers(version, kind):
    stem = FIXTURES / f"format-{version}" / kind
    record = json.loads(stem.with_suffix(".json").read_text(encoding="utf-8"))
    opened, model = api.read(stem.with_suffix(".morphosort")), api.load_model(stem.with_suffix(".msmodel"))
    project = opened.project
    assert (opened.problems, project.kind, model.identity) == ((), kind, record["identity"])
    assert project.contents == model.contents == record["contents"]
    assert [project.recipe.method, project.recipe.settings] == record["recipe"]
    assert all(key_of(opened.store.get(key)) == key for key in project.array_keys())
    for prediction, (name, text, scores) in zip(api.classify(model, opened), record["answers"], strict=True):
        assert (prediction.name, prediction.text) == (name, text)
        assert prediction.scores == pytest.approx(scores, abs=1e-4)
