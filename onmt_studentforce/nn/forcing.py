"""Student forcing (Nicolai and Silfverberg 2020): who is fed its own predictions."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Forcing:
    """`probability` is the paper's P. It is drawn once for each example, or for each symbol."""

    probability: float = 0.0
    per_symbol: bool = False

    def draw(self, rows: int, steps: int) -> Tensor:
        """(R, T) booleans on the CPU: true where the input is the model's last prediction."""
        draws = torch.rand(rows, steps if self.per_symbol else 1)
        return (draws < self.probability).expand(rows, steps)


def count_students(students: Tensor) -> float:
    """The number of student rows in a draw; a row that is partly student counts in part."""
    return float(students.sum()) / students.size(1)


def roll_in_probability(epoch: float, k: float = 12.0) -> float:
    """How often imitation learning follows the model: the complement of k / (k + exp(epoch/k))."""
    return 1 / (1 + k * math.exp(-epoch / k))
