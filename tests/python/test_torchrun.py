"""Jobs that torchrun starts. This file runs in one plain process."""

import re
import socket
import sys
from pathlib import Path

import pytest
from launch import run

torch = pytest.importorskip("torch", reason="torch is not installed")

TRAINING = """
import sys, numpy, torch, scree
torch.distributed.init_process_group("gloo")
with scree.Runtime(group=torch.distributed.group.WORLD) as rt:
    start, batches, targets = torch.load(sys.argv[1])
    embedding = scree.torch.Embedding(rt, *start.shape, lr=0.1)
    embedding.table.fill(start[embedding.table.local_indices])
    for batch, target in zip(batches, targets):
        (embedding(batch[rt.pe]).sum(1).tanh() - target[rt.pe]).square().sum().backward()
    weights = embedding(torch.arange(len(start)))
    if rt.pe == 1:
        torch.save(weights, sys.argv[2])
torch.distributed.destroy_process_group()
"""


def torchrun(*arguments):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        place = ["--master-addr=127.0.0.1", f"--master-port={probe.getsockname()[1]}"]
    launcher = [Path(sys.executable).with_name("torchrun"), "--nproc-per-node=2", *place]
    status, output = run([*launcher, *arguments], GLOO_SOCKET_IFNAME="lo")
    assert status == 0, output
    return output


def test_ten_steps_match_one_process(tmp_path):
    torch.manual_seed(0)
    start, batches, targets = (
        torch.randn(100, 16),
        torch.randint(100, (10, 2, 32, 3)),
        torch.rand(10, 2, 32, 16),
    )
    torch.save((start, batches, targets), tmp_path / "problem.pt")
    (tmp_path / "train.py").write_text(TRAINING)
    torchrun(tmp_path / "train.py", tmp_path / "problem.pt", tmp_path / "weights.pt")

    embedding = torch.nn.Embedding.from_pretrained(start.clone(), freeze=False)
    optimizer = torch.optim.SGD(embedding.parameters(), lr=0.1)
    for batch, target in zip(batches, targets, strict=True):
        optimizer.zero_grad()
        (embedding(batch).sum(2).tanh() - target).square().sum().backward()
        optimizer.step()
    torch.testing.assert_close(torch.load(tmp_path / "weights.pt"), embedding.weight, rtol=1e-4, atol=1e-4)
    assert (embedding.weight - start).abs().max() > 0.1


def test_the_example_learns():
    output = torchrun(Path(__file__).parents[2] / "apps/examples/train_embedding.py")
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", output)]
    assert losses[0] > 0.5 and losses[-1] < 0.1, output
