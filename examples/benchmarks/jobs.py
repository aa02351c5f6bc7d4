"""The register of timed jobs."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Job:
    """``setup(size)`` returns our way, and then the peer's way if there is one.

    A slow peer does a share of the work, and that share is returned last.
    """

    name: str
    peer: str | None
    sizes: tuple[int, ...]
    setup: Callable


JOBS: list[Job] = []


def job(name, peer=None, sizes=(1,)):
    """Register a job at a small and a large size, or at one."""
    return lambda setup: JOBS.append(Job(name, peer, sizes, setup))
