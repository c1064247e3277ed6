"""`scan --scheduler` against a real Dask scheduler and two workers on loopback."""

import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from sqlalchemy import select

from organizer.analysis import cluster
from organizer.errors import OrganizerError
from organizer.library.scan import scan
from organizer.library.store.schema import analyses

distributed = pytest.importorskip("distributed", reason="Dask is not installed: pip install '.[cluster]'")


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """The scheduler's address and the workers' processes."""
    folder = tmp_path_factory.mktemp("dask")
    common = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    common += ["--scheduler-file", folder / "scheduler.json"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *common]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder) for _ in range(2)]
        while not (folder / "scheduler.json").exists() or not (folder / "scheduler.json").stat().st_size:
            assert scheduler.poll() is None
            time.sleep(0.05)
        address = json.loads((folder / "scheduler.json").read_text())["address"]
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, workers


def stored(library):
    with library.read() as db:
        return sorted(db.execute(select(analyses)))


def test_a_path_that_the_workers_do_not_see(dask, tmp_path):
    with pytest.raises(OrganizerError, match="does not see .*unmounted"):
        cluster.Cluster(dask[0], 60, [str(tmp_path / "unmounted")])


def test_the_features_of_a_local_scan_although_a_worker_is_killed(dask, scanned, music, tmp_path):
    address, workers = dask
    (music / "broken.mp3").write_text("not music")
    with type(scanned)(tmp_path / "other.db") as other:
        report = scan(other, [music], scheduler=address, progress=lambda done, total: done == 4 and workers[0].kill())
        assert list(report.problems) == [str(music / "broken.mp3")]
        assert stored(other) == stored(scanned)
    assert workers[0].poll() is not None


def test_an_unreachable_scheduler(cli, music, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert f"Cannot reach a Dask scheduler at {address}" in cli("scan", music, "--scheduler", address, code=1).err
