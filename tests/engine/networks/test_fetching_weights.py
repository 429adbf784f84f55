"""Fetching the weights with the hub's real client, from a server of the test's own on loopback."""

import errno
import hashlib
import os
import shutil
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants, file_download

from morphosort.engine import api
from morphosort.engine.core.progress import Cancelled, Progress
from morphosort.engine.networks import weights

CONTENT = b"weights" * 1000
SMALL = replace(
    weights.DINOV2, hub=replace(weights.DINOV2.hub, size=len(CONTENT)), sha256=hashlib.sha256(CONTENT).hexdigest()
)


class Answer(BaseHTTPRequestHandler):
    def do_HEAD(self):
        hub = self.server
        hub.asked.append((self.command, self.path, self.headers))
        hub.awake.wait()
        self.send_response(hub.status if hub.revision in self.path else 404)
        for name, value in (hub.headers | {"Content-Length": len(hub.content)}).items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(no_network, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Answer)
    address = f"http://127.0.0.1:{server.server_port}"
    server.asked, server.status, server.revision, server.content = [], 200, SMALL.hub.revision, CONTENT
    server.awake = threading.Event()
    server.awake.set()
    server.headers = {"X-Repo-Commit": SMALL.hub.revision, "ETag": '"abc"'}
    server.headers |= {"X-Xet-Hash": "0" * 64, "X-Xet-Refresh-Route": f"{address}/xet"}
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("HF_TOKEN", "private")
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}")
    for name in ("HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_XET", "HF_HUB_OFFLINE"):
        monkeypatch.setattr(constants, name, False)
    for name in ("HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"):  # The client's defaults, whatever is set here.
        monkeypatch.setattr(constants, name, 10)
    monkeypatch.setattr(weights, "NETWORKS", (SMALL,))
    yield server
    server.awake.set()
    server.shutdown()
    server.server_close()


def refusal():
    start = time.monotonic()
    with pytest.raises(api.MorphosortError) as caught:
        api.install_weights()
    assert time.monotonic() - start < 5
    assert not SMALL.path.parent.exists()
    return str(caught.value)


def test_only_the_file_is_asked_for_and_nothing_is_told(hub):
    path = api.install_weights()
    assert api.install_weights().read_bytes() == CONTENT
    assert list(path.parent.iterdir()) == [path]
    file = f"/facebook/dinov2-small/resolve/{SMALL.hub.revision}/model.safetensors"
    assert [each[:2] for each in hub.asked] == [("HEAD", file), ("GET", file)]
    for _, _, headers in hub.asked:
        assert not {"authorization", "cookie"} & set(map(str.lower, headers))
        assert {part.split("/")[0] for part in headers["User-Agent"].split("; ")} <= {"unknown", "hf_hub", "python"}


def test_a_mirror_of_the_main_branch_serves(hub):
    hub.revision = "main"
    assert api.install_weights().read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"status": 503}, "error 503"),
        ({"status": 407}, "error 407"),
        ({"headers": {}}, "other than the hub answered"),
    ],
)
def test_a_server_that_fails_is_asked_once(hub, fault, cause):
    vars(hub).update(fault)
    assert cause in refusal()
    assert len(hub.asked) == 1


def test_a_server_that_is_silent_or_gone_is_given_up(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.2)
    hub.awake.clear()
    assert "did not answer in time" in refusal()
    assert len(hub.asked) == 1
    hub.shutdown()
    hub.server_close()
    assert "could not be reached" in refusal()


def test_other_content_is_not_installed(hub):
    hub.content = CONTENT[::-1]
    assert "is not the pretrained network" in refusal()


def test_a_full_disk_is_named_whether_it_is_full_before_or_during(hub, monkeypatch, tmp_path):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(file_download, "http_get", full)
    during = refusal()
    hub.asked.clear()
    usage = shutil.disk_usage(tmp_path)._replace(free=100)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    assert refusal() == during
    assert not hub.asked
    assert "the disk is full" in during
    assert "connection" not in during


def test_cancel_does_not_wait_for_the_server(hub):
    def cancel(fraction, message):
        if hub.asked:
            raise Cancelled

    hub.status = 503
    hub.awake.clear()
    with pytest.raises(Cancelled):
        api.install_weights(progress=Progress(cancel))
    assert SMALL.missing()
