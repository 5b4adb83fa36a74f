"""Where jobs run. Local processes, Ray and Slurm all hand back futures."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import loky
import torch
from pydantic import ConfigDict, PositiveInt
from tqdm.auto import tqdm

from radarrec.errors import RadarrecError
from radarrec.settings import Section
from radarrec.studies.jobs import Job, Problem

Submit = Callable[[Job], Future[Problem | None]]


class Launcher(Section):
    """Further keys go to Ray's `options` (but `address` to its `init`), or to submitit."""

    model_config = ConfigDict(extra="allow")
    name: Literal["local", "ray", "slurm"] = "local"
    workers: PositiveInt | None = None

    @contextmanager
    def started(self, jobs: int, device: str, out: Path) -> Iterator[Submit]:
        """`jobs` counts the finished ones too, so that a repeated study has the same threads."""
        options = dict(self.model_extra or {})
        if self.name == "local" and options:
            raise RadarrecError(
                f"launcher.{next(iter(options))} needs launcher=ray or launcher=slurm."
            )
        if self.name == "local":
            yield from _local(self.workers, jobs, device)
        elif self.name == "ray":
            yield from _ray(options)
        else:
            yield from _slurm(options, self.workers or jobs, out)


def _local(workers: int | None, jobs: int, device: str) -> Iterator[Submit]:
    cores = loky.cpu_count(only_physical_cores=True)
    gpus = torch.cuda.device_count() if device in ("auto", "cuda") else 0
    workers = min(workers or gpus or (cores if device[:4] != "cuda" else 1), jobs)
    # One thread for each of several runs does more than several threads on one.
    threads = max(1, cores // workers)
    free_gpus = loky.backend.get_context().Queue() if gpus > 1 else None
    if free_gpus is not None:
        for gpu in range(gpus):
            free_gpus.put(gpu)
    limits = dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), str(threads)
    )
    # loky would take a loaded dataset for a leak, and replace the worker that holds it.
    limits["LOKY_MAX_MEMORY_LEAK_SIZE"] = "1e15"
    # glibc would hand each step's tensors back to the system, and fault them in again.
    limits |= {"MALLOC_TRIM_THRESHOLD_": str(2**30), "MALLOC_MMAP_THRESHOLD_": str(2**25)}
    pool = loky.ProcessPoolExecutor(
        workers, initializer=_start_worker, initargs=(free_gpus, os.getpid()), env=limits
    )
    try:
        yield lambda job: pool.submit(job, threads)
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(free_gpus: Any, parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.3)
        os._exit(1)

    if free_gpus is not None:
        torch.cuda.set_device(gpu := free_gpus.get())
        free_gpus.put(gpu)  # to the back of the line, for when there are more workers than GPUs
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed worker leaks
    if os.name == "posix":
        threading.Thread(target=leave_with_parent, daemon=True).start()


def _optional(module: str, launcher: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise RadarrecError(f"launcher={launcher} needs {module}: pip install {module}") from None


def _run(job: Job, threads: int) -> Problem | None:
    return job(threads)


def _ray(options: dict[str, Any]) -> Iterator[Submit]:
    ray = _optional("ray", "ray")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    address, ours = options.pop("address", None), not ray.is_initialized()
    try:
        if ours:
            ray.init(address, logging_level="ERROR")
        task = ray.remote(_run).options(**{"num_cpus": 1, **options})
    except (ConnectionError, ValueError) as error:
        raise RadarrecError(
            f"Ray refused to start ({error}). Check the launcher.* settings."
        ) from None
    try:
        yield lambda job: task.remote(job, max(1, int(options.get("num_cpus", 1)))).future()
    finally:
        if ours:
            ray.shutdown()


def _slurm(options: dict[str, Any], at_once: int, out: Path) -> Iterator[Submit]:
    submitit = _optional("submitit", "slurm")
    try:
        executor = submitit.AutoExecutor(out / "slurm", cluster=options.pop("cluster", "slurm"))
        executor.update_parameters(**{"timeout_min": 240, "cpus_per_task": 1, **options})
    except (RuntimeError, NameError, ValueError) as error:
        raise RadarrecError(
            f"submitit refused to start ({error}). Check the launcher.* settings."
        ) from None
    submitted, turn = [], threading.Lock()

    def run(job: Job) -> Problem | None:
        with turn:
            submitted.append(remote := executor.submit(_run, job, options.get("cpus_per_task", 1)))
        return remote.result()

    waiters = ThreadPoolExecutor(at_once)
    try:
        yield lambda job: waiters.submit(run, job)
    finally:
        waiters.shutdown(wait=False, cancel_futures=True)
        for remote in submitted:
            if not remote.done():
                remote.cancel(check=False)
