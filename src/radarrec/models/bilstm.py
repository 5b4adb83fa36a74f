"""The DS-STCAGCN paper's recurrent baseline."""

from pydantic import PositiveInt
from torch import Tensor, nn

from radarrec.models.layers import Classifier, early_fusion, mlp_head
from radarrec.settings import Share


class BiLSTM(Classifier):
    """Both streams in each frame, averaged over time. 3.23 M parameters at the paper's sizes."""

    def __init__(
        self,
        doppler_bins: int,
        kinematic_dim: int,
        num_classes: int,
        hidden: PositiveInt = 256,
        layers: PositiveInt = 2,
        dropout: Share = 0.5,
    ) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(doppler_bins + kinematic_dim)
        self.lstm = nn.LSTM(
            doppler_bins + kinematic_dim, hidden, layers, batch_first=True, bidirectional=True
        )
        self.head = mlp_head(2 * hidden, 128, num_classes, dropout)

    def features(self, doppler: Tensor, kinematics: Tensor) -> Tensor:
        frames = early_fusion(doppler, kinematics)
        return self.lstm(self.norm(frames.flatten(0, 1)).view_as(frames))[0].mean(1)
