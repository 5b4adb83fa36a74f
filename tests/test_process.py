"""What radarrec does to the process that it runs in."""

import subprocess
import sys
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from radarrec.threads import brief_map, limited_threads


@given(st.lists(st.integers(), max_size=9), st.integers(1, 4))
def test_brief_work_comes_back_in_order(items, threads):
    with limited_threads(threads):
        assert brief_map(str, items) == list(map(str, items))


def test_the_caller_shares_brief_work_and_meets_its_errors():
    with limited_threads(2):
        workers = brief_map(lambda _: threading.current_thread(), range(4))
        for items in ([0, 1], [1, 0]):
            with pytest.raises(ZeroDivisionError):
                brief_map(lambda item: 1 / item, items)
    assert workers.count(threading.current_thread()) == 2


def test_a_command_still_collects_garbage_and_the_library_freezes_none():
    program = """
import gc, weakref, radarrec
frozen = gc.get_freeze_count()
radarrec.RadarrecError, radarrec.Signal
assert gc.get_freeze_count() == frozen
from radarrec.cli.main import main
assert main(["list"]) == 0 and gc.get_freeze_count() > frozen
class Cycle: pass
cycle = Cycle(); cycle.me = cycle; alive = weakref.ref(cycle); del cycle
[[] for _ in range(100_000)]
print(alive())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("None\n")
