"""PyTorch's fused AdamW step without its `Optimizer` class, which imports the whole compiler.

That import would cost every command and every worker of a study most of a second.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

PYTORCH_DEFAULTS: dict[str, Any] = dict(  # noqa: C408
    beta1=0.9, beta2=0.999, eps=1e-8, amsgrad=False, maximize=False
)


class AdamW:
    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        self.parameters, self.weight_decay = list(parameters), weight_decay
        self.state: dict[int, dict[str, Tensor]] = {}

    def _state_of(self, index: int) -> dict[str, Tensor]:
        """Made on first use, when even a lazy layer has its shape."""
        if index not in self.state:
            weights = self.parameters[index]
            if weights.stride() != torch.empty_like(weights).stride():
                weights.data = weights.data.contiguous()  # the fused step misreads a view with gaps
            self.state[index] = {
                "exp_avg": torch.zeros_like(weights),
                "exp_avg_sq": torch.zeros_like(weights),
                "step": torch.zeros((), device=weights.device),
            }
        return self.state[index]

    @torch.no_grad()
    def step(self, lr: float) -> None:
        """Move the parameters that have a gradient, and clear it."""
        moved = {
            i: weights for i, weights in enumerate(self.parameters) if weights.grad is not None
        }
        gradients: Any = [weights.grad for weights in moved.values()]
        means, squares, steps = (
            [self._state_of(index)[key] for index in moved]
            for key in ("exp_avg", "exp_avg_sq", "step")
        )
        adamw(
            list(moved.values()), gradients, means, squares, [], steps,
            fused=True, lr=lr, weight_decay=self.weight_decay, **PYTORCH_DEFAULTS,
        )  # fmt: skip
        for weights in moved.values():
            weights.grad = None

    def state_dict(self) -> dict[str, Any]:
        return {"state": self.state}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        for index, tensors in saved["state"].items():
            for key, tensor in tensors.items():
                self._state_of(index)[key].copy_(tensor)
