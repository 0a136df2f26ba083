"""Learns which ids are lucky, with a sharded embedding: torchrun --nproc-per-node 2 train_embedding.py

The embedding's rows are spread over the PEs. The dense layer is small, so each PE has a copy of it.
"""

import torch

import scree

IDS, WIDTH, BATCH = 5_000, 16, 512

torch.distributed.init_process_group("gloo")
with scree.Runtime(group=torch.distributed.group.WORLD) as rt:
    device = torch.device("cpu" if rt.device is None else f"cuda:{rt.device}")
    torch.manual_seed(rt.pe)
    embedding = scree.torch.Embedding(rt, IDS, WIDTH, lr=100.0)
    dense = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(WIDTH, 1).to(device))
    optimizer = torch.optim.SGD(dense.parameters(), lr=0.5)

    for step in range(201):
        ids = torch.randint(IDS, (BATCH,), device=device)
        is_lucky = (ids % 7 < 3).float()
        loss = torch.nn.functional.binary_cross_entropy_with_logits(dense(embedding(ids))[:, 0], is_lucky)
        optimizer.zero_grad()
        loss.backward()  # This also updates the embedding's rows.
        optimizer.step()
        if step % 50 == 0:
            mean = rt.all_reduce(loss.item()) / rt.n_pes
            if rt.pe == 0:
                print(f"step {step}: loss {mean:.3f}")
torch.distributed.destroy_process_group()
