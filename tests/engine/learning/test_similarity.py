import numpy as np
import pytest

from morphosort.engine.features.sample import Describer
from morphosort.engine.features.vectors import UNCHANGED, squared_euclidean
from morphosort.engine.learning.doubt.similarity import Similarity


@pytest.mark.parametrize("groups", [1, 2, 100])
def test_a_stranger_is_unlike_the_taught_specimens_however_few_their_groups(groups):
    taught, fresh = np.random.default_rng(groups).normal(size=(2, 100, 6))
    similarity = Similarity(Describer(lambda values, *_: values), UNCHANGED, squared_euclidean, views=2)
    arrays = similarity.fit(taught, np.arange(100) % groups)
    assert similarity.nearest(arrays, fresh + 10)[1].all()
    assert similarity.nearest(arrays, fresh)[1].mean() < 0.1
