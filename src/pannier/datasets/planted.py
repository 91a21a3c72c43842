"""Patterns to plant in generated baskets, one for each question that pannier answers."""

from dataclasses import dataclass

import numpy as np

from pannier.model.arrays import Array
from pannier.model.errors import InputError
from pannier.model.thresholds import number, whole

# A planted item also turns up by itself, this often for each time that its pattern does.
_STRAYS = 0.2


@dataclass(frozen=True)
class Together:
    """Items that a share `support` of the baskets holds all of. Each also occurs alone now and then.

    >>> print(Together(("pasta", "pesto"), support=0.05))
    pasta with pesto
    """

    items: tuple[str, ...]
    support: float = 0.05

    def __post_init__(self) -> None:
        _check_items("items", self.items)
        number("support", self.support, 0, 1)

    def __str__(self) -> str:
        return " with ".join(self.items)

    def _draw(self, random: np.random.Generator, baskets: int) -> list[Array]:
        chosen = random.random(baskets) < self.support
        return [chosen | (random.random(baskets) < _STRAYS * self.support) for _ in self.items]


@dataclass(frozen=True)
class EitherOr:
    """An item, in a share `support` of the baskets, that brings one of its alternatives with `confidence`.

    >>> print(EitherOr("chips", ("salsa", "guacamole")))
    chips => salsa or guacamole
    """

    antecedent: str
    alternatives: tuple[str, ...]
    support: float = 0.05
    confidence: float = 0.9

    def __post_init__(self) -> None:
        _check_items("alternatives", self.alternatives)
        _check_items("antecedent and alternatives", self.items)
        number("support", self.support, 0, 1)
        number("confidence", self.confidence, 0, 1)

    @property
    def items(self) -> tuple[str, ...]:
        """The antecedent and then the alternatives.

        >>> EitherOr("chips", ("salsa", "guacamole")).items
        ('chips', 'salsa', 'guacamole')
        """
        return (self.antecedent, *self.alternatives)

    def __str__(self) -> str:
        return f"{self.antecedent} => {' or '.join(self.alternatives)}"

    def _draw(self, random: np.random.Generator, baskets: int) -> list[Array]:
        chosen = random.random(baskets) < self.support
        follows = chosen & (random.random(baskets) < self.confidence)
        count = len(self.alternatives)
        choice = random.integers(count, size=baskets)
        strays = ~chosen & (random.random(baskets) < _STRAYS * self.support)
        return [chosen, *((follows | strays) & (choice == at) for at in range(count))]


@dataclass(frozen=True)
class Exclusive:
    """Items that are each in a share `support` of the baskets, and never in the same one.

    >>> print(Exclusive(("cola", "diet cola")))
    cola apart from diet cola
    """

    items: tuple[str, ...]
    support: float = 0.15

    def __post_init__(self) -> None:
        _check_items("items", self.items)
        number("support", self.support, 0, 1 / len(self.items))

    def __str__(self) -> str:
        return " apart from ".join(self.items)

    def _draw(self, random: np.random.Generator, baskets: int) -> list[Array]:
        lot = random.random(baskets)
        return [(at * self.support <= lot) & (lot < (at + 1) * self.support) for at in range(len(self.items))]


Planted = Together | EitherOr | Exclusive


def planted_patterns(*, together: int = 0, either_or: int = 0, exclusive: int = 0) -> list[Planted]:
    """So many patterns of each kind for `generate_baskets`, on items whose names tell their part.

    >>> for pattern in planted_patterns(together=1, either_or=1, exclusive=1):
    ...     print(pattern)
    together-1a with together-1b with together-1c
    if-1 => either-1a or either-1b
    apart-1a apart from apart-1b
    """

    def numbers(name: str, count: int) -> range:
        return range(1, whole(name, count, 0) + 1)

    def names(stem: str, letters: str) -> tuple[str, ...]:
        return tuple(stem + letter for letter in letters)

    return [
        *(Together(names(f"together-{n}", "abc")) for n in numbers("together", together)),
        *(EitherOr(f"if-{n}", names(f"either-{n}", "ab")) for n in numbers("either_or", either_or)),
        *(Exclusive(names(f"apart-{n}", "ab")) for n in numbers("exclusive", exclusive)),
    ]


def _check_items(argument: str, items: object) -> None:
    is_text = isinstance(items, tuple | list) and all(isinstance(item, str) for item in items)
    if not is_text or not 2 <= len(items) == len(set(items)):  # type: ignore[arg-type, call-overload]
        raise InputError(f"{argument} must be two or more different names, not {items!r}")
