"""A run as units of work for any process: each of its folds, and then its scoring."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from radarrec.data.dataset import Dataset
from radarrec.errors import RadarrecError
from radarrec.files import digest, write_csv
from radarrec.inference.devices import pick_device
from radarrec.inference.recognizer import Recognizer
from radarrec.inference.rejection import RejectionRule
from radarrec.settings import RunSettings
from radarrec.training.checkpoints import CHECKPOINTS
from radarrec.training.folds import FoldTrainer
from radarrec.training.plan import Plan, training_data
from radarrec.training.results import split_table, write_results
from radarrec.training.run import SPLIT

# What this worker used last, which its next unit is likely to need too.
_datasets: dict[str, Dataset] = {}
_plans: dict[str, Plan] = {}
_rules: dict[str, RejectionRule] = {}


def data_key(settings: RunSettings) -> str:
    return digest(
        [settings.data.name, settings.data.options, settings.init, settings.format_version]
    )


@dataclass(frozen=True, eq=False)
class Job:
    """Folds meet only in the folder's checkpoints, so where each is trained changes nothing.

    Attributes:
        given: The plan or the recordings, where a worker is not to read its own.
    """

    settings: RunSettings
    folder: Path
    data_fingerprint: str
    given: Plan | Dataset | None = None

    def train_fold(self, index: int) -> None:
        self._trainer().fold(index)

    def finish(self, progress: bool = False) -> Recognizer:
        """Train the folds that are still missing, score them all, and write the results."""
        trainer = self._trainer()
        plan, device, folds = trainer.plan, trainer.device, trainer.all_folds(progress)
        write_csv(self.folder / SPLIT, split_table(plan))
        recognizer = write_results(self.folder, plan, folds, device)
        shutil.rmtree(self.folder / CHECKPOINTS, ignore_errors=True)
        return recognizer

    def conclude(self) -> None:
        """`finish` in a worker, which sends nothing back."""
        self.finish()

    def _trainer(self) -> FoldTrainer:
        rules = None if isinstance(self.given, Plan) else _rules
        return FoldTrainer(self.plan(), pick_device(self.settings.device), self.folder, rules)

    def plan(self) -> Plan:
        if isinstance(self.given, Plan):
            return self.given
        key = digest([self.settings.model_dump(mode="json"), self.data_fingerprint])
        if key not in _plans:
            _plans.clear()
            _plans[key] = Plan.make(self.settings, self.dataset())
        return _plans[key]

    def dataset(self) -> Dataset:
        if isinstance(self.given, Dataset):
            return self.given
        key = data_key(self.settings) + self.data_fingerprint
        if key not in _datasets:
            _datasets.clear()
            _rules.clear()
            dataset = training_data(self.settings)
            if dataset.fingerprint != self.data_fingerprint:
                raise RadarrecError(
                    "A worker read other data than the command began with. Repeat the command."
                )
            _datasets[key] = dataset
        return _datasets[key]
