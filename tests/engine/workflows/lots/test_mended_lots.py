"""What a person has decided, taken out or waived stays true as a lot is mended. The specimens are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from small_projects import codes, project_of, simulated, simulated_project, taught

from morphosort.engine import api
from morphosort.engine.core.arrays import Box
from morphosort.engine.project import edits
from morphosort.engine.project.specimens import with_points
from morphosort.engine.project.store import Store
from morphosort.engine.segment.found import Found
from morphosort.engine.segment.layout import lay_grid, merge, numbered
from morphosort.engine.workflows import tray_clicks, trays
from morphosort.engine.workflows.lots import lot as lots
from morphosort.engine.workflows.lots.arrivals import read_arrival
from morphosort.engine.workflows.lots.assessment.accounting import find_gaps
from morphosort.engine.workflows.lots.assessment.assess import with_all_waived
from morphosort.engine.workflows.lots.decisions import with_notes

pytestmark = pytest.mark.usefixtures("no_network")


def row_of(*spans):
    labels = np.zeros((80, 400), np.uint16)
    for number, (left, right) in enumerate(spans, 1):
        labels[30:50, left:right] = number
    return replace(numbered(labels, labels.shape), exact=True)


SPANS = [(40 + 80 * n, 60 + 80 * n) for n in range(4)]


class Bench:
    """A lot of one tray with four squares, of which the first is decided as bad and has a note."""

    def __init__(self):
        values = np.random.default_rng(0).integers(10, 40, (80, 400)) + 150 * (row_of(*SPANS).labels > 0)
        opened = project_of("image", [values.astype(np.uint8)])
        self.store, (picture,) = opened.store, opened.project.specimens
        split = trays.cut_tray(picture, Found(row_of(*SPANS)), self.store)
        project, first = trays.with_splits(edits.add(lots.new_lot(None), [picture]), [split]), split.specimens[0].id
        self.project = with_notes(edits.change(project, [first], decision="bad"), {first: "mould"})

    def mend(self, layout):
        split = trays.recut(self.project, self.project.trays[0], layout, self.store)
        self.project = tray_clicks.with_mended(self.project, split, self.store)

    @property
    def taken_out(self):
        answers = lots.sort(None, self.project, self.store).answers
        return sum(each.size for each in find_gaps(self.project, answers))


def with_hole():
    layout = row_of(*SPANS)
    layout.labels[38:42, 48:52] = 0
    return layout


@pytest.mark.parametrize(
    "layout", [row_of((40, 105), *SPANS[1:]), with_hole(), lay_grid((80, 400), Box(10, 25, 60, 320), 1, 4)]
)
def test_a_mended_specimen_keeps_its_decision_and_note(layout):
    (bench := Bench()).mend(layout)
    first = bench.project.specimens[0]
    assert (first.decision, bench.project.details.notes.get(first.id), bench.taken_out) == ("bad", "mould", 0)


def test_a_merged_specimen_has_no_decision_that_was_for_a_part():
    bench = Bench()
    bench.mend(row_of(SPANS[0], (120, 180), *SPANS[2:]))
    bench.project = edits.change(bench.project, [bench.project.specimens[1].id], decision="good")
    bench.mend(merge(row_of(SPANS[0], (120, 180), *SPANS[2:]), 1, 2))
    assert [each.decision for each in bench.project.included] == [""] * 3


def test_a_gain_elsewhere_hides_no_loss_and_drawing_a_specimen_again_ends_its_loss():
    bench, halves = Bench(), [(280, 290), (290, 300)]
    bench.mend(row_of(*SPANS[:2], *halves))
    assert (len(bench.project.included), bench.taken_out) == (4, 1)
    bench.mend(row_of(*SPANS[:3], *halves))
    assert (len(bench.project.included), bench.taken_out) == (5, 0)


def test_a_waiver_for_excluded_specimens_does_not_cover_as_many_others():
    lot = api.sort(None, simulated_project("landmarks", 4), limits=["at most 30% bad"])
    ids = list(lot.project.by_id)
    project = edits.change(edits.change(lot.project, ids, decision="good"), ids[:2], excluded=True)
    project = with_all_waived(project, lot.answers)
    assert lots.sort(None, project, lot.store).assessment.outcome == "pass"
    project = edits.change(edits.change(project, ids[:2], excluded=False), ids[2:], excluded=True, decision="bad")
    assert codes(lots.sort(None, project, lot.store).assessment.blockers) == {"taken-out"}


@pytest.mark.parametrize("is_blank", [True, False])
def test_a_waiver_for_one_file_does_not_cover_another_of_its_name(tmp_path, is_blank):
    project, store, open_gaps = lots.new_lot(None), Store(), []
    for level in (10, 20):
        (path := tmp_path / str(level) / "scan.png").parent.mkdir()
        Image.new("L", (60, 60), level).save(path) if is_blank else path.write_bytes(b"")
        project = read_arrival(None, [path], store).added_to(project)
        answers = lots.sort(None, project, store).answers
        open_gaps.append(sum(each.waiver not in project.waivers for each in find_gaps(project, answers)))
        project = with_all_waived(project, answers)
    assert open_gaps[0] == open_gaps[1] > 0


def test_mending_a_fault_of_the_spot_check_does_not_take_it_out_of_the_draw():
    model = api.with_limits(taught(simulated_project("landmarks", 160)), "at most 10% bad")
    lot = api.sort(model, project_of("landmarks", simulated("landmarks", 400, classes=1, seed=1)[0]))
    drawn = lot.assessment.spot_check.waiting
    project = edits.change(edits.change(lot.project, drawn, decision="good"), drawn[:1], decision="bad")
    for shift in (0.01, 0.02, 0.03):
        fault = project.by_id[drawn[0]]
        project = edits.substitute(project, [with_points(fault, lot.store.get(fault.data) + shift, lot.store)])
        project, result = (mended := lots.sort(model, project, lot.store)).project, mended.assessment
        assert (result.spot_check.faults, result.outcome) == (1, "undecided")


@pytest.mark.parametrize("columns", [[(0, 12)], [(10, 24), (40, 52)]])
def test_a_lone_specimen_that_is_cut_off_or_one_of_several_has_no_size(columns):
    values = np.random.default_rng(0).integers(10, 20, (60, 64)).astype(np.uint8)
    for left, right in columns:
        values[20:45, left:right] += 180
    opened = project_of("image", [values], spacing=[(1.0, 1.0)])
    result = api.sort(None, opened, limits=["at most 5% width under 18 mm"]).assessment
    assert (result.outcome, codes(result.blockers)) == ("undecided", {"not-measured"})


@pytest.mark.parametrize("decisions", [{}, {"s1": "bad"}])
def test_another_model_is_refused_if_it_lacks_a_class_that_the_lot_limits(tmp_path, decisions):
    arrays, _ = simulated("landmarks", 40)
    other = taught(project_of("landmarks", arrays, ["good", "blank"] * 20))
    specimens, limits = simulated_project("landmarks", 10, seed=2), ["at most 2% bad"]
    lot = api.sort(taught(simulated_project("landmarks", 40)), specimens, limits=limits, decisions=decisions)
    api.keep_lot(lot, tmp_path / "lot")
    with pytest.raises(api.MorphosortError, match="at most 2% bad"):
        api.sort_again(tmp_path / "lot", other)


@pytest.mark.parametrize(("excluded", "grams"), [(0, 250), (1, 1000 * 10 / 39), (10, None)])
def test_the_thousand_seed_mass_is_withheld_if_many_weighed_seeds_were_taken_out(excluded, grams):
    lot = api.sort(None, simulated_project("image", 40), mass=10)
    project = edits.change(lot.project, list(lot.project.by_id)[:excluded], excluded=True)
    assert lots.sort(None, project, lot.store).thousand_mass.grams == pytest.approx(grams)
