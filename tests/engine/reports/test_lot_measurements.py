import drawn
import pytest
from small_projects import project_of

from morphosort.engine import api
from morphosort.engine.core.blocks import Note
from morphosort.engine.reports.measurements import lot_measurements


@pytest.mark.parametrize(("count", "is_drawn"), [(300, False), (310, True)])
def test_a_large_lot_of_single_pictures_is_measured_by_a_sample_and_says_so(count, is_drawn):
    shares = drawn.strewn((40, 40), [(20, 20)], (12, 7))
    pictures = [drawn.exposed(shares, noise=12, seed=seed) for seed in range(count)]
    lead, *blocks = lot_measurements(api.count(project_of("image", pictures)))
    assert lead.text.startswith("300 specimens measured")
    assert any(isinstance(each, Note) and "a random 300 of the lot's 310" in each.text for each in blocks) == is_drawn
