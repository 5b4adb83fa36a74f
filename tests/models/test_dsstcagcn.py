import subprocess
import sys

import pytest
import torch
from plain_dsstcagcn import PlainDSSTCAGCN, to_graphs
from torch_geometric.data import Batch

from radarrec import create_model
from radarrec.models.graph import to_pyg
from radarrec.registry import config_group

RENAMED = {
    "conv": "0",
    "norm": "1",
    "inputs.weight": "in_proj_weight",
    "inputs.bias": "in_proj_bias",
    "output": "out_proj",
    "graph.first.weight": "gcn1.lin.weight",
    "graph.second.weight": "gcn2.lin.weight",
    "graph.first": "gcn1",
    "graph.second": "gcn2",
}


def plain_name(name):
    for ours, theirs in RENAMED.items():
        name = name.replace(ours, theirs)
    return name


@pytest.mark.parametrize(("frames", "tau"), [(30, 3), (7, 1), (5, 6)])
@pytest.mark.parametrize("training", [True, False])
def test_logits_and_gradients_equal_the_plain_pyg_model(frames, tau, training):
    torch.manual_seed(0)
    plain = PlainDSSTCAGCN().train(training)
    for weights in plain.parameters():
        weights.data += 0.05 * torch.randn_like(
            weights
        )  # biases start at zero, and would hide faults
    model = create_model(
        "dsstcagcn", doppler_bins=512, kinematic_dim=4, num_classes=6, tau=tau
    ).train(training)
    model.load_state_dict(
        {n: plain.state_dict()[plain_name(n)].view(w.shape) for n, w in model.state_dict().items()}
    )
    doppler, kinematics, labels = (
        torch.rand(9, frames, 512),
        torch.rand(9, frames, 4),
        torch.arange(9) % 6,
    )
    graphs = Batch.from_data_list(to_graphs(doppler, kinematics, labels, tau))
    logits = []
    for run in (lambda: plain(graphs), lambda: model(doppler, kinematics)):
        torch.manual_seed(1)
        logits.append(run())
        torch.nn.functional.cross_entropy(logits[-1], labels).backward()
    assert torch.allclose(*logits, atol=1e-5)
    for name, weights in model.named_parameters():
        expected = plain.get_parameter(plain_name(name)).grad
        assert torch.allclose(weights.grad, expected.view(weights.shape), atol=1e-5), name

    ours = Batch.from_data_list(to_pyg(doppler, kinematics, labels, tau))
    assert all(ours[key].equal(graphs[key]) for key in ("x", "edge_index", "y"))


def test_every_variant_is_distinct_and_uses_all_its_weights():
    studies = config_group("study")
    variants = [
        *studies["components"]["variants"].values(),
        *studies["graph_layer"]["variants"].values(),
    ]
    layouts = set()
    for variant in variants:
        options = {key.removeprefix("model."): value for key, value in variant.items()}
        model = create_model("dsstcagcn", doppler_bins=9, kinematic_dim=2, num_classes=3, **options)
        doppler, kinematics = torch.rand(4, 6, 9), torch.rand(4, 6, 2)
        model(doppler, kinematics).sum().backward()
        assert all(weights.grad is not None for weights in model.parameters())
        alone = model.eval()(doppler[2:3], kinematics[2:3])
        assert torch.allclose(model(doppler, kinematics)[2], alone, atol=1e-5)
        layouts.add(tuple(model.state_dict()))
    assert len(layouts) == 8 + 3


def test_attention_and_features_on_request():
    model = create_model("dsstcagcn", doppler_bins=9, kinematic_dim=2, num_classes=3).eval()
    inputs = torch.rand(4, 6, 9), torch.rand(4, 6, 2)
    weights = model.attention(*inputs)
    assert {name: w.shape for name, w in weights.items()} == {
        "d_to_p": (4, 6, 6),
        "p_to_d": (4, 6, 6),
        "temporal": (4, 8, 6, 6),
    }
    assert all(torch.allclose(w.sum(-1), torch.ones(())) for w in weights.values())
    assert model.head(model.features(*inputs)).equal(model(*inputs))


def test_models_import_nothing_heavy():
    program = """
import sys, radarrec.cli.main
assert "torch" not in sys.modules and "numpy" not in sys.modules
radarrec.create_model("dsstcagcn", doppler_bins=8, num_classes=2)
print({"hydra", "omegaconf", "torch_geometric", "timm", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


@pytest.mark.parametrize("frames", [1, 30, 32, 45])
def test_bfloat16_gives_the_same_attention_and_gradients_but_for_rounding(frames):
    torch.manual_seed(0)
    model = create_model("dsstcagcn", doppler_bins=9, kinematic_dim=2, num_classes=3, dropout=0)
    inputs, found = (torch.randn(8, frames, 9), torch.randn(8, frames, 2)), []
    for rounded in (False, True):
        with torch.autocast("cpu", torch.bfloat16, rounded):
            weights, logits = model.attention(*inputs), model(*inputs)
        gradients = torch.autograd.grad(logits.square().sum(), list(model.parameters()))
        found.append((weights, torch.cat([each.flatten() for each in gradients])))
    (exact_weights, exact), (rough_weights, rough) = found
    torch.testing.assert_close(rough_weights, exact_weights, rtol=0.1, atol=1e-3, check_dtype=False)
    assert (rough - exact).norm() < 0.1 * exact.norm()
