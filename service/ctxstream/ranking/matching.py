"""Decides which of many passages or entries meet a query's requirement."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ctxstream.text.query import AllOf, Group, Lacks, Requirement

Mask = NDArray[np.bool_]


def meeting(requirement: Requirement, having_any: Callable[[Group], Mask]) -> Mask:
    """`having_any` says which have a feature of a group, in a new array that may be overwritten."""
    if isinstance(requirement, tuple):
        return having_any(requirement)
    if isinstance(requirement, Lacks):
        return ~having_any(requirement.group)
    combine = np.logical_and if isinstance(requirement, AllOf) else np.logical_or
    first, *others = requirement.parts
    mask = meeting(first, having_any)
    for part in others:
        combine(mask, meeting(part, having_any), out=mask)
    return mask
