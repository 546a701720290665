"""Sequences that open alike, as one tree of tokens, so that what they share is read once."""

from dataclasses import dataclass, field

import torch

from langgraph_reflect.images.picture import Picture

_ROOT = -1


@dataclass
class Tree:
    """Its tokens stand in one row, and each attends only to those that lead to it."""

    ids: list[int] = field(default_factory=list)
    positions: list[torch.Tensor] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    _parents: list[int] = field(default_factory=list)
    _places: dict[tuple[int, int, str], int] = field(default_factory=dict)

    def add(
        self, ids: list[int], positions: torch.Tensor, shown: dict[int, Picture]
    ) -> torch.Tensor:
        """Where each of its tokens stands. `shown` has each picture under its first token."""
        path = [_ROOT]
        for index, token in enumerate(ids):
            picture = shown.get(index)
            key = path[-1], token, picture.hash if picture else ""
            if key not in self._places:
                self._places[key] = len(self.ids)
                self.ids.append(token)
                self.positions.append(positions[..., index])
                self._parents.append(path[-1])
                self.pictures += [picture] if picture else []
            path.append(self._places[key])
        return torch.tensor(path[1:])

    def mask(self, width: int) -> torch.Tensor:
        """What each token attends to. Padding attends to itself."""
        seen = torch.eye(width, dtype=torch.bool)
        for place, parent in enumerate(self._parents):
            if parent != _ROOT:
                seen[place] |= seen[parent]
        return seen
