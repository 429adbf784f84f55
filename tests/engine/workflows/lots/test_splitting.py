"""Whether a strange picture in a lot is taken for a tray."""

import drawn
import numpy as np
import pytest
from PIL import Image

from morphosort.engine import api
from morphosort.engine.workflows.lots import splitting


@pytest.mark.usefixtures("network")
def test_a_knee_that_falls_into_doubtful_pieces_is_no_tray_and_a_tray_of_its_size_is(real_data, tmp_path, monkeypatch):
    knees = real_data / "images/knees"
    for name in "0_normal", "4_severe":
        (tmp_path / "taught" / name).mkdir(parents=True)
        for path in sorted((knees / name).iterdir())[:60:6]:
            (tmp_path / "taught" / name / path.name).write_bytes(path.read_bytes())
    model = api.train(api.read(tmp_path / "taught"), method="mean-mode-svm", settings={"width": 126})
    numbers = drawn.scattered((162, 300), [(12, 8)] * 9, 6)[0]
    Image.fromarray(np.where(numbers > 0, 200, 20).astype(np.uint8) + np.eye(162, 300, dtype=np.uint8)).save(
        tmp_path / "tray.png"
    )
    lot = api.read(*knees.glob("0_normal/NormalG0 (425).*"), tmp_path / "tray.png")
    monkeypatch.setattr(splitting, "_FAR_BEYOND", 0)
    [finding] = splitting.unsplit(model, lot.project.specimens, lot.store)
    assert [lot.project.by_id[each].name for each in finding.ids] == ["tray"]
