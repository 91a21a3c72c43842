"""Quick measures of how far a count lies from chance, for numbers in a kernel or for arrays in Python."""

from typing import Any

import numpy as np

from pannier.kernels.runtime.jit import inline


@inline
def deviance(count: Any, chance: Any) -> Any:
    """Of a Poisson count: roughly its surprise."""
    return np.maximum(count * np.log((count + 1e-300) / (chance + 1e-9)) - count + chance, 0.0)


@inline
def effect(count: Any, chance: Any) -> Any:
    """The size of the log of the lift, drawn towards 0 where counts are small."""
    return np.abs(np.log((count + 1) / (chance + 1)))


@inline
def strength(count: Any, chance: Any) -> Any:
    """The effect times a z-score, so that neither a coincidence nor a slight drift in a crowd comes first."""
    return effect(count, chance) * np.sqrt(deviance(count, chance))
