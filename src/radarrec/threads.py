"""Work that releases the GIL, spread over the cores that PyTorch may use."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item, Result = TypeVar("Item"), TypeVar("Result")
MOST_THREADS = 4  # more would only wait for the GIL
# Two threads that each make thousands of short system calls spend their time passing the GIL.
MANY_SMALL_FILES = threading.Lock()


def thread_map(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    import torch

    with ThreadPoolExecutor(min(torch.get_num_threads(), MOST_THREADS)) as pool:
        return list(pool.map(work, items))
