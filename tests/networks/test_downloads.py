"""Both downloaders, against a local server that fails in the ways that real ones do."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants

from numsense_core.errors import WeightsError
from numsense_core.networks import downloads
from numsense_core.networks.weights import HubWeights, TorchvisionWeights
from numsense_core.runtime.progress import silent

CONTENT = np.random.default_rng(0).bytes(300_000)
DIGEST = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """The server's ``faults`` are used up one by one, by the requests for the file's content."""

    def do_HEAD(self, start=0):
        if self.server.status:
            return self.send_error(self.server.status)
        self.send_response(206 if start else 200)
        self.send_header("ETag", DIGEST)
        self.send_header("X-Repo-Commit", 40 * "b")
        self.send_header("Content-Length", len(CONTENT) - start)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(CONTENT) - 1}/{len(CONTENT)}")
        return self.end_headers()

    def do_GET(self):
        if not self.path.endswith((".safetensors", ".pth")):
            return self.send_error(404)
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")[0])
        self.server.starts.append(start)
        self.do_HEAD(start)
        fault = self.server.faults.pop(0) if self.server.faults else ""
        body = {"cut": CONTENT[start:][:100_000], "garbled": CONTENT[::-1]}.get(fault)
        return self.server.status or self.wfile.write(body or CONTENT[start:])

    def log_message(self, *_):
        pass


@pytest.fixture
def site(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.faults, server.starts = 0, [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(downloads, "TORCHVISION_SITE", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": address, "HUGGINGFACE_CO_URL_TEMPLATE": template}
        settings |= {"HF_HUB_CACHE": str(tmp_path / "hub"), "DOWNLOAD_CHUNK_SIZE": 10_000}
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        yield server
        server.shutdown()


HUB, TORCHVISION = HubWeights("lab/net"), TorchvisionWeights(f"net-{DIGEST[:8]}.pth")
either = pytest.mark.parametrize("weights", [HUB, TORCHVISION], ids=["hub", "torchvision"])


def assert_nothing_is_left_and_a_retry_works(weights, site, tmp_path):
    assert weights.fingerprint() is None
    assert not [*tmp_path.rglob("*.incomplete"), *tmp_path.rglob("*.draft")]
    site.status = 0
    weights.fetch(silent)
    assert weights.path.read_bytes() == CONTENT


@either
def test_a_download_shows_progress_and_happens_once(site, weights):
    reports = []
    for _ in range(2):
        weights.fetch(lambda stage, done: reports.append(done))
    assert (weights.path.read_bytes(), site.starts) == (CONTENT, [0])
    assert any(0 < done < 1 for done in reports)


@either
@pytest.mark.parametrize(
    ("status", "cure"),
    [(404, "Check the network's name"), (401, "name"), (503, "Check the connection")],
)
def test_a_refusal_names_its_own_cure(site, weights, status, cure, tmp_path):
    site.status = status
    with pytest.raises(WeightsError, match=f"{cure}.* or use untrained"):
        weights.fetch(silent)
    assert_nothing_is_left_and_a_retry_works(weights, site, tmp_path)


@either
def test_a_site_that_does_not_answer_is_blamed_on_the_connection(site, weights):
    site.shutdown()
    site.server_close()
    with pytest.raises(WeightsError, match="Check the connection"):
        weights.fetch(silent)


@either
def test_a_cancelled_download_leaves_nothing(site, weights, tmp_path):
    def cancel(stage, done):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weights.fetch(cancel)
    assert_nothing_is_left_and_a_retry_works(weights, site, tmp_path)


@either
def test_a_damaged_file_is_not_kept(site, weights, tmp_path):
    site.faults = ["garbled"]
    with pytest.raises(WeightsError, match="arrived damaged"):
        weights.fetch(silent)
    assert_nothing_is_left_and_a_retry_works(weights, site, tmp_path)


@either
def test_the_size_is_known_without_a_download(site, weights):
    assert (weights.size(), site.starts) == (len(CONTENT), [])


def test_a_timeout_of_years_is_no_error(site, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 10**9)
    assert HUB.size() == len(CONTENT)
    HUB.fetch(silent)
    assert HUB.path.read_bytes() == CONTENT


def test_the_hub_s_download_resumes_where_the_connection_broke(site):
    site.faults = ["cut", "cut"]
    HUB.fetch(silent)
    assert (HUB.path.read_bytes(), site.starts) == (CONTENT, [0, 100_000, 200_000])


def test_torchvision_s_download_starts_afresh_after_the_connection_broke(site, tmp_path):
    site.faults = ["cut"]
    with pytest.raises(WeightsError, match="try again"):
        TORCHVISION.fetch(silent)
    assert_nothing_is_left_and_a_retry_works(TORCHVISION, site, tmp_path)
