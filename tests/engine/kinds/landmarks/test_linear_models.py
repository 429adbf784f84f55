"""Linear models, asymmetry and disparity, against classical tests, published sums and simulation."""

from dataclasses import replace

import numpy as np
import pytest
from landmark_sets import KITE, skulls, write_skulls
from numpy.testing import assert_allclose
from scipy import stats
from small_projects import codes, command, write_shapes

from morphosort.engine import api
from morphosort.engine.kinds.landmarks.statistics.asymmetry import matching_symmetry, object_symmetry
from morphosort.engine.kinds.landmarks.statistics.formula import formula_of, parse_formula
from morphosort.engine.kinds.landmarks.statistics.linear import LinearModel
from morphosort.engine.kinds.landmarks.statistics.permutation import PermutationTest, holm
from morphosort.engine.kinds.landmarks.studies.disparity import squared_deviations


def assert_uniform(p_values):
    for name, p in zip(p_values[0], np.array([list(each.values()) for each in p_values]).T, strict=True):
        assert np.mean(p <= 0.05) < 0.095, name
        assert np.abs(np.sort(p) - np.linspace(0, 1, len(p))).max() < 0.125, name


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("size + species * sex", "size + species + sex + species:sex"),
        ("a:b + (a + body mass) * b", "a + body mass + b + a:b + body mass:b"),
        ("shape ~ `mass (g)` + factor(year) + b:a + a:b", "`mass (g)` + `factor(year)` + b:a"),
    ],
)
def test_formulas_are_read_as_r_reads_them(text, terms):
    assert formula_of(parse_formula(text)) == terms
    assert parse_formula(terms) == parse_formula(text)


@pytest.mark.parametrize("text", ["a +", "(a", "a) + b", "a ** b", "`a", "(" * 999 + "a", "*".join("abcdefghijklmnop")])
def test_a_bad_formula_is_refused(text):
    with pytest.raises(api.MorphosortError, match="model"):
        parse_formula(text)


