"""Masses and replicates against values that were worked out apart."""

import math
import statistics

import numpy as np
import pytest
from scipy.stats import binomtest

from morphosort.engine.core.problems import MorphosortError
from morphosort.engine.project.lot import Weighing
from morphosort.engine.project.types import Specimen
from morphosort.engine.workflows.lots.assessment.result import ShareEstimate
from morphosort.engine.workflows.lots.sample.mass import checked_weighing, mass_shares, parse_grams, thousand_mass
from morphosort.engine.workflows.lots.sample.replicates import compare_replicates, tolerated_range


@pytest.mark.parametrize(
    "text", ["12.5", "12,5", " 12.50 g\r\n", "0,0125 kg", "12500mg", "+   12.5 g", "ST,GS,+0012.50 g", "S S   12.5 g"]
)
def test_a_mass_is_read_as_people_and_balances_type_it(text):
    assert parse_grams(text) == pytest.approx(12.5)


@pytest.mark.parametrize("text", ["", "12..5", "1O", "-3", "nan", "1e3", "12 oz", "1,250", "1 250", "US,GS,+0012.5 g"])
def test_an_unclear_mass_or_unsteady_reading_is_refused_with_its_place(text):
    with pytest.raises(MorphosortError, match=r"^Replicate 3: "):
        parse_grams(text, "Replicate 3")


@pytest.mark.parametrize(
    ("weighing", "cause"),
    [
        (Weighing(0), "sample's mass"),
        (Weighing(math.nan), "sample's mass"),
        (Weighing(replicates=(3, 0, 3)), "Replicate 2"),
        (Weighing(100, {"a": 60, "b": 50}), "more than the sample"),
    ],
)
def test_impossible_masses_are_refused(weighing, cause):
    with pytest.raises(MorphosortError, match=cause):
        checked_weighing(weighing)


def test_the_thousand_seed_mass_of_a_whole_sample():
    assert thousand_mass(Weighing(18.4), 400).grams == pytest.approx(46)
    assert (thousand_mass(Weighing(18.4), None).grams, thousand_mass(Weighing(), 400)) == (None, None)


def test_eight_replicates_give_ten_times_their_mean():
    masses = (4.52, 4.61, 4.48, 4.55, 4.70, 4.39, 4.58, 4.57)
    found = thousand_mass(Weighing(replicates=masses), None)
    assert (found.grams, found.variation) == pytest.approx((45.5, statistics.stdev(masses) / 4.55))


def test_replicates_that_vary_too_much_give_no_mass_until_there_are_sixteen():
    assert thousand_mass(Weighing(replicates=(4.5,)), 800).grams is None
    masses = (4.5, 4.5, 4.5, 5.2, 4.5, 4.5, 4.5, 4.5)
    found = thousand_mass(Weighing(replicates=masses), 800)
    assert (found.grams, "Check replicate 4, or weigh 8 more" in found.basis) == (None, True)
    assert thousand_mass(Weighing(replicates=masses, chaffy=True), 800).grams == pytest.approx(45.875)
    assert thousand_mass(Weighing(replicates=(4.5,) * 15 + (5.4,)), 800).grams == pytest.approx(45)


def test_what_was_not_weighed_shares_the_rest_by_volume():
    shares = mass_shares(Weighing(200, {"stone": 40}), ["a", "a", "b", "stone"], np.array([1, 2, 1, 9]))
    assert {name: each.share for name, each in shares.items()} == pytest.approx({"stone": 0.2, "a": 0.6, "b": 0.2})
    assert [each.estimated for each in shares.values()] == [False, True, True]


def test_the_tolerated_range_of_two_replicates_is_the_normal_test_of_two_shares():
    z = statistics.NormalDist().inv_cdf(1 - 0.025 / 2)
    assert tolerated_range(0.5, (100, 100)) == pytest.approx(z * math.sqrt(2 * 0.25 / 100))


@pytest.mark.parametrize("share", [0.5, 0.8, 0.95, 0.99])
def test_chance_seldom_exceeds_the_tolerated_range(share):
    counts = np.random.default_rng(0).binomial(100, share, (40_000, 4))
    tolerated = {total: 100 * tolerated_range(total / 400, (100,) * 4) for total in set(counts.sum(axis=1).tolist())}
    rate = np.mean(np.ptp(counts, axis=1) > [tolerated[total] for total in counts.sum(axis=1).tolist()])
    assert (0.01 if share < 0.9 else 0) <= rate <= 0.03


def test_replicates_are_made_of_whole_trays():
    specimens = [Specimen(str(n), "", {}, tray=f"t{n // 50}") for n in range(200)]
    classes = ["bad"] * 10 + ["good"] * 186 + ["bad"] * 4
    assert compare_replicates(specimens, classes, 2).classes["bad"].shares == (0.1, 0.04)
    with pytest.raises(MorphosortError, match="4 trays cannot make 3"):
        compare_replicates(specimens, classes, 3)


def test_the_interval_for_the_bulk_is_clopper_and_pearsons():
    assert ShareEstimate(0.05, 0.05, 0.05).in_bulk(100) == pytest.approx(tuple(binomtest(5, 100).proportion_ci()))
