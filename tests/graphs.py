"""An imitation of CUDA graphs that runs on a CPU, so that every machine checks what a graph relies on."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

# A graph cannot record an operation that passes a value to or from Python. lift_fresh makes a tensor of such a value.
READS_BACK = {"_local_scalar_dense", "item", "is_nonzero", "nonzero", "masked_select", "lift_fresh"}


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        assert operation.overloadpacket.__name__ not in READS_BACK, f"{operation} cannot be recorded in a graph"
        result = operation(*args, **(kwargs or {}))
        self.calls.append((operation, args, kwargs or {}, result))
        return result


class CpuGraphs:
    """Like a CUDA graph, a replay repeats the recorded operations on the recorded tensors, and runs no Python."""

    def __init__(self):
        self.recorded = self.replayed = 0

    def record(self, work):
        self.recorded += 1
        with Recorder() as recorder:
            work()

        def replay():
            self.replayed += 1
            fresh = {}
            with torch.no_grad():
                for operation, args, kwargs, recorded in recorder.calls:
                    args, kwargs = tree_map_only(torch.Tensor, lambda t: fresh.get(id(t), t), (args, kwargs))
                    results = tree_leaves(operation(*args, **kwargs))
                    fresh.update(zip(map(id, tree_leaves(recorded)), results, strict=True))

        return replay
