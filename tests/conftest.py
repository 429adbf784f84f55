import gc
import inspect
import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from network_passes import remembering_passes

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# The workers already fill the cores, and BLAS's idle threads spin. This must come before NumPy loads.
for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(name, "1")
# Each process that a test starts would otherwise compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """The libraries' objects live to the end, so the garbage collector need not go through them."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(scope="session", autouse=True)
def shared_cache(tmp_path_factory):
    """The tests describe each specimen once, and leave the user's own cache and data alone."""
    with pytest.MonkeyPatch.context() as patch, remembering_passes():
        patch.setenv("MORPHOSORT_CACHE", str(folder := tmp_path_factory.mktemp("cache")))
        patch.setenv("MORPHOSORT_HOME", str(tmp_path_factory.mktemp("home")))
        yield folder


@pytest.fixture(autouse=True)
def cache_folder(shared_cache, tmp_path_factory, monkeypatch, request):
    """A test that names this fixture, or that patches anything, starts with nothing described and passes nothing on."""
    is_apart = {"cache_folder", "monkeypatch"} & set(inspect.signature(request.function).parameters)
    folder = tmp_path_factory.mktemp("cache") if is_apart else shared_cache
    monkeypatch.setenv("MORPHOSORT_CACHE", str(folder))
    return folder


@pytest.fixture(scope="session")
def real_data():
    """The folder of real specimens, which is not part of the project."""
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data is not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session")
def network():
    """The folder of the real weights."""
    from morphosort.engine.networks.weights import DINOV2, SAM2

    if reason := DINOV2.missing() or SAM2.missing():
        (pytest.fail if os.environ.get("MORPHOSORT_REQUIRE_WEIGHTS") else pytest.skip)(reason)
    return DINOV2.path.parent


@pytest.fixture
def symbolic_links(tmp_path_factory):
    """Skips the test where links cannot be made. Windows wants a privilege, and Wine only pretends to make them."""
    link = tmp_path_factory.mktemp("link") / "link"
    with suppress(OSError):
        link.symlink_to(__file__)
    if not link.is_symlink():
        pytest.skip("symbolic links cannot be made here")


@pytest.fixture
def own_home(tmp_path_factory, monkeypatch):
    """A data folder with no operators, specifications or checks, which other tests do not share."""
    monkeypatch.setenv("MORPHOSORT_HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def no_network(cache_folder, tmp_path, monkeypatch):
    """As on a computer without the weights. Commands that the test starts see the same."""
    monkeypatch.setenv("MORPHOSORT_WEIGHTS", str(tmp_path / "no weights"))
    monkeypatch.setenv("MORPHOSORT_CACHE", str(cache_folder / "no weights"))
