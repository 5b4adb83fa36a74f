"""DS-STCAGCN, the dual-stream spatio-temporal cross-attention graph convolutional network.

From "Doppler-Kinematic Spatio-Temporal Graph Learning for Low-Slow-Small Target Recognition Using
Multi-Dimensional Radar Observations". Equation numbers are that paper's.

The layers are so small that most of their time goes on calls and copies. So linear maps in a row
are merged, and both directions of the cross-attention go in one pass.
"""

from typing import Literal

import torch
from pydantic import NonNegativeInt
from torch import Tensor, nn
from torch.nn import functional

from radarrec.dsp.arrays import centre_cell
from radarrec.models.graph import DenseGCN, GraphLayer, PyGLayers
from radarrec.models.layers import Classifier, mlp_head, without_cpu_autocast
from radarrec.settings import Share

STREAM, FUSED, HEADS = 64, 128, 8
HEAD_SIZE = FUSED // HEADS
REGISTER_VALUES = 32


def _attend(queries: Tensor, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
    """Attention's answers [N, T, size] and weights [N, T, T]. The queries are already scaled."""
    if not (queries.is_cpu and queries.dtype == torch.bfloat16):
        weights = queries.bmm(keys.mT).softmax(-1)
        return weights.bmm(values), weights
    # In bfloat16, a CPU's softmax is ten times as fast down columns that fill its registers.
    frames = queries.shape[1]
    padded = functional.pad(queries, (0, 0, 0, -frames % REGISTER_VALUES))
    weights = keys.contiguous().bmm(padded.mT).softmax(1).mT
    return weights.bmm(values.contiguous())[:, :frames], weights[:, :frames]


class Encoder(nn.Module):
    """A convolution along time (equations 10 and 11): [B, T, features] -> [B, T, 64]."""

    def __init__(self, features: int) -> None:
        super().__init__()
        # As one channels-last image with a row for each window, the frames need no transposing.
        self.conv = nn.Conv2d(features, STREAM, (1, 3), padding=(0, 1))
        self.norm = nn.BatchNorm2d(STREAM)
        self.conv.to(memory_format=torch.channels_last)

    def forward(self, frames: Tensor) -> Tensor:
        image = frames.unsqueeze(0).permute(0, 3, 1, 2)
        return self.norm(self.conv(image)).relu_().permute(0, 2, 3, 1).squeeze(0)


class CrossAttention(nn.Module):
    """The projections by which one stream asks and the other answers."""

    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(STREAM, STREAM) for _ in range(3))


def _cross_attend(
    layers: list[CrossAttention], sources: Tensor, targets: Tensor
) -> tuple[Tensor, Tensor]:
    """Equations 12 to 16 in all directions at once, on [directions, B, T, 64]."""
    windows = (-1, int(sources.shape[2]), STREAM)
    source_rows, target_rows = sources.flatten(1, 2), targets.flatten(1, 2)

    def stacked(projection: str) -> tuple[Tensor, Tensor]:
        each = [getattr(layer, projection) for layer in layers]
        return torch.stack([x.weight for x in each]), torch.stack([x.bias for x in each])[:, None]

    (to_query, query_bias), (to_key, key_bias) = stacked("query"), stacked("key")
    # The key's weights move into the query, so the targets serve as keys. Its bias shifts all of
    # a query's scores alike, which softmax ignores.
    with without_cpu_autocast():
        to_key = to_key * STREAM**-0.5
        to_query, query_bias = to_query.mT.bmm(to_key), query_bias.bmm(to_key) + 0 * key_bias
    to_value, value_bias = stacked("value")
    queries = torch.baddbmm(query_bias, source_rows, to_query).view(windows)
    values = torch.baddbmm(value_bias, target_rows, to_value.mT).view(windows)
    answers, weights = _attend(queries, target_rows.view(windows), values)
    return answers.view_as(sources) + sources, weights.unflatten(0, (len(layers), -1))


