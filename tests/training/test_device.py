"""What a CPU can show of the GPU path.

Tensors on PyTorch's meta device have shapes and no values. So anything that would wait for a GPU,
by reading a value or making a shape from one, fails there, as does mixing in a CPU tensor.
"""

import pytest
import torch
from toys import QUICK, toy_recordings

from radarrec.api import gathered
from radarrec.config import compose
from radarrec.data.batches import Batches
from radarrec.models.registry import MODELS
from radarrec.registry import config_group
from radarrec.training.folds import new_member
from radarrec.training.plan import Plan
from radarrec.training.trainer import Trainer

META = torch.device("meta")
EVERYTHING_ON = (
    "augment.jitter=true",
    "augment.shift=0.1",
    "augment.mirror=true",
    "augment.gain_db=3",
    "augment.snr_db=[0,20]",
    "augment.clutter=0.5",
    "augment.mask=0.2",
    "augment.mixup=0.2",
    "noise.snr_db=5",
    "scaling.gain=window",
    "scaling.bin_mps=0.5",
)


@pytest.mark.parametrize("name", [name for name in config_group("model") if name != "xgboost"])
def test_an_epoch_stays_on_the_device_until_its_totals_are_read(name, monkeypatch):
    monkeypatch.setattr(Batches, "generator", lambda self, seed: torch.Generator())
    small = {"model.image_size": 32} if "image_size" in MODELS.parameters(name) else {}
    settings = {"model": name, "data": toy_recordings(2, cells=3), **small}
    overrides, dataset = gathered((*QUICK, *EVERYTHING_ON, "trainer.batch_size=8"), settings)
    plan = Plan.make(compose(overrides), dataset)
    with META:
        member = new_member(plan, 0)
    monkeypatch.setattr(member.scaler, "fit", lambda *_: None)  # it reads values, once
    batches = plan.batches(plan.split.folds[0], member.scaler, META, with_test=False)["train"]
    trainer = Trainer(member.model, batches, {}, plan.settings.trainer, seed=0)
    steps, reads = [], []
    monkeypatch.setattr(trainer.optimizer, "step", steps.append)
    monkeypatch.setattr(trainer, "_autocast", torch.enable_grad)  # there is none for meta
    monkeypatch.setattr(torch.Tensor, "tolist", lambda _: reads.append(len(steps)) or [0.0, 0.0])

    trainer.train_epoch(1)

    assert reads == [2]
    assert all(weights.grad.is_meta for weights in member.model.parameters())
