"""Windows that get no class: `no_target` if nothing stands out, `unknown` if unlike training."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from radarrec.dsp.arrays import over_noise_floor, per_window, window_rms
from radarrec.dsp.changes import uniform
from radarrec.dsp.noise import normal_like
from radarrec.inference.contrast import MEAN_OVER_GEOMETRIC_MEAN, Contrast
from radarrec.models.fixed_features import FixedFeatures

ACCEPTED, NO_TARGET, UNKNOWN = range(3)
REASONS = ("", "no_target", "unknown")
DEFAULT_SHARE = 0.01  # of true targets, that `reject=true` may lose
REFERENCE_WINDOWS = 512  # of the training data, which a rule keeps whatever its size
# Noise in a second copy of each, against its floor. With more, a faint car passes for a faint bird.
COPY_NOISE_DB = (-12.0, -3.0)
KERNELS, MOST_PIXELS, SEED = 8, 1024, 0
SHARES = np.linspace(0, 1, 401)
EMPTY_CLASS_SHARE = 0.9  # of a class's windows that show nothing, if it stands for an empty scene


class RejectionRule(nn.Module):
    """What one fold's training windows look like, in features that no training has narrowed.

    A network's own features keep only what tells its classes apart, so hum or a car can land
    among them. Fixed ones do not forget the rest.
    """

    offset: Tensor
    scale: Tensor
    references: Tensor
    distances: Tensor  # quantiles, from a training window to the nearest of another group
    contrasts: Tensor  # quantiles, for each class
    is_empty_class: Tensor
    clearest: Tensor  # a window's level over its noise floor, near the highest in training
    speckle: Tensor

    def __init__(self, frames: int, bins: int, zero_bin: float, classes: int) -> None:
        super().__init__()
        self.contrast = Contrast(frames, bins, zero_bin)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(SEED)  # so that the folds can share one pass
            self.features = FixedFeatures(frames, bins, KERNELS, MOST_PIXELS)
            self.register_buffer("speckle", torch.randn(2, frames, bins))
        self.register_buffer("clearest", torch.tensor(1.0))
        size = self.features(torch.ones(1, frames, bins)).shape[1]
        self.register_buffer("offset", torch.zeros(size))
        self.register_buffer("scale", torch.ones(size))
        self.register_buffer("references", torch.zeros(2 * REFERENCE_WINDOWS, size))
        self.register_buffer("distances", torch.ones(len(SHARES)))
        self.register_buffer("contrasts", torch.zeros(classes, len(SHARES)))
        self.register_buffer("is_empty_class", torch.zeros(classes, dtype=torch.bool))

    def no_clearer_than(self, level: Tensor, clearest: Tensor) -> Tensor:
        """A target nearer than any in training is no stranger, so its floor is raised to theirs."""
        missing = (level.square().mean((1, 2), keepdim=True) / clearest.square() - 1).relu()
        deviation = (missing * MEAN_OVER_GEOMETRIC_MEAN / 2).sqrt()
        in_phase, quadrature = (deviation * noise for noise in self.speckle)
        return in_phase.add_(level).square_().add_(quadrature.square_()).sqrt_()

    def distance(self, features: Tensor) -> Tensor:
        """To the nearest reference window."""
        return _distances((features - self.offset) * self.scale, self.references).amin(1)

    def distance_limit(self, may_lose: float) -> Tensor:
        return self.distances[round((1 - may_lose) * (len(SHARES) - 1))]

    def contrast_limits(self, may_lose: float) -> Tensor:
        """For each class. One that was trained in deep noise need not stand out to count."""
        faintest = self.contrasts[:, round(may_lose / 4 * (len(SHARES) - 1))]
        return torch.where(faintest < 1, faintest - 0.1, 1)

    @torch.no_grad()
    def fit(
        self, batches: Iterable[Tensor], labels: np.ndarray, groups: np.ndarray, in_noise: bool
    ) -> None:
        """`batches` are the magnitudes of the windows that `reference_windows` chose."""
        rng, found = torch.Generator(self.offset.device).manual_seed(SEED), []
        for doppler in batches:
            level = over_noise_floor(doppler)
            clarity, weaker = window_rms(level).flatten(), _in_more_noise(level, rng)
            found.append((clarity, self.contrast(level), *map(self.features, (level, weaker))))
        clarity, contrast, features, weaker = (
            torch.cat(parts) for parts in zip(*found, strict=True)
        )
        self.clearest.copy_(clarity.quantile(0.98).clamp_min(1))
        self.offset.copy_(features.mean(0))
        self.scale.copy_(1 / (features.std(0, correction=0) + 0.1))
        features, weaker = ((each - self.offset) * self.scale for each in (features, weaker))
        references, owners = torch.cat([features, weaker]), np.tile(groups, 2)
        repeated = torch.arange(len(self.references)) % len(references)
        self.references.copy_(references[repeated])

        # Its own group has near copies of a window, which a new capture would not have.
        between = _distances(features, references).cpu().numpy()
        nearest = np.where(groups[:, None] == owners, np.inf, between).min(1)
        nearest = np.minimum(nearest, between.max())
        self.distances.copy_(torch.from_numpy(np.quantile(nearest, SHARES, method="higher") + 1e-3))
        for label in np.unique(labels):
            own = contrast.cpu().numpy()[labels == label]
            self.contrasts[label] = torch.from_numpy(np.quantile(own, SHARES, method="lower"))
            self.is_empty_class[label] = bool(
                np.mean(own < 1) >= EMPTY_CLASS_SHARE and not in_noise
            )
        if self.is_empty_class.all():
            self.is_empty_class.zero_()


def reference_windows(labels: np.ndarray) -> np.ndarray:
    """The index of evenly spread windows, as many of each class as it can give."""
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    chosen, room = [], REFERENCE_WINDOWS
    for done, members in enumerate(sorted(classes, key=len)):
        count = min(len(members), room // (len(classes) - done))
        chosen.append(members[np.linspace(0, len(members) - 1, count).round().astype(int)])
        room -= count
    return np.sort(np.concatenate(chosen))


def judge(
    rules: Sequence[RejectionRule], doppler: Tensor, probabilities: Tensor, may_lose: float
) -> tuple[Tensor, Tensor]:
    """Each window's place in `REASONS`, and its novelty: above 1 it is `unknown`.

    Args:
        rules: Those of the folds that gave `probabilities`. Their limits are averaged.
        may_lose: The share of true targets that may be rejected.
    """
    level, clearest = over_noise_floor(doppler), torch.stack([r.clearest for r in rules]).mean()
    contrast = rules[0].contrast(level)
    features = rules[0].features(rules[0].no_clearer_than(level, clearest))
    novelty = torch.stack([r.distance(features) / r.distance_limit(may_lose) for r in rules]).mean(
        0
    )
    likeliest = probabilities.argmax(1)
    limit = torch.stack([rule.contrast_limits(may_lose) for rule in rules]).mean(0)[likeliest]
    is_quiet = contrast < 1
    reasons = torch.where(novelty > 1, torch.where(is_quiet, NO_TARGET, UNKNOWN), ACCEPTED)
    reasons = torch.where(contrast < limit, NO_TARGET, reasons)
    return torch.where(is_quiet & rules[0].is_empty_class[likeliest], ACCEPTED, reasons), novelty


def _distances(points: Tensor, references: Tensor) -> Tensor:
    """The root mean square difference [points, references]."""
    squares = points.square().sum(1, keepdim=True) + references.square().sum(1)
    return ((squares - 2 * points @ references.T).clamp_min(0) / points.shape[1]).sqrt()


def _in_more_noise(level: Tensor, rng: torch.Generator) -> Tensor:
    """The same target a little further away is no stranger."""
    deviation = per_window(10 ** (uniform(level, rng, *COPY_NOISE_DB) / 20), level)
    return torch.hypot(
        level + deviation * normal_like(level, rng), deviation * normal_like(level, rng)
    )
