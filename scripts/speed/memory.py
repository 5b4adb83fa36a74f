"""Peak private memory, on data that is larger than the commands may hold."""

import subprocess
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import psutil

import radarrec
from speed.generated import QUIET, as_files, long_sound, random_tracks, sound_clips
from speed.race import Row

TRACK_FRAMES = 8000


def memory(options: Namespace) -> Iterator[Row]:
    device, made = f"device={options.device}", 0
    for gigabytes in (1.3, 4):
        wanted = round(gigabytes * 1e9 / (4 * 512 * TRACK_FRAMES))
        for n in range(made, wanted):
            (track,) = random_tracks(1, TRACK_FRAMES, seed=n)
            data = as_files([replace(track, name=f"{n % 6}/{n}/track")], "tracks")
        made, size, run = wanted, f"{gigabytes} GB of tracks", f"run-{wanted}"
        once = ("model=dsstcagcn", "data.stride=100", "trainer.epochs=1", f"out={run}")
        yield _watched(f"`train` on {size}", "train", *data, *once, device)
        yield _watched(f"`eval` on {size}", "eval", f"run={run}", device)
        yield _watched(f"`inspect` on {size}", "inspect", *data)
    detector = radarrec.train(
        *QUIET, *sound_clips("clips"), "trainer.epochs=1", model="radarrec_net"
    )
    given = (f"run={detector.path}", f"input={long_sound('long.wav', 120)}", "out=long.csv", device)
    yield _watched("`predict` on 2 hours of 48 kHz WAV", "predict", *given)


def _watched(name: str, *arguments: str) -> Row:
    """Mapped files do not count, since the system may drop them at any time. It needs Linux."""
    start, peak_bytes = time.perf_counter(), 0
    line = [sys.executable, "-m", "radarrec", *arguments]
    with psutil.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                used = process.memory_info()
                peak_bytes = max(peak_bytes, used.rss - used.shared)
            time.sleep(0.01)
    if process.returncode:
        raise SystemExit(f"{name} failed.")
    return Row(f"{name} ({peak_bytes / 2**20:,.0f} MiB)", time.perf_counter() - start)
