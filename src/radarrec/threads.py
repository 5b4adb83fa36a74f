"""Work that releases the GIL, spread over the cores that PyTorch may use."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
MOST_THREADS = 8  # more would only wait for the GIL
# Two threads that each make thousands of short system calls spend their time passing the GIL.
MANY_SMALL_FILES = threading.Lock()


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept, since starting threads takes as long as scoring a batch. A fork needs its own."""
    return ThreadPoolExecutor(threads, "radarrec")


def thread_map(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work` must not call this in turn, as the threads are shared."""
    import torch

    threads = min(torch.get_num_threads(), MOST_THREADS)
    return list((_pool(threads, os.getpid()).map if threads > 1 else map)(work, items))