class TemporalAttention(nn.Module):
    """Self-attention (equations 18 to 20). The caller applies `output`, the last projection."""

    scale: Tensor  # of the query's weights, which costs less than scaling the scores

    def __init__(self) -> None:
        super().__init__()
        self.inputs, self.output = nn.Linear(FUSED, 3 * FUSED), nn.Linear(FUSED, FUSED)
        nn.init.xavier_uniform_(self.inputs.weight)
        nn.init.zeros_(self.inputs.bias)
        nn.init.zeros_(self.output.bias)
        scale = torch.tensor([HEAD_SIZE**-0.5, 1, 1]).repeat_interleave(FUSED)
        self.register_buffer("scale", scale, persistent=False)

    def forward(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        weight, bias = self.scale[:, None] * self.inputs.weight, self.scale * self.inputs.bias
        # With time first, ONNX Runtime multiplies the heads where they lie.
        rows = frames.transpose(0, 1).flatten(0, 1)
        query, key, value = (
            part.reshape(int(frames.shape[1]), -1, HEAD_SIZE).transpose(0, 1)
            for part in functional.linear(rows, weight, bias).chunk(3, 1)
        )
        heads, weights = (each.unflatten(0, (-1, HEADS)) for each in _attend(query, key, value))
        return heads.transpose(1, 2).flatten(2), weights


class DSSTCAGCN(Classifier):
    """217,510 parameters at the paper's sizes, for windows of any length.

    Args:
        doppler_bins, kinematic_dim: F and Z of its scaled inputs [B, T, F] and [B, T, Z].
        tau: Frames this close are neighbours in the graph.
        kinematics, cross_attention, temporal_attention, graph: The switches of Table 9.
            In `d_to_p` only Doppler queries the kinematics.

    Example:
        >>> model = DSSTCAGCN(doppler_bins=512, kinematic_dim=4, num_classes=6)
        >>> model(torch.rand(2, 30, 512), torch.rand(2, 30, 4)).shape
        torch.Size([2, 6])
    """

    begins_with_product = True  # so in bfloat16, spectra may come to it already rounded

    def __init__(
        self,
        doppler_bins: int,
        kinematic_dim: int,
        num_classes: int,
        tau: NonNegativeInt = 3,
        kinematics: bool = True,
        cross_attention: Literal["both", "d_to_p", "p_to_d", "none"] = "both",
        temporal_attention: bool = True,
        graph: Literal[GraphLayer, "none"] = "gcn",
        dropout: Share = 0.5,
    ) -> None:
        super().__init__()
        dual = kinematics and kinematic_dim > 0
        self.doppler = Encoder(doppler_bins)
        self.kinematic = Encoder(kinematic_dim) if dual else None
        self.widen = nn.Identity() if dual else nn.Linear(STREAM, FUSED)
        self.d_to_p = CrossAttention() if dual and cross_attention in ("both", "d_to_p") else None
        self.p_to_d = CrossAttention() if dual and cross_attention in ("both", "p_to_d") else None
        self.temporal = TemporalAttention() if temporal_attention else None
        sizes = (FUSED, FUSED, STREAM)
        self.graph: nn.Module | None = None
        if graph != "none":
            self.graph = DenseGCN(sizes, tau) if graph == "gcn" else PyGLayers(graph, sizes, tau)
        self.head = mlp_head(FUSED if graph == "none" else STREAM, 32, num_classes, dropout)

    def features(self, doppler: Tensor, kinematics: Tensor) -> Tensor:
        """The mean over the graph's nodes (equation 23)."""
        return self._encode(doppler, kinematics)[0]

    def attention(self, doppler: Tensor, kinematics: Tensor) -> dict[str, Tensor]:
        """`d_to_p` and `p_to_d` [B, T, T] and `temporal` [B, 8, T, T]. A row is one query."""
        return self._encode(doppler, kinematics)[1]

    def _encode(self, doppler: Tensor, kinematics: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        d, weights = self.doppler(centre_cell(doppler)), dict[str, Tensor]()
        if self.kinematic is None:
            nodes = self.widen(d)
        else:
            nodes, weights = self._fuse(d, self.kinematic(kinematics))
        projection = None
        if self.temporal is not None:
            nodes, weights["temporal"] = self.temporal(nodes)
            projection = self.temporal.output
        if self.graph is not None:
            return self.graph(nodes, projection).mean(1), weights
        pooled = nodes.mean(1)
        return (pooled if projection is None else projection(pooled)), weights

    def _fuse(self, d: Tensor, p: Tensor) -> tuple[Tensor, dict[str, Tensor]]:
        """Both streams side by side, each after asking the other where it has a layer to."""
        streams, others, weights = {"d_to_p": d, "p_to_d": p}, {"d_to_p": p, "p_to_d": d}, {}
        if asking := [name for name in streams if getattr(self, name) is not None]:
            answered, attention = _cross_attend(
                [getattr(self, name) for name in asking],
                torch.stack([streams[name] for name in asking]),
                torch.stack([others[name] for name in asking]),
            )
            streams.update(zip(asking, answered.unbind(), strict=True))
            weights = dict(zip(asking, attention.unbind(), strict=True))
        # Joined in the order that the temporal attention reads them in, which saves it a copy.
        by_time = torch.cat([stream.transpose(0, 1) for stream in streams.values()], -1)
        return by_time.transpose(0, 1), weights
