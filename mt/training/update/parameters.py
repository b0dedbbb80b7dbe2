"""A model's trained parameters as views of one flat tensor. Frozen parameters stay where they are, and cost no more.

Parameters that are updated in the same way are next to each other. So an update is a few large operations, and the
gradients of several devices are summed in one call.
"""

from enum import IntEnum
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Role(IntEnum):
    """The kinds of parameter, in their order in the flat tensor."""

    LAYER_MATRIX = 0
    EMBEDDING = 1  # of tokens or of positions
    VECTOR = 2  # gains and biases


class Group(NamedTuple):
    """Parameters that are next to each other, and have the same role."""

    role: Role
    shape: tuple[int, ...]  # the shape of each matrix, in a group of layer matrices
    place: slice


class FlatParameters:
    def __init__(self, model: nn.Module) -> None:
        """Make the model's parameters views of `weights`, and their gradients views of `gradients`."""
        parameters = {name: parameter for name, parameter in model.named_parameters() if parameter.requires_grad}
        self._layer_matrices = {f"{name}.weight" for name, each in model.named_modules() if isinstance(each, nn.Linear)}
        self._shapes = {name: parameter.shape for name, parameter in parameters.items()}
        self._places: dict[str, slice] = {}
        self.groups: list[Group] = []
        size = 0
        for (role, shape), names in groupby(sorted(parameters, key=self._group_key), key=self._group_key):
            group_start = size
            for name in names:
                self._places[name] = slice(size, size + parameters[name].numel())
                size += parameters[name].numel()
            self.groups.append(Group(role, shape, slice(group_start, size)))

        self.weights = torch.cat([parameters[name].detach().flatten() for name in self._places])
        self.sums = self.weights.new_zeros(size + 1)  # the gradients, and then the loss. A backward pass adds to both.
        self.gradients = self.sums[:-1]
        self.loss = self.sums[-1]
        self.point_at(self.weights, model)
        for name, gradient in self.views(self.gradients).items():
            parameters[name].grad = gradient

    def views(self, flat: Tensor, start: int = 0) -> dict[str, Tensor]:
        """Return each parameter's slice of a tensor that has the same layout as `weights[start:]`."""
        return {
            name: flat[place.start - start : place.stop - start].view(self._shapes[name])
            for name, place in self._places.items()
            if place.start >= start
        }

    def point_at(self, flat: Tensor, model: nn.Module) -> None:
        """Make a model's trained parameters views of a flat tensor."""
        for name, view in self.views(flat).items():
            model.get_parameter(name).data = view

    def _group_key(self, name: str) -> tuple[Role, tuple[int, ...]]:
        shape = tuple(self._shapes[name])
        if len(shape) == 1:
            return Role.VECTOR, ()
        if name in self._layer_matrices:
            return Role.LAYER_MATRIX, shape
        return Role.EMBEDDING, ()
