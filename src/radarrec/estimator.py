"""Any model as a scikit-learn classifier."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from radarrec.api import gathered
from radarrec.config import compose, flattened
from radarrec.data.recording import Recording
from radarrec.data.splits import training_split
from radarrec.errors import RadarrecError
from radarrec.inference.devices import pick_device
from radarrec.inference.recognizer import Recognizer
from radarrec.training.folds import FoldTrainer
from radarrec.training.plan import Plan


class RadarClassifier(ClassifierMixin, BaseEstimator):
    """Trains on all that `fit` is given, so the splitting is scikit-learn's.

    `X` is a list of recordings, each of which gets one verdict, or an array of windows
    [N, T, F + Z] whose last `kinematic_dim` columns are kinematics. Parameters left as None keep
    the model's default, and `settings` takes any other, such as `{"model.tau": 2}`.
    """

    def __init__(
        self,
        model: str = "dsstcagcn",
        *,
        window: int | None = None,
        epochs: int | None = None,
        lr: float | None = None,
        kinematic_dim: int = 0,
        settings: dict[str, Any] | None = None,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        self.model, self.window, self.epochs, self.lr = model, window, epochs, lr
        self.kinematic_dim, self.settings, self.seed, self.device = (
            kinematic_dim,
            settings,
            seed,
            device,
        )

    def fit(self, X: Any, y: Any) -> "RadarClassifier":
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(codes) != len(X):
            raise RadarrecError(
                f"X has {len(X)} items and y has {len(codes)}. Give a label for each."
            )
        # Numbered names keep the model's classes in the order of `classes_`, whatever their type.
        recordings = [
            Recording(**{**vars(item), "name": str(index), "label": f"{code:06d}"})
            for index, (item, code) in enumerate(zip(self._recordings(X), codes, strict=True))
        ]
        window = self.window if isinstance(X[0], Recording) else self.window or recordings[0].frames
        chosen = {"data.window": window, "trainer.epochs": self.epochs, "trainer.lr": self.lr}
        given = {key: value for key, value in chosen.items() if value is not None} | flattened(
            self.settings or {}
        )
        given |= {
            "model": self.model,
            "data": recordings,
            "seed": self.seed,
            "progress": False,
            "data.keep_duplicates": True,
        }
        overrides, dataset = gathered((), given)
        plan, device = (
            Plan.make(compose(overrides), dataset, training_split),
            pick_device(self.device),
        )
        members = [fold.member for fold in FoldTrainer(plan, device, None).train()]
        self.recognizer_ = Recognizer(plan.description, members, device)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        predictions = self.recognizer_.predict_many(self._recordings(X))
        return np.array([item.window_probabilities.mean(0) for item in predictions])

    def predict(self, X: Any) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def _recordings(self, X: Any) -> list[Recording]:
        if len(X) and isinstance(X[0], Recording):
            return list(X)
        windows = np.asarray(X)
        if windows.ndim != 3 or not len(windows):
            raise RadarrecError(
                f"X has shape {list(windows.shape)}. Give recordings, or windows [N, T, F + Z]."
            )
        bins = windows.shape[-1] - self.kinematic_dim
        return [
            Recording(name=f"X[{i}]", doppler=w[:, :bins], kinematics=w[:, bins:])
            for i, w in enumerate(windows)
        ]
