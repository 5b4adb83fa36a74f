"""What a researcher would write without radarrec: the other side of each ratio in benchmark.py."""

from collections.abc import Callable

import numpy as np
import scipy.signal
import timm
import torch
from plain_dsstcagcn import PlainDSSTCAGCN, to_graphs
from torch.nn import functional
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader


def as_graphs(doppler: np.ndarray, kinematics: np.ndarray) -> list[Data]:
    return to_graphs(
        torch.from_numpy(doppler), torch.from_numpy(kinematics), torch.zeros(len(doppler))
    )


def plain_training(windows: int, device: str) -> Callable[[], None]:
    """The set-up of `plain_dsstcagcn.measure`, and its epoch."""
    graphs = to_graphs(
        torch.rand(windows, 30, 512), torch.rand(windows, 30, 4), torch.randint(6, (windows,))
    )
    model = PlainDSSTCAGCN().to(device)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, weight_decay=5e-4)

    def epoch() -> None:
        for batch in DataLoader(graphs, batch_size=32, shuffle=True):
            batch = batch.to(device)
            _step(optimizer, model(batch), batch.y)

    return epoch


def train_plain(windows: int, epochs: int, device: str) -> None:
    epoch = plain_training(windows, device)
    for _ in range(epochs):
        epoch()


@torch.no_grad()
def infer_plain(model: PlainDSSTCAGCN, graphs: list[Data]) -> torch.Tensor:
    return model(Batch.from_data_list(graphs).to(model.head[0].weight.device)).softmax(-1).cpu()


def scipy_kurtosis(samples: np.ndarray) -> np.ndarray:
    power = abs(scipy.signal.stft(samples, nperseg=320, return_onesided=False)[2]) ** 2
    return (power**2).mean(1) / power.mean(1) ** 2 - 2


def train_resnet(signals: np.ndarray, size: int, epochs: int, device: str) -> None:
    model = timm.create_model("resnet34", in_chans=1, num_classes=3).to(device)
    optimizer, labels = torch.optim.Adam(model.parameters()), torch.randint(3, (len(signals),))
    for _ in range(epochs):
        for batch in torch.randperm(len(signals)).split(64):
            curves = torch.tensor(np.stack([scipy_kurtosis(signals[index]) for index in batch]))
            images = functional.interpolate(curves[:, None, None], (size, size)).to(device)
            _step(optimizer, model(images), labels[batch].to(device))


def _step(optimizer: torch.optim.Optimizer, logits: torch.Tensor, labels: torch.Tensor) -> None:
    optimizer.zero_grad()
    loss = functional.cross_entropy(logits, labels, label_smoothing=0.1)
    loss.backward()
    optimizer.step()
    loss.item()
