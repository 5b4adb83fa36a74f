"""Time each feature beside its reference, and print a Markdown table.

    python scripts/benchmark.py [--device cuda] [--rdrd FOLDER] [--only training,inference,...]

Run it on an otherwise idle machine. Each part has a new process, because what ran before decides
whether freed memory is kept or has to be mapped anew, which can halve or double a short time.
"""

import argparse
import contextlib
import multiprocessing
import os
import tempfile
import warnings
from pathlib import Path

import torch
from speed.commands import commands
from speed.inference import inference
from speed.memory import memory
from speed.signals import detection, kurtosis, reading
from speed.training import folds, other_models, training, zoo

USUAL = (training, folds, other_models, inference, kurtosis, detection, reading, commands)
PARTS = {part.__name__: part for part in (*USUAL, zoo, memory)}


def run_part(name: str, options: argparse.Namespace) -> None:
    warnings.simplefilter("ignore", FutureWarning)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["RADARREC_CACHE"] = str(Path(scratch, "cache"))
        for row in PARTS[name](options):
            print(row, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--rdrd", type=lambda text: Path(text).resolve(), help="its folder")
    parser.add_argument("--rounds", type=int, default=3, help="of each command with folds or seeds")
    usual = ",".join(part.__name__ for part in USUAL)
    parser.add_argument("--only", default=usual, help=f"some of {','.join(PARTS)}")
    options = parser.parse_args()
    if unknown := set(options.only.split(",")) - PARTS.keys():
        parser.error(f"--only takes {', '.join(PARTS)}, and not {unknown.pop()}")
    hardware = f"{torch.get_num_threads()} threads"
    if options.device != "cpu":
        hardware = torch.cuda.get_device_name(options.device)
    print(f"torch {torch.__version__}, {hardware}\n")
    print("| Work | radarrec | Reference | Its time | Ratio |\n|---|--:|---|--:|--:|", flush=True)
    for name in options.only.split(","):
        part = multiprocessing.get_context("spawn").Process(target=run_part, args=(name, options))
        part.start()
        part.join()
        if part.exitcode:
            raise SystemExit(f"The part {name} failed.")


if __name__ == "__main__":
    main()
