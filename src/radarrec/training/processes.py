"""Workers on this machine: how many it has room for, and their processes."""

import math
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import loky
import psutil

from radarrec.data.dataset import Dataset
from radarrec.data.source import MOST_HELD_HOST_BYTES
from radarrec.data.stored import is_stored
from radarrec.settings import RunSettings
from radarrec.startup import start_worker

Work = Callable[[], Any]
Submit = Callable[[Work], Future[Any]]
PROCESS_BYTES = 2**30  # PyTorch, and a small model at work
BACKBONE_BYTES, PIXEL_BYTES = 2**30, 2500  # of an image model, and for each pixel of its batch
CONTAINER_LIMITS = [
    Path("/sys/fs/cgroup", name) for name in ("memory.max", "memory/memory.limit_in_bytes")
]
FEW_ROUNDS = 3
WORK_MODULE = "radarrec.training.job"


def core_count() -> int:
    return loky.cpu_count(only_physical_cores=True)


def worker_bytes(settings: RunSettings, dataset: Dataset) -> int:
    """An estimate of the private memory that training one fold takes."""
    frames = [item.doppler for item in dataset]
    held = min(sum(each.nbytes for each in frames), MOST_HELD_HOST_BYTES)
    copied = 2 * sum(each.nbytes for each in frames if not is_stored(each))  # as sent, and as used
    side = settings.model.options.get("image_size")
    images = BACKBONE_BYTES + PIXEL_BYTES * settings.trainer.batch_size * side**2 if side else 0
    return PROCESS_BYTES + held + copied + images


def free_bytes() -> int:
    free = psutil.virtual_memory().available
    for limit in CONTAINER_LIMITS:
        with suppress(OSError, ValueError):  # no container, or no limit
            free = min(free, int(limit.read_text()) - psutil.Process().memory_info().rss)
    return free


def default_workers(tasks: int, cores: int, threads: int, bytes_each: int) -> int:
    """As many as keep the cores busy, and fit in memory."""
    workers = max(1, cores // threads)
    rounds = max(1, tasks // workers)
    if threads == 1 and rounds <= FEW_ROUNDS:
        # A short last round would leave cores idle. Five folds on two cores go three, then two.
        workers = math.ceil(tasks / rounds)
    return max(1, min(workers, tasks, free_bytes() // bytes_each))


class _Process:
    """A worker in a pool of its own, since a death breaks the whole pool that it happens in."""

    def __init__(self, threads: int, gpu: int | None) -> None:
        self.threads, self.gpu = threads, gpu
        self._pool: Any = None
        self._turn, self._stopped = threading.Lock(), False

    def run(self, work: Work) -> Any:
        with self._turn:
            if self._stopped:
                raise BrokenExecutor("The workers were stopped")
            self._pool = self._pool or self._new_pool()
            future = self._pool.submit(work)
        try:
            return future.result()
        except BrokenExecutor:
            with self._turn:
                self._pool = None
            raise

    def stop(self) -> None:
        with self._turn:
            pool, self._stopped = self._pool, True
        if pool:
            pool.shutdown(kill_workers=True)

    def _new_pool(self) -> Any:
        limits = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
        # loky would take a loaded dataset for a leak, and replace the worker that holds it.
        env = dict.fromkeys(limits, str(self.threads)) | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
        return loky.ProcessPoolExecutor(
            1, initializer=start_worker, initargs=(WORK_MODULE, self.gpu, os.getpid()), env=env
        )


@contextmanager
def local_workers(gpus: list[int | None], threads: int) -> Iterator[Submit]:
    """A process for each of `gpus`. Until one is ready for some work, that can be cancelled."""
    processes = [_Process(threads, gpu) for gpu in gpus]
    unclaimed, own = list(processes), threading.local()

    def claim_process() -> None:
        own.process = unclaimed.pop()
        with suppress(Exception):  # its first work then meets the same error, and reports it
            own.process.run(os.getpid)

    waiters = ThreadPoolExecutor(len(processes), initializer=claim_process)
    try:
        yield lambda work: waiters.submit(lambda: own.process.run(work))
    finally:
        waiters.shutdown(wait=False, cancel_futures=True)
        for process in processes:
            process.stop()
