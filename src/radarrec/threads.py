"""Work that releases the GIL, spread over the cores that PyTorch may use."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_THREADS = 8  # more would only wait for the GIL


def thread_count() -> int:
    # Once the main thread has ended, Python's executors take no more work.
    return min(torch.get_num_threads(), MOST_THREADS) if threading.main_thread().is_alive() else 1


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """Sums round differently for each number of threads, in PyTorch and in NumPy's BLAS."""
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        with threadpool_limits(count, "blas"):
            yield
    finally:
        torch.set_num_threads(before)


def thread_map(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """On threads of its own, so that nothing goes on after an error or Ctrl-C."""
    if (threads := thread_count()) == 1:
        return list(map(work, items))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(work, items))
    finally:
        pool.shutdown(cancel_futures=True)


def brief_map(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """For work that takes less time than starting threads would, and little more than waking one.

    So the threads are shared, and the caller takes its part and does not sleep meanwhile.
    """
    threads = min(thread_count(), len(items))
    if threads < 2:
        return list(map(work, items))
    pool = _shared_pool(thread_count() - 1, os.getpid())
    others = {at: pool.submit(work, item) for at, item in enumerate(items) if at % threads}
    try:
        own = {at: work(item) for at, item in enumerate(items) if at not in others}
        return [own[at] if at in own else others[at].result() for at in range(len(items))]
    finally:
        for future in others.values():
            future.cancel()


@cache
def _shared_pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork leaves the threads behind."""
    return ThreadPoolExecutor(threads, "radarrec")
