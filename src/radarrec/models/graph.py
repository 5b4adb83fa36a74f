"""The graph of a window: each frame is a node, joined to those within `tau` frames (equation 8)."""

from typing import TYPE_CHECKING, Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from radarrec.models.layers import early_fusion, without_cpu_autocast

if TYPE_CHECKING:
    from torch_geometric.data import Data

GraphLayer = Literal["gcn", "gat", "sage", "chebyshev"]


def adjacency(frames: int, tau: int, device: torch.device | None = None) -> Tensor:
    """[T, T] booleans, with self-loops."""
    index = torch.arange(frames, device=device)
    return (index[:, None] - index).abs() <= tau


def edge_index(
    frames: int, tau: int, self_loops: bool = False, device: torch.device | None = None
) -> Tensor:
    """The edges as PyG lists them, in a shape that is known without asking the device."""
    index = torch.arange(frames, device=device)
    loops = torch.stack([index, index])
    edges = [loops if self_loops else loops[:, :0]]
    for step in range(1, min(tau + 1, frames)):
        onwards = torch.stack([index[:-step], index[step:]])
        edges += [onwards, onwards.flip(0)]
    return torch.cat(edges, 1)


def to_pyg(
    doppler: Tensor, kinematics: Tensor, labels: Tensor | None = None, tau: int = 3
) -> list["Data"]:
    """One PyG graph for each window of a batch.

    Args:
        doppler, kinematics: [B, T, F] and [B, T, Z]. Side by side they are the nodes' `x`.
        labels: [B], for each graph's `y`.
        tau: Frames this close are joined by an edge, in both directions.

    Returns:
        B graphs of T nodes, without self-loops.

    Example:
        >>> to_pyg(torch.rand(2, 30, 512), torch.rand(2, 30, 4), tau=1)[0]
        Data(x=[30, 516], edge_index=[2, 58])
    """
    from torch_geometric.data import Data
    from torch_geometric.utils import sort_edge_index

    edges = sort_edge_index(edge_index(doppler.shape[1], tau, device=doppler.device))
    nodes = early_fusion(doppler, kinematics)
    return [
        Data(x=x, edge_index=edges, y=None if labels is None else labels[i])
        for i, x in enumerate(nodes)
    ]


class DenseGCN(nn.Module):
    """Two GCNConv layers (equations 21 and 22). All windows share a graph, so it is one matrix."""

    def __init__(self, sizes: tuple[int, int, int], tau: int) -> None:
        super().__init__()
        self.tau = tau
        self.first, self.second = nn.Linear(*sizes[:2]), nn.Linear(*sizes[1:])
        for layer in (self.first, self.second):
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)

    def forward(self, nodes: Tensor, before: nn.Linear | None = None) -> Tensor:
        """`before` is a linear map still to be applied. Merged into the first, it costs nothing."""
        joined = adjacency(int(nodes.shape[1]), self.tau, nodes.device).to(self.first.weight.dtype)
        scale = joined.sum(1).rsqrt()
        propagate = (scale[:, None] * joined * scale).to(nodes.dtype)[None]
        weight, bias = self.first.weight, None
        if before is not None:
            with without_cpu_autocast():
                weight, bias = weight @ before.weight, weight @ before.bias
        nodes = propagate @ functional.linear(nodes, weight, bias)
        nodes = (nodes + self.first.bias.to(nodes.dtype)).relu_()
        nodes = propagate @ functional.linear(nodes, self.second.weight)
        return (nodes + self.second.bias.to(nodes.dtype)).relu_()


class PyGLayers(nn.Module):
    """The same two steps with one of PyG's other convolutions."""

    def __init__(self, kind: GraphLayer, sizes: tuple[int, int, int], tau: int) -> None:
        super().__init__()
        from torch_geometric import nn as pyg

        def layer(inputs: int, outputs: int) -> Any:
            if kind == "gat":
                return pyg.GATConv(inputs, outputs // 4, heads=4, add_self_loops=False)
            if kind == "sage":
                return pyg.SAGEConv(inputs, outputs)
            return pyg.ChebConv(inputs, outputs, K=3)

        self.tau, self.self_loops = tau, kind == "gat"
        self.first, self.second = layer(*sizes[:2]), layer(*sizes[1:])

    def forward(self, nodes: Tensor, before: nn.Linear | None = None) -> Tensor:
        windows, frames, _ = nodes.shape
        offsets = frames * torch.arange(windows, device=nodes.device)
        edges = edge_index(int(frames), self.tau, self.self_loops, nodes.device)
        edges = (edges[:, None] + offsets[:, None]).flatten(1)
        nodes = (nodes if before is None else before(nodes)).flatten(0, 1)
        nodes = self.second(self.first(nodes, edges).relu(), edges).relu()
        return nodes.unflatten(0, (windows, frames))
