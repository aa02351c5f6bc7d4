"""Checks and Hypothesis strategies, for testing your own laws, filtrations and compensators."""

from pointproc.testing.compensators import check_compensator, check_filtration
from pointproc.testing.law_checks import check_law
from pointproc.testing.memory_strategies import (
    cluster_processes,
    intensity_processes,
    sequence_processes,
)
from pointproc.testing.strategies import (
    boxes,
    copulas,
    filtrations,
    increments,
    laws,
    orthants,
    processes,
)

__all__ = [
    "boxes",
    "check_compensator",
    "check_filtration",
    "check_law",
    "cluster_processes",
    "copulas",
    "filtrations",
    "increments",
    "intensity_processes",
    "laws",
    "orthants",
    "processes",
    "sequence_processes",
]
