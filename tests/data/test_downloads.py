import gzip
import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from spurious.data import DataError
from spurious.data.catalog import SOURCES
from spurious.data.sources import cifar10
from spurious.data.sources.source import Download
from support import trees


@pytest.fixture
def host(tmp_path):
    """A loopback server whose folders behave like good and bad mirrors of a small CIFAR archive."""
    trees.cifar(tmp_path / "batches", "python")
    content = trees.pack(tmp_path / "batches", "cifar", "gztar").read_bytes()
    replies = {
        "good": content,
        "quota": b"<html>Quota exceeded</html>",
        "wrong": gzip.compress(b"other"),
        "cut": content[:5000],
        "half": content[: len(content) // 2],  # and it says that this is all
    }

    class Mirrors(BaseHTTPRequestHandler):
        def do_GET(self):
            kind = self.path.split("/")[1]
            server.asked.append(kind)
            if kind == "silent":
                return
            if kind == "ranges":
                server.start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
                self.send_response(206)
                self.end_headers()
                self.wfile.write(content[server.start :])
                return
            self.send_response(200 if kind in replies else 403)
            self.send_header(
                "Content-Length", str(len(content if kind == "cut" else replies.get(kind, b"")))
            )
            self.end_headers()
            self.wfile.write(replies.get(kind, b""))

        def log_message(self, *args):
            pass

    def source(*kinds):
        mirrors = tuple(f"http://127.0.0.1:{server.server_port}/{kind}/" for kind in kinds)
        return replace(
            cifar10.CIFAR10,
            downloads=(Download("cifar.tar.gz", mirrors, hashlib.md5(content).hexdigest()),),
        )

    with ThreadingHTTPServer(("127.0.0.1", 0), Mirrors) as server:
        server.asked, server.source = [], source
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_bad_mirrors_are_passed_over_and_a_good_file_is_fetched_once(host):
    source = host.source("refuses", "quota", "wrong", "cut", "good")
    source.require()
    source.fetch()
    assert host.asked == ["refuses", "quota", "wrong", "cut", "good"]
    assert len(cifar10.read().train_x) == (trees.cifar_arrays()[1][:300] < 2).sum()


def test_a_download_that_broke_off_continues_in_the_next_call(host):
    with pytest.raises(DataError, match="broke off"):
        host.source("cut").fetch()
    folder = host.source("ranges").fetch()
    assert host.start >= 4096 and [path.name for path in folder.iterdir()] == ["cifar.tar.gz"]


def test_one_message_lists_every_mirror_and_the_folder_to_fill(host, tmp_path):
    with pytest.raises(DataError) as caught:
        host.source("refuses", "quota", "wrong", "silent").require()
    lines = str(caught.value).splitlines()
    expected = [
        "cifar.tar.gz",
        "HTTP 403",
        "is a web page",
        "is damaged",
        "no connection",
        str(tmp_path / "cache" / "cifar10"),
    ]
    assert all(part in line for part, line in zip(expected, lines, strict=True))
    assert not list((tmp_path / "cache" / "cifar10").iterdir())


def test_a_damaged_file_in_the_cache_is_replaced_with_no_cleaning_up(host):
    source = host.source("good")
    (source.fetch() / "cifar.tar.gz").write_bytes(b"broken")
    source.require()
    assert source.status()[0] == "present"


def test_a_large_source_is_not_downloaded_unasked(host):
    with pytest.raises(DataError, match="spurious data fetch cifar10"):
        replace(host.source("good"), small=False).require()
    assert not host.asked


def test_the_command_fetches_and_lists(host, cli, monkeypatch):
    monkeypatch.setitem(SOURCES, "cifar10", host.source("good"))
    assert "cifar10: missing" in cli("data", "list")[1]
    assert cli("data", "fetch", "cifar10")[0] == 0
    assert "cifar10: present" in cli("data", "list")[1]
    status, _, error = cli("data", "fetch", "celeba")
    assert (status, "cannot be downloaded" in error) == (2, True)


@pytest.mark.parametrize("kind", ["gztar", "tar"])
def test_half_an_archive_with_no_checksum_is_neither_present_nor_kept(kind, host, tmp_path):
    trees.waterbirds(tmp_path / "birds")
    content = trees.pack(tmp_path / "birds", "waterbirds", kind)
    (folder := tmp_path / "cache/waterbirds").mkdir()
    (folder / content.name).write_bytes(content.read_bytes()[: content.stat().st_size // 2 + 1])
    assert SOURCES["waterbirds"].status()[0] == "damaged"
    (download,) = host.source("half", "good").downloads
    source = replace(SOURCES["waterbirds"], downloads=(replace(download, md5=None),))
    source.fetch()
    assert host.asked == ["half", "good"]
