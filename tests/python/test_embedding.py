"""scree.torch.Embedding, and what is particular to tensors, on every PE of a job."""

import copy

import numpy as np
import pytest

import scree

torch = pytest.importorskip("torch", reason="torch is not installed")


@pytest.fixture(params=["cpu", "cuda"])
def device(request, rt):
    if rt.backend == "cuda" and not torch.cuda.is_available():
        pytest.skip("this PyTorch finds no GPU")
    if request.param == "cuda" and rt.backend != "cuda":
        pytest.skip("the backend is not CUDA")
    return torch.device("cpu" if request.param == "cpu" else f"cuda:{rt.device}")


def weights_of(embedding):
    return torch.from_numpy(embedding.table.get(np.arange(len(embedding.table))))


def test_ten_steps_match_torchs_own(rt, device):
    torch.manual_seed(1)
    ours = scree.torch.Embedding(rt, 50, 8, lr=0.05).to(device)
    theirs = torch.nn.Embedding.from_pretrained(weights_of(ours), freeze=False)
    optimizer, start = torch.optim.SGD(theirs.parameters(), lr=0.05), weights_of(ours)
    for _ in range(10):
        users, items = torch.randint(50, (2, rt.n_pes, 4, 5))
        (ours(users[rt.pe].to(device)) * ours(items[rt.pe].to(device))).tanh().sum().backward()
        optimizer.zero_grad()
        (theirs(users) * theirs(items)).tanh().sum().backward()
        optimizer.step()
    torch.testing.assert_close(weights_of(ours), theirs.weight.detach(), rtol=1e-4, atol=1e-4)
    assert (weights_of(ours) - start).abs().max() > 0.1


def test_pes_with_one_seed_draw_different_rows(rt, device):
    torch.manual_seed(0)
    weights = weights_of(scree.torch.Embedding(rt, 600, 16, lr=0))
    assert len(weights.unique(dim=0)) == 600 and 0.9 < weights.std() < 1.1


def test_a_pe_may_have_an_empty_batch(rt, device):
    embedding = scree.torch.Embedding(rt, 4, 2, lr=1, dtype=torch.float64)
    before = weights_of(embedding)
    embedding(torch.tensor([3, 3] if rt.pe == 0 else [], dtype=torch.int32, device=device)).sum().backward()
    torch.testing.assert_close(before - weights_of(embedding), torch.tensor([[0, 0]] * 3 + [[2, 2]]).double())


def test_a_frozen_table_stays(rt, device):
    embedding, scale = scree.torch.Embedding(rt, 4, 2, lr=1), torch.ones((), requires_grad=True)
    before = weights_of(embedding.requires_grad_(False))
    (embedding(torch.tensor([1], device=device)).cpu() * scale).sum().backward()
    assert torch.equal(weights_of(embedding), before)


def test_a_state_dict_restores_the_rows(rt, device):
    saved, restored = (scree.torch.Embedding(rt, 9, 2, lr=1) for _ in range(2))
    state = copy.deepcopy(saved.state_dict())
    restored.load_state_dict(state)
    assert torch.equal(weights_of(restored), weights_of(saved))
    with pytest.raises(ValueError, match="these are the rows of"):
        scree.torch.Embedding(rt, 9, 2, lr=1, layout="block").load_state_dict(state)


def test_a_bad_rate_or_index_is_refused_on_every_pe(rt, device):
    with pytest.raises(ValueError, match="lr must be"):
        scree.torch.Embedding(rt, 4, 2, lr=-1 if rt.pe == 0 else 1)
    with pytest.raises(IndexError, match="index 4 is out of range"):
        scree.torch.Embedding(rt, 4, 2, lr=1)(torch.tensor([4 if rt.pe == 0 else 0], device=device))


def test_bfloats_and_tensors_with_gradients_are_taken(rt, device):
    table = rt.array(2, torch.float32)
    table.put([0, 1], torch.tensor([1.5, -3], dtype=torch.bfloat16, device=device, requires_grad=True))
    assert table.get([0, 1]).tolist() == [1.5, -3]


def test_work_in_a_side_stream_is_waited_for(rt, device):
    if device.type != "cuda":
        pytest.skip("the tensors are not on a GPU")
    table = rt.array((2, 4), "float32")
    with torch.cuda.stream(torch.cuda.Stream(device)):
        indices, values = torch.arange(2, device=device), torch.zeros(2, 4, device=device)
        torch.cuda._sleep(200_000_000)
        table.put(indices, values.add_(7))
        assert table.get(indices).eq(7).all()
