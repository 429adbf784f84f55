"""Each kind's part in the window."""

from morphosort.app.controllers.presenter import Presenter
from morphosort.app.kinds.images import ImagePresenter
from morphosort.app.kinds.shapes import ShapePresenter
from morphosort.app.kinds.volumes import VolumePresenter

PRESENTERS: dict[str, type[Presenter]] = {
    "image": ImagePresenter,
    "landmarks": ShapePresenter,
    "volume": VolumePresenter,
}
