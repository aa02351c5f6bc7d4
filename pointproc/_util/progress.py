"""Show that a long call is still at work: on a terminal or in a notebook, and never in a log.

A thread draws the bar, so it also runs while SymPy or a compiled library has the floor. Only the
outermost call has one, and that call's outermost counted loop fills it.
"""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

DELAY = 2.0  # seconds, before anything is shown
_REFRESH = 0.25
_COUNTED = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
_UNCOUNTED = "{desc}: {elapsed}"


class _Bar(threading.Thread):
    def __init__(self, label: str) -> None:
        super().__init__(daemon=True)
        self.label, self.finished, self._began = label, threading.Event(), time.time()
        self.done, self.total = 0, 0

    def run(self) -> None:
        if self.finished.wait(DELAY):
            return
        from tqdm import tqdm

        with tqdm(desc=self.label, bar_format=_UNCOUNTED, leave=False, delay=DELAY) as bar:
            bar.start_t = self._began
            while not self.finished.is_set():
                done, total = self.done, self.total
                bar.n, bar.total = min(done, total), total or None
                bar.bar_format = _COUNTED if total else _UNCOUNTED
                bar.refresh()
                self.finished.wait(_REFRESH)


class _Current(threading.local):
    bar: _Bar | None = None


_current = _Current()


def _is_watched() -> bool:
    """Return whether errors go to a terminal or a notebook. A program may have no such stream."""
    stream = sys.stderr
    is_notebook = type(stream).__module__.startswith(("ipykernel", "google.colab", "marimo"))
    return is_notebook or bool(getattr(stream, "isatty", bool)())


@contextmanager
def progress(label: str) -> Iterator[None]:
    """Show a label and the time, if a block or a decorated call takes long."""
    if _current.bar is not None or not _is_watched():
        yield
        return
    bar = _Bar(label)
    try:
        _current.bar = bar
        bar.start()
        yield
    finally:
        _current.bar = None
        bar.finished.set()
        if bar.is_alive():
            bar.join()


def counted(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """Yield the items of a loop that may take long, and show what share of them is done."""
    with progress(label):
        if (bar := _current.bar) is None or bar.total:
            yield from items
            return
        bar.done, bar.total = 0, total
        try:
            for item in items:
                yield item
                bar.done += 1
        finally:
            bar.total = 0
