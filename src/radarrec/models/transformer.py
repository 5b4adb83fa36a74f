"""The DS-STCAGCN paper's early-fusion baseline."""

from typing import Annotated

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from radarrec.models.layers import Classifier, early_fusion, mlp_head
from radarrec.settings import Share

HEADS = 8


class EarlyFusionTransformer(Classifier):
    """An encoder on both streams in each frame. 1.26 M parameters at the paper's sizes."""

    def __init__(
        self,
        doppler_bins: int,
        kinematic_dim: int,
        num_classes: int,
        width: Annotated[int, Field(gt=0, multiple_of=HEADS)] = 128,
        feedforward: PositiveInt = 2048,
        layers: PositiveInt = 2,
        dropout: Share = 0.5,
    ) -> None:
        super().__init__()
        self.norm = nn.BatchNorm1d(doppler_bins + kinematic_dim)
        self.embed = nn.Linear(doppler_bins + kinematic_dim, width)
        blocks = (
            nn.TransformerEncoderLayer(
                width, HEADS, feedforward, 0, batch_first=True, norm_first=True
            )
            for _ in range(layers)
        )
        self.encoder = nn.Sequential(*blocks, nn.LayerNorm(width))
        self.head = mlp_head(width, 64, num_classes, dropout)

    def features(self, doppler: Tensor, kinematics: Tensor) -> Tensor:
        frames = early_fusion(doppler, kinematics)
        tokens = self.embed(self.norm(frames.flatten(0, 1)).view_as(frames))
        time = torch.arange(int(tokens.shape[1]), device=tokens.device)
        rates = torch.logspace(0, -4, self.embed.out_features // 2, device=tokens.device)
        angles = time[:, None] * rates
        return self.encoder(tokens + torch.cat([angles.sin(), angles.cos()], -1)).mean(1)
