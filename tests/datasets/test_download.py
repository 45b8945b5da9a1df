import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from neurorules.datasets.dataset import fetch
from neurorules.errors import DataError, FileError

CONTENT = b"1,2,3\n"
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(404 if self.path == "/gone" else 200)
        content = gzip.compress(CONTENT) if self.path.endswith(".gz") else CONTENT
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"/changed": b"4,5,6\n", "/cut": CONTENT[:2]}.get(self.path, content))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("NEURORULES_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once(server, tmp_path):
    paths = [fetch("uci/a.data", server.url + "/a", CHECKSUM) for _ in range(2)]
    assert paths == [tmp_path / "cache/neurorules/uci/a.data"] * 2
    assert (paths[0].read_bytes(), server.requests) == (CONTENT, ["/a"])


def test_a_packed_file_is_unpacked_before_its_checksum_is_taken(server):
    assert fetch("a.data", server.url + "/a.gz", hashlib.md5(CONTENT).hexdigest()).read_bytes() == CONTENT


def test_a_damaged_copy_in_the_cache_is_downloaded_again(server):
    fetch("a.data", server.url + "/a", CHECKSUM).write_bytes(b"damaged")
    assert fetch("a.data", server.url + "/a", CHECKSUM).read_bytes() == CONTENT


def test_the_users_folder_comes_first_and_is_checked_but_never_changed(server, tmp_path):
    (tmp_path / "a.data").write_bytes(CONTENT)
    assert fetch("a.data", server.url + "/a", CHECKSUM) == tmp_path / "a.data"
    (tmp_path / "a.data").write_bytes(b"edited")
    with pytest.raises(DataError, match="not the published file"):
        fetch("a.data", server.url + "/a", CHECKSUM)
    assert ((tmp_path / "a.data").read_bytes(), server.requests) == (b"edited", [])


@pytest.mark.parametrize(
    ("path", "error", "message"),
    [
        ("/changed", DataError, "SHA-256"),
        ("/cut", FileError, "cannot download"),
        ("/gone", FileError, "NEURORULES_DATA"),
    ],
)
def test_a_bad_download_is_reported_and_not_kept(server, tmp_path, path, error, message):
    with pytest.raises(error, match=message):
        fetch("a.data", server.url + path, CHECKSUM)
    assert not any(each.is_file() for each in tmp_path.rglob("*"))
