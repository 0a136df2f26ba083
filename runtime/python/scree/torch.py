"""An embedding for PyTorch whose table is sharded over the PEs. Importing this module imports PyTorch."""

import math
from typing import Any

import torch

from ._runtime import Runtime

__all__ = ["Embedding"]


class _Lookup(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, anchor: torch.Tensor, indices: torch.Tensor, embedding: "Embedding") -> Any:
        rows = embedding.table.get(indices)
        ctx.embedding = embedding
        ctx.save_for_backward(indices)
        return rows

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None, None]:
        embedding = ctx.embedding
        embedding.table.add(ctx.saved_tensors[0], gradients[0] * -embedding.lr)
        return torch.zeros_like(embedding.anchor), None, None


class Embedding(torch.nn.Module):
    """A table of `rows` vectors of `width` numbers, which start out standard normal.

    Making it, calling it and its backward pass are collective. That pass applies sparse SGD at once: each row
    that was looked up moves by `-lr` times the sum of all PEs' gradients. The table is no parameter, so an
    optimizer leaves it alone. The module's state_dict() has this PE's rows.
    """

    def __init__(
        self,
        rt: Runtime,
        rows: int,
        width: int,
        lr: float,
        *,
        dtype: torch.dtype = torch.float32,
        layout: str = "cyclic",
    ) -> None:
        super().__init__()
        is_bad = not (isinstance(lr, int | float) and 0 <= lr < math.inf)
        if rt.all_reduce(is_bad, "max"):
            raise ValueError("lr must be a finite number of 0 or more" + (f", not {lr!r}" if is_bad else ""))
        self.table = rt.array((rows, width), dtype, layout)
        if self.table.dtype.kind != "f":
            raise TypeError(f"an embedding has float32 or float64, not {self.table.dtype}")
        self.lr = lr
        self._pe = rt.pe
        self._place = {"pe": rt.pe, "n_pes": rt.n_pes, "rows": rows, "width": width, "layout": layout}
        # Autograd reaches the table through this, so requires_grad_(False) freezes the table as any other.
        self.anchor = torch.nn.Parameter(torch.zeros(()))
        self.reset_parameters()

    @property
    def local_weight(self) -> torch.Tensor:
        """This PE's rows, with no copy. `table.local_indices` says which they are."""
        return torch.from_dlpack(self.table.local)

    def reset_parameters(self) -> None:
        """Draws this PE's rows afresh. PEs with the same torch.manual_seed() still draw different ones."""
        weight = self.local_weight
        seed = int(torch.randint(2**62, (), device="cpu")) + self._pe
        weight.normal_(generator=torch.Generator(weight.device).manual_seed(seed))
        if weight.is_cuda:  # A later call with indices from the host would not wait for this stream.
            torch.cuda.current_stream(weight.device).synchronize()

    def forward(self, indices: torch.Tensor) -> Any:
        """Collective. Returns a row for each index, on the device of the indices."""
        return _Lookup.apply(self.anchor, torch.as_tensor(indices), self)

    def get_extra_state(self) -> dict[str, Any]:
        return {"place": self._place, "weight": self.local_weight}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        if state["place"] != self._place:
            raise ValueError(f"these are the rows of {state['place']}, and this module has {self._place}")
        self.table.fill(state["weight"])

    def extra_repr(self) -> str:
        return f"{self.table.shape[0]}, {self.table.shape[1]}, lr={self.lr}"
