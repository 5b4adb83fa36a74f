"""The start of a process that is radarrec's own: a command, or a worker."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from importlib import import_module
from types import ModuleType

OBJECTS_BETWEEN_COLLECTIONS = 10_000  # at Python's 700, they take a fifth of a report's time


def import_for_good(name: str) -> ModuleType:
    """Import a module, and keep the garbage collector off all that comes with it.

    PyTorch's many objects live as long as the process. Searching them for garbage takes a fifth of
    the import's time, and a second more on the way out.
    """
    if name in sys.modules:
        return sys.modules[name]
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
        gc.enable()
        atexit.register(gc.freeze)


def start_worker(module: str, gpu: int | None, parent: int) -> None:
    """`module` brings in what its work will need, PyTorch included."""

    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.3)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    if os.name == "posix":
        threading.Thread(target=leave_with_parent, daemon=True).start()
    import_for_good(module)
    import torch
    from tqdm import tqdm

    if gpu is not None:
        torch.cuda.set_device(gpu)
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed worker leaks
