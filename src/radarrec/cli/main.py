"""The `radarrec` command. Nothing heavy is imported until a command runs."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence

from radarrec import __version__
from radarrec.errors import RadarrecError, one_line, unknown
from radarrec.startup import import_for_good

# command -> (what it does, examples)
COMMANDS = {
    "train": (
        "train a model and score it on held-out groups",
        [
            "model=dsstcagcn",
            "model=sk_resnet34 data=signals data.root=my-recordings split.folds=5",
            "out=runs/first resume=true",
            "-m trainer.lr=1e-3,3e-4 model.tau=2,3",
        ],
    ),
    "eval": (
        "score a run again, in noise or on other data",
        [
            "run=runs/first",
            "run=runs/first noise.snr_db=5",
            "run=runs/first data.root=another-day new_groups=true",
        ],
    ),
    "ablate": (
        "run a study, with statistics and figures",
        [
            "",
            "study=compare data=rdrd data.root=rdrd seeds=3 out=studies/compare",
            "study=benchmark data=signals data.root=my-recordings",
            "study=mine.yaml workers=4",
        ],
    ),
    "predict": (
        "find and classify targets in a file, a folder or a pipe",
        [
            "run=runs/first input=new-recordings out=predictions.csv",
            "run=runs/first input=capture.wav reject=0.05 threshold=0.8 stride=1",
            "run=runs/first input=- format=cs16 data.sample_rate_hz=48000",
        ],
    ),
    "inspect": (
        "describe a dataset, and what gives its labels away",
        ["data=signals data.root=my-recordings"],
    ),
    "simulate": (
        "write a simulator's data as files",
        ["data=sim_bistatic data.recordings=100 out=simulated"],
    ),
    "export": (
        "write a run's recognizer as one ONNX file",
        ["run=runs/first out=recognizer.onnx", "run=runs/first input=samples sample_rate_hz=48000"],
    ),
    "list": ("name the models, datasets, experiments and studies", [""]),
}

# command -> the module of its `run_<command>` function
MODULES = {
    **dict.fromkeys(("train", "eval", "ablate", "export"), "commands"),
    **dict.fromkeys(("inspect", "predict", "simulate"), "data_commands"),
    "list": "listing",
}


def build_parser(command: str | None) -> argparse.ArgumentParser:
    if command:
        summary, examples = COMMANDS[command]
        listing = ["examples:", *(f"  radarrec {command} {example}" for example in examples)]
    else:
        summary = "recognise small radar targets from Doppler data"
        listing = ["commands:", *(f"  {name:10}{text}" for name, (text, _) in COMMANDS.items())]
        listing += ["", "`radarrec COMMAND --help` has examples."]
    parser = argparse.ArgumentParser(
        prog="radarrec",
        usage=f"radarrec {command or 'COMMAND'} [key=value ...] [options]",
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="\n".join(listing),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", nargs="?", help=argparse.SUPPRESS)
    parser.add_argument("settings", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument(
        "--plugin",
        action="append",
        default=[],
        metavar="FILE.py",
        help="register your own models and datasets",
    )
    if command == "train":
        parser.add_argument(
            "-m", "--multirun", action="store_true", help="sweep over lists of values"
        )
        parser.add_argument("--cfg", action="store_true", help="print every setting, and stop")
    parser.add_argument("--debug", action="store_true", help="show the traceback of an error")
    parser.add_argument("--version", action="version", version=__version__)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = build_parser(next((word for word in argv if word in COMMANDS), None))
    arguments = parser.parse_intermixed_args(argv)
    if arguments.command is None:
        parser.print_help()
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that the terminal cannot show
    logger, handler = logging.getLogger("radarrec"), logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        return _dispatch(arguments)
    except KeyboardInterrupt:
        print(_interrupted(arguments), file=sys.stderr)
        return 130
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        message = _explained(error)
        if arguments.debug or message is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        return 1
    finally:
        logger.removeHandler(handler)


def _dispatch(arguments: argparse.Namespace) -> int:
    if arguments.command not in COMMANDS:
        raise unknown("command", arguments.command, COMMANDS)
    module = import_for_good(f"radarrec.cli.{MODULES[arguments.command]}")
    from radarrec.registry import load_plugin  # slow to import

    for plugin in arguments.plugin:
        load_plugin(plugin)
    return getattr(module, f"run_{arguments.command}")(arguments) or 0


def _interrupted(arguments: argparse.Namespace) -> str:
    if arguments.command == "ablate" or getattr(arguments, "multirun", False):
        return "Interrupted. Repeat the command to go on."
    if arguments.command == "train":
        return "Interrupted. Add resume=true to go on."
    return "Interrupted."


def _explained(error: Exception) -> str | None:
    """One line for what the user can mend, and None for a fault of the code."""
    text = one_line(error)
    if isinstance(error, RadarrecError):
        return text
    if isinstance(error, OSError):
        return f"{text}. Check the path, its permissions and the free space."
    if isinstance(error, MemoryError) or "out of memory" in text or "can't allocate memory" in text:
        return (
            "Out of memory. "
            "Lower trainer.batch_size, model.image_size or data.window, or use another device."
        )
    return None
