"""Downloading from a hub on the loopback interface, building, and keeping the result."""

import errno
import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest.mock import MagicMock, Mock

import numpy as np
import pytest
from huggingface_hub.errors import GatedRepoError

from parakeet_cli.errors import ParakeetError
from parakeet_cli.models.calibration import Calibration
from parakeet_cli.models.interface import Cancel, Runtime
from parakeet_cli.models.onnx import graphs
from parakeet_cli.models.onnx.quantise import WeightRange
from parakeet_cli.models.store import cache, download, prepare
from parakeet_cli.models.store.registry import Entry, File, entries
from tests.models.graphs import write_checkpoint
from tests.places import speaker_model_file


@pytest.fixture
def source(tmp_path):
    return write_checkpoint(tmp_path / "source")


@pytest.fixture
def entry(source):
    paths = sorted(source.iterdir())
    files = tuple(File(p.name, p.stat().st_size, hashlib.sha256(p.read_bytes()).hexdigest()) for p in paths)
    return Entry("tiny", "tests/tiny", "0" * 40, "transformers", files)


@pytest.fixture
def fetched(source, monkeypatch):
    names = []

    def copy(repo, name, local_dir, **_):
        names.append(name)
        local_dir.mkdir(exist_ok=True)
        return shutil.copy(source / name, local_dir)

    monkeypatch.setattr(download, "hf_hub_download", copy)
    return names


def abandon(folder):
    """As a builder that was killed long ago leaves it."""
    left = folder.rename(folder.with_name("unfinished"))
    for path in (left, *left.iterdir()):
        os.utime(path, (0, 0))


def kept():
    return sorted(path.name for path in cache.folder_of("tiny").glob("*"))


def test_a_model_is_fetched_once_and_its_source_is_removed(entry, fetched):
    folder = prepare.prepare(entry, "int8").path
    assert prepare.prepare(entry, "int8").path == folder and len(fetched) == 3
    assert kept() == [folder.name] and not list(cache.cache_home().rglob("*.safetensors"))


def test_the_users_hub_cache_is_read_and_left_alone(entry, fetched, source, monkeypatch):
    monkeypatch.setattr(download, "try_to_load_from_cache", lambda repo, name, revision: str(source / name))
    prepare.prepare(entry, "int8")
    assert not fetched and len(list(source.iterdir())) == 3


def test_two_first_runs_at_once_build_once(entry, fetched):
    with ThreadPoolExecutor(2) as pool:
        assert len(set(pool.map(prepare.prepare, [entry] * 2, ["int8"] * 2))) == 1
    assert len(fetched) == 3


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "joint.onnx").unlink(),
        lambda folder: (folder / "joint.onnx").write_bytes(bytes((folder / "joint.onnx").stat().st_size)),
        lambda folder: os.truncate(folder / "encoder.onnx", 10),
        lambda folder: (folder / "stamp.json").write_text("[]"),
        lambda folder: abandon(folder),
    ],
)
def test_a_damaged_or_unfinished_cache_is_built_again(entry, fetched, damage):
    folder = prepare.prepare(entry, "int8").path
    before = [(folder / name).read_bytes() for name in ("joint.onnx", "encoder.onnx")]
    damage(folder)
    prepare.prepare(entry, "int8")
    assert [(folder / name).read_bytes() for name in ("joint.onnx", "encoder.onnx")] == before
    assert (kept(), len(fetched)) == ([folder.name], 6)


def test_a_new_graph_version_or_another_cpu_gets_its_own_build(entry, fetched, monkeypatch):
    first = prepare.prepare(entry, "int8").path
    monkeypatch.setattr(prepare, "GRAPH_VERSION", -1)
    assert (prepare.prepare(entry, "int8").path, len(fetched)) == (first, 6)
    monkeypatch.setattr(prepare, "exact_ranges", lambda: (WeightRange.HALF,))
    assert prepare.prepare(entry, "int8").path != first


def test_nothing_is_deleted_until_its_replacement_is_whole(entry, fetched, monkeypatch):
    folder = prepare.prepare(entry, "int8").path
    (folder / "stamp.json").unlink()
    monkeypatch.setattr(download, "hf_hub_download", Mock(side_effect=OSError("offline")))
    with pytest.raises(ParakeetError, match="cannot download"):
        prepare.prepare(entry, "int8")
    assert (folder / "encoder.onnx").exists()