def test_with_one_response_the_tests_are_the_classical_ones():
    rng, test, each = np.random.default_rng(0), PermutationTest(9999), np.arange(42)
    levels, values = each % 3, rng.normal(size=42)
    x = rng.normal(size=42) + 0.3 * levels + 0.2 * values
    variables = {"level": levels, "value": values, "side": each % 2, "kind": each // 2 % 3}
    slope, paired = stats.linregress(values, x), stats.ttest_rel(x[::2], x[1::2])
    for name, individuals, (f, p) in [
        ("level", each, stats.f_oneway(*x.reshape(-1, 3).T)),
        ("value", each, ((slope.slope / slope.stderr) ** 2, slope.pvalue)),
        ("side", each // 2, (paired.statistic**2, paired.pvalue)),
        ("kind", each // 2, stats.f_oneway(*x.reshape(-1, 3, 2).mean(axis=2).T)),
    ]:
        (effect,) = LinearModel(x[:, None], variables, [(name,)], individuals).effects(test)
        assert (effect.f, effect.p) == (pytest.approx(f), pytest.approx(p, abs=0.02))
    assert_allclose(holm(np.array([0.04, 0.01, 0.03])), [0.06, 0.03, 0.06])


@pytest.mark.parametrize("marginal", [False, True])
def test_sums_of_squares_are_differences_of_least_squares_fits(marginal):
    rng = np.random.default_rng(0)
    x, size, a = rng.normal(size=(30, 4)), rng.normal(size=30), rng.integers(0, 2, 30)

    def residual(*columns):
        return np.linalg.lstsq(np.column_stack([np.ones(30), *columns]), x)[1].sum()

    model = LinearModel(x, {"size": size, "a": a}, parse_formula("size * a"), np.arange(30), marginal)
    first = residual(a) - residual(size, a) if marginal else residual() - residual(size)
    expected = first, residual(size) - residual(size, a), residual(size, a) - residual(size, a, size * a)
    assert_allclose([each.explained for each in model.effects(PermutationTest(99))], expected)


def test_p_is_uniform_under_no_effect_however_many_specimens_an_individual_has():
    """The rarer species has fewer specimens of each individual, and size and each individual's sides do matter."""
    rng, found, naive = np.random.default_rng(0), [], []
    species = (np.arange(24) < 8).astype(int)
    individuals = np.repeat(np.arange(24), np.where(species, rng.integers(1, 3, 24), rng.integers(4, 8, 24)))
    side, count = np.arange(len(individuals)) % 2, len(individuals)
    for seed in range(200):
        size = (rng.normal(size=24) + species)[individuals] + 0.2 * rng.normal(size=count)
        x = rng.normal(size=(24, 5))[individuals] + rng.normal(size=(24, 2, 5))[individuals, side]
        x += 1.5 * rng.normal(size=(count, 5)) + size[:, None]
        variables = {"size": size, "species": species[individuals], "sex": individuals % 2, "side": side}
        model = LinearModel(x, variables, parse_formula("size + species * sex + side + size:sex"), individuals)
        test = PermutationTest(99, seed)
        found.append({term: model.effect(term, test).p for term in model.terms[1:]})
        naive.append(LinearModel(x, variables, model.terms, np.arange(count)).effect(("sex",), test).p)
    assert_uniform(found)
    assert np.mean(np.array(naive) <= 0.05) > 0.3


def test_p_of_asymmetry_and_disparity_is_uniform_under_no_effect():
    rng, found = np.random.default_rng(0), []
    cells = np.repeat(np.arange(24), rng.integers(1, 4, 24))
    individuals, sides, level = cells // 2, cells % 2, np.arange(30) < 8
    for seed in range(200):
        test, (error, other) = PermutationTest(99, seed), rng.normal(size=(2, len(cells), 5))
        own = 3 * rng.normal(size=(12, 5))[individuals]
        by_side = matching_symmetry(error + own + 2 * sides[:, None], individuals, sides, test)
        by_chance = matching_symmetry(error + rng.normal(size=(24, 5))[cells], individuals, sides, test)
        x, distances = rng.normal(size=(30, 8)) * 0.7 ** np.arange(8) + 5 * level[:, None], np.zeros((30, 1))
        for rows in (level, ~level):
            distances[rows, 0] = squared_deviations(x[rows], np.arange(rows.sum())) ** 0.5
        found.append(
            {
                "fluctuating": by_side.fluctuating.p,
                "directional": by_chance.directional.p,
                "individual": by_chance.individuals.p,
                "object": object_symmetry(own + error + 1, own + other, individuals, test).fluctuating.p,
                "disparity": LinearModel(distances, {"a": level}, [("a",)], np.arange(30)).effects(test)[0].p,
            }
        )
    assert_uniform(found)


def test_the_salamanders_and_the_wings_give_the_known_sums_of_squares(real_data):
    folder = real_data / "landmarks" / "statistics"
    result = command(
        "study", "anova", folder / "salamanders.csv", "--label", "species", "--set", "model=species * site"
    )
    table = result["tables"]["Procrustes ANOVA"]
    sums = [row[table["columns"].index("SS")] for row in table["rows"][:4]]
    assert_allclose(sums, [0.029258, 0.064375, 0.030885, 0.072422], atol=1e-6)
    wings, expected = api.read(folder / "wing-pairs.csv", group="individual"), [0.104888, 0.003221, 0.038990, 0.083259]
    assert_allclose([each.squares for each in api.study("asymmetry", wings).sources.values()], expected, atol=1e-6)
    effects = api.study("anova", wings, {"model": "individual * side"}).effects
    assert_allclose([*(each.explained for each in effects), effects[0].residual], expected, atol=1e-6)


def test_slopes_are_compared_and_size_is_taken_out(tmp_path):
    def steeper(number, points):
        size = np.linalg.norm(points - points.mean(axis=0))
        points[3] += (points[4] - points[3]) * np.log(size / 20) * (number % 2)
        return points

    assert "differ in slope" in api.study("size", api.read(write_skulls(tmp_path / "a", change=steeper))).verdict
    opened = api.read(write_skulls(tmp_path / "b"))
    assert "differ in slope" not in api.study("size", opened).verdict
    study = api.study("shapes", opened, {"correct_size": "yes"})
    design = np.column_stack([np.log(study.roster.sizes), np.equal.outer(skulls()[1], ["short", "long"])])
    assert_allclose(np.linalg.lstsq(design, study.space.scores)[0][0], 0, atol=1e-4)
    assert "corrected for size" in study.methods


def test_columns_of_numbers_and_unknown_columns(tmp_path):
    points = KITE + np.random.default_rng(0).normal(0, 0.05, (12, 5, 2))
    opened = api.read(write_shapes(tmp_path / "kites.csv", points, year=[1, 2, 3] * 4, mass=["NA", *np.arange(11) / 4]))
    study = api.study("anova", opened, {"model": "Mass + year"})
    assert [(each.name, each.degrees, each.specimens) for each in study.effects] == [("mass", 1, 11), ("year", 2, 11)]
    assert codes(study.problems) >= {"numbers-as", "unlabelled"}
    assert api.study("anova", opened, {"model": "number(year)"}).effect.degrees == 1
    with pytest.raises(api.MorphosortError, match=r"no column “sex”.*year"):
        api.study("anova", opened, {"model": "year + sex"})


def test_disparity_is_the_variance_that_was_simulated(tmp_path):
    spreads = np.repeat([0.04, 0.08], 100)[:, None, None]
    points = KITE + np.random.default_rng(0).normal(size=(200, 5, 2)) * spreads
    study = api.study(
        "disparity", api.read(write_shapes(tmp_path / "kites.csv", points, pond=np.repeat(["a", "b"], 100)))
    )
    # Of ten coordinates, superimposition leaves six free.
    assert_allclose(study.variances, 6 * np.array([0.04, 0.08]) ** 2 / (KITE.var(axis=0).sum() * 5), rtol=0.15)
    assert study.effect.p == 0.001


def test_a_mirrored_side_is_reflected_and_repeatability_is_that_simulated(tmp_path):
    rng, cells = np.random.default_rng(0), np.repeat(np.arange(80), 2)
    points = KITE + rng.normal(0, 0.08, (40, 5, 2))[cells // 2] + rng.normal(0, 0.04, (80, 5, 2))[cells]
    points += rng.normal(0, 0.02, points.shape)
    points[cells % 2 == 1] *= (-1, 1)
    path = write_shapes(tmp_path / "wings.csv", points, individual=cells // 2, wing=np.array(["L", "R"])[cells % 2])
    study = api.study("asymmetry", api.read(path))
    assert (study.repeatability, "reflected" in codes(study.problems)) == (pytest.approx(0.8, abs=0.05), True)
    assert study.verdict.startswith("No directional asymmetry")


def test_a_symmetric_structure_shows_the_asymmetry_that_was_put_in(tmp_path):
    base = np.array([[0, 6], [0, -4], [2, 3], [-2, 3], [3, -1], [-3, -1], [1, -3], [-1, -3.0]])
    points = base + np.random.default_rng(0).normal(0, 0.04, (30, 8, 2))
    points[:, 4, 1] += 0.15
    opened = api.read(write_shapes(tmp_path / "skulls.csv", points))
    found, stated = (api.study("asymmetry", opened, settings) for settings in ({}, {"pairs": "3-4, 6-5,7-8"}))
    assert found.partners == stated.partners == ((2, 3), (4, 5), (6, 7))
    assert found.verdict.startswith("The sides differ consistently (p = 0.001). To tell")
    assert set(np.argsort(-np.abs(found.changes.axes[0].step))[:2]) == {4, 5}
    for pairs, cause in (("3-4", "far from symmetric"), ("3-4, 4-5", "at most once"), ("none", "no sides")):
        with pytest.raises(api.MorphosortError, match=cause):
            api.study("asymmetry", opened, {"pairs": pairs})


def test_sides_in_the_names_are_sides_and_not_digitising_error(tmp_path):
    rng, bees = np.random.default_rng(0), np.repeat(np.arange(20), 2)
    points = KITE + rng.normal(0, 0.08, (20, 5, 2))[bees] + rng.normal(0, 0.02, (40, 5, 2))
    points[1::2, 0] += 0.1
    sides = ["L", "R"] * 20
    stated = api.read(write_shapes(tmp_path / "a.csv", points, bee=bees, side=sides), group="bee")
    named = (replace(s, name=f"bee{s.group}_{s.columns['side']}", columns={}) for s in stated.project.specimens)
    found = api.study("asymmetry", replace(stated, project=replace(stated.project, specimens=tuple(named))))
    assert found.verdict.startswith("The sides differ consistently (p = 0.001)")
    assert found.sources == api.study("asymmetry", stated).sources


def test_specimens_of_one_group_count_as_repeats_only_if_someone_says_so(tmp_path):
    points = KITE + np.random.default_rng(0).normal(0, 0.05, (30, 5, 2))
    leaves = api.read(write_shapes(tmp_path / "leaves.csv", points, plant=np.arange(30) // 3), group="plant")
    with pytest.raises(api.MorphosortError, match="Some specimens share a group"):
        api.study("asymmetry", leaves, {"pairs": "none"})
    assert api.study("asymmetry", leaves, {"pairs": "none", "individual": "group"}).partition.error.degrees == 20


def test_no_study_that_uses_size_trusts_scales_in_two_units(tmp_path):
    rng = np.random.default_rng(0)
    opened = api.read(write_shapes(tmp_path / "a.csv", KITE + rng.normal(0, 0.05, (40, 5, 2)), pond=["a", "b"] * 20))
    scales = np.where(np.arange(40) < 12, 0.1, 0.01)
    scaled = tuple(s.with_main(scale=each) for s, each in zip(opened.project.specimens, scales.tolist(), strict=True))
    opened = replace(opened, project=replace(opened.project, specimens=scaled))
    for name, settings in {"size": {}, "anova": {"model": "size + pond"}, "shapes": {"correct_size": "yes"}}.items():
        assert api.study(name, opened, settings).verdict.startswith("Not to be trusted yet, as the scales")
    assert api.study("anova", opened, {"model": "pond"}).verdict.startswith("No difference")
