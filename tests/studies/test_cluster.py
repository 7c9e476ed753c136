"""Sweeps on a real Dask cluster, on this machine."""

import socket
import threading
import time

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

from numsense_core import InputError, Sweep, run_sweep
from numsense_core.recording.scratch import Scratch
from numsense_core.runtime.store import store
from numsense_core.studies import cluster as module
from numsense_core.studies import showing

LOCAL = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
TINY = Sweep(networks="tiny", seeds="0-1", settings=[("levels", "2"), ("permutations", "19")])


def test_a_cluster_that_loses_a_worker_gives_the_local_table():
    settings = [("layers", "conv5"), ("levels", "2"), ("permutations", "19")]
    sweep = Sweep(networks="alexnet-untrained", seeds="0-3", settings=settings)
    with LocalCluster(n_workers=2, **LOCAL) as cluster, Client(cluster) as client:
        victim = next(iter(cluster.workers.values()))

        def kill_midway():
            while not client.processing().get(victim.worker_address):
                time.sleep(0.05)
            time.sleep(0.3)
            psutil.Process(victim.pid).kill()

        before, killer = victim.pid, threading.Thread(target=kill_midway, daemon=True)
        killer.start()
        remote = run_sweep(sweep, cluster.scheduler_address)
        killer.join()
        assert not psutil.pid_exists(before)
    store().clear()
    assert remote["error"].isna().all()
    pd.testing.assert_frame_equal(remote, run_sweep(sweep))


def test_a_cluster_without_workers_says_so_and_works_once_one_joins():
    stages = []
    with LocalCluster(n_workers=0, processes=False, protocol="tcp://", **LOCAL) as cluster:

        def progress(stage, done):
            stages.append(stage)
            cluster.scale(1)

        table = run_sweep(TINY, cluster.scheduler_address, progress)
    assert stages[0].startswith("Waiting for a worker")
    assert table["error"].isna().all()


def test_a_cell_spills_into_its_own_folder_and_leaves_nothing_open(cache, monkeypatch):
    monkeypatch.setattr(showing, "Scratch", lambda memory: Scratch(memory=0))
    orders = [[each.as_order()] for each in map(TINY.analysis_of, TINY.cells)]
    assert module.compute_cell(*orders[0], [])
    before = psutil.Process().open_files()
    assert module.compute_cell(*orders[1], [])
    assert len(psutil.Process().open_files()) <= len(before)
    assert not cache.exists()


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(module, "PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Dask scheduler answers at 127"):
            run_sweep(TINY, f"127.0.0.1:{deaf.getsockname()[1]}")