def test_zeroed_files_with_their_size_and_time_are_found_by_a_load_or_on_demand(entry, fetched, command):
    def zero(path):
        facts = path.stat()
        path.write_bytes(bytes(facts.st_size))
        os.utime(path, ns=(facts.st_atime_ns, facts.st_mtime_ns))

    zero(graph := prepare.prepare(entry, "int8").path / "encoder.onnx")
    assert prepare.prepare(entry, "int8").load(Runtime()).encoder.bands == 80 and command("models", "verify").code == 0
    zero(graph)
    command("models", "verify").refused(3, "tiny", "damaged")


def test_a_damaged_copy_in_the_hub_cache_is_downloaded_afresh(entry, fetched, monkeypatch):
    Path("damaged").write_text("x")
    monkeypatch.setattr(download, "try_to_load_from_cache", lambda repo, name, revision: "damaged")
    assert prepare.prepare(entry, "int8").path.exists() and len(fetched) == 3


def test_a_gated_repo_gets_the_hint_to_log_in(entry, monkeypatch):
    monkeypatch.setattr(download, "hf_hub_download", Mock(side_effect=GatedRepoError("gated", response=MagicMock())))
    with pytest.raises(ParakeetError, match="hf auth login"):
        prepare.prepare(entry, "int8")


def test_a_repo_in_the_hub_cache_works_offline(fetched, source, monkeypatch):
    monkeypatch.setattr(download.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(download, "try_to_load_from_cache", lambda repo, name, revision=None: str(source / name))
    assert prepare.prepare(Entry("tests/tiny", "tests/tiny"), "int8").path.exists() and not fetched


def test_two_bars_for_one_file_give_steady_progress(caplog):
    caplog.set_level("DEBUG", "parakeet_cli")
    kind = download._progress_bars()
    received, written = kind(total=100, mininterval=0), kind(total=100, mininterval=0)
    for bar, step in ((received, 50), (written, 10), (received, 50), (written, 30)):
        bar.update(step)
    shown = [record.progress[0] for record in caplog.records]
    assert shown == sorted(shown) and shown[-1] == 100


def test_two_builders_whose_lock_does_nothing_do_not_share_a_folder(entry, fetched, monkeypatch):
    monkeypatch.setattr("filelock.FileLock", lambda path: nullcontext())
    both, targets = threading.Barrier(2), []

    def make(target, scratch):
        targets.append(target)
        both.wait(30)
        (target / "file").write_text("whole")
        time.sleep(0.3 * targets.index(target))

    with ThreadPoolExecutor(2) as pool:
        folders = list(pool.map(lambda _: cache.ensure("tiny", "int8", "recipe", make), range(2)))
    assert len(set(targets)) == 2 and (folders[0] / "file").read_text() == "whole"


def test_a_released_cache_is_upgraded_without_a_download(entry, fetched, monkeypatch, tmp_path):
    features = np.random.default_rng(0).normal(size=(96, 80)).astype(np.float32)
    before = prepare.prepare(entry, "int8").load(Runtime()).encoder.encode(features, None, Cancel())[0]
    vectors = {
        "center": np.zeros(32),
        "nuisances": np.zeros((1, 32)),
        "means": np.ones((1, 32)),
        "steering": np.ones((1, 1, 32)),
    }
    np.savez("tiny.languages.npz", codes=["en"], language_layer=0, steered_layers=[0], **vectors)
    np.savez("tiny.pruned-neurons.npz", block_count=2, blocks=[0, 0], units=[0, 1], means=[0, 0])
    monkeypatch.setattr(prepare, "Calibration", lambda name: Calibration(name, tmp_path))
    model = prepare.prepare(replace(entry, calibrated=True), "int8").load(Runtime())
    plain, steered = (model.encoder.encode(features, s, Cancel())[0] for s in (None, np.ones((1, 32), np.float32)))
    assert (
        len(fetched) == 3
        and len(kept()) == 1
        and 0 < np.abs(plain - before).mean() < np.abs(steered - before).mean() / 4
    )


def test_a_wrong_checksum_is_refused(entry, fetched):
    with pytest.raises(ParakeetError, match="wrong sha256"):
        prepare.prepare(replace(entry, files=tuple(replace(file, sha256="0") for file in entry.files)), "int8")
    assert kept() == []


def test_a_full_disk_is_found_before_the_download(entry, fetched):
    with pytest.raises(ParakeetError, match="PARAKEET_HOME to a larger disk"):
        prepare.prepare(replace(entry, files=(File("model.safetensors", 10**18),)), "int8")
    assert not fetched


def test_a_disk_that_fills_during_the_build_leaves_nothing(entry, fetched, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(graphs.Graph, "save", full)
    with pytest.raises(ParakeetError, match="No space left"):
        prepare.prepare(entry, "int8")
    assert kept() == []


def test_a_refused_download_names_the_cause_and_leaves_nothing(entry, monkeypatch):
    refusal = OSError("403 Forbidden: None")
    refusal.response = Mock(status_code=403)
    monkeypatch.setattr(download, "hf_hub_download", Mock(side_effect=refusal))
    with pytest.raises(ParakeetError, match="refused with status 403"):
        prepare.prepare(entry, "int8")
    assert not list(cache.folder_of("tiny").parent.iterdir())


def test_the_default_and_streaming_models_are_pinned():
    for entry in (entries()["tdt-0.6b-v3"], entries()["eou-120m"]):
        assert len(entry.revision) == 40 and all(file.size and len(file.sha256) == 64 for file in entry.files)


@pytest.fixture
def hub(source):
    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if self.path.startswith("/api/models/tests/tiny"):
                listed = [{"rfilename": path.name, "size": path.stat().st_size} for path in source.iterdir()]
                body = json.dumps({"id": "tests/tiny", "siblings": listed}).encode()
            elif "/resolve/" in self.path:
                body = (source / self.path.rpartition("/")[2]).read_bytes()
            else:
                self.send_error(404)
                return b""
            self.send_response(200)
            for name, value in {"Content-Length": len(body), "ETag": hash(body), "X-Repo-Commit": "0" * 40}.items():
                self.send_header(name, value)
            self.end_headers()
            return body

        def do_GET(self):
            self.wfile.write(self.do_HEAD())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_repo_is_pulled_used_without_a_network_listed_and_removed(hub, recording, tmp_path):
    env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path / "hf")}

    def parakeet(*arguments):
        line = [sys.executable, "-m", "parakeet_cli", *arguments]
        return subprocess.run(line, env=env | {"no_proxy": "127.0.0.1"}, capture_output=True, text=True)

    pulled = parakeet("models", "pull", "tests/tiny", "--quiet")
    assert (pulled.returncode, pulled.stdout, pulled.stderr) == (0, "", "")
    hub.shutdown()
    hub.server_close()
    assert parakeet("transcribe", recording("a.wav"), "--model", "tests/tiny").returncode == 0
    assert "tests/tiny int8" in " ".join(parakeet("models", "list").stdout.split())
    assert parakeet("models", "remove", "tests/tiny").returncode == 0
    failed = parakeet("transcribe", "a.wav", "--model", "tests/tiny", "--quiet")
    assert failed.returncode == 3 and failed.stderr.startswith("error: cannot download tests/tiny")
    assert failed.stderr.count("\n") == 1


def test_the_voice_model_comes_from_a_hub_once_and_is_checked(hub, source, spawn, recording, tmp_path):
    env = os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path / "hf")}

    def run():
        return spawn(
            "transcribe", recording("a.wav"), "--speakers", "-q", env=env | {"no_proxy": "127.0.0.1"}
        ).communicate()

    served = Path(shutil.copy(speaker_model_file(), source / "voxceleb_resnet34.onnx"))
    served.write_bytes(served.read_bytes()[:-1] + b"?")
    assert b"wrong sha256" in run()[1]
    shutil.copy(speaker_model_file(), served)
    assert run() == (b"Speaker 1: One two six.\n", b"")
    served.unlink()
    assert run() == (b"Speaker 1: One two six.\n", b"")
