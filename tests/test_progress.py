"""A long call shows its progress to a person, and writes nothing to a log."""

import io
import sys
import threading

import pytest

from pointproc._util import progress


class Screen(io.StringIO):
    """A terminal that tells when it has shown some text."""

    def __init__(self, awaited=""):
        super().__init__()
        self.awaited, self.has_shown = awaited, threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if self.awaited in text:
            self.has_shown.set()
        return super().write(text)


class Notebook(Screen):
    __module__ = "ipykernel.iostream"

    def isatty(self):
        return False


@pytest.mark.parametrize("kind", [Screen, Notebook])
def test_the_outermost_loop_fills_the_outermost_bar(kind, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(sys, "stderr", screen := kind("checking:  75%"))
    with progress.progress("checking"):
        for step in progress.counted(range(4), 4, "outer"):
            for _ in progress.counted(range(9), 9, "inner"):
                assert step < 3 or screen.has_shown.wait(30)
    assert "inner" not in screen.getvalue()


def test_a_short_call_shows_nothing_and_an_error_ends_the_bar(monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 1e3)
    monkeypatch.setattr(sys, "stderr", screen := Screen())
    with pytest.raises(ZeroDivisionError):
        [1 / step for step in progress.counted(range(4), 4, "dividing")]
    assert not screen.getvalue()
    assert not any(isinstance(x, progress._Bar) for x in threading.enumerate())


@pytest.mark.parametrize("stream", [io.StringIO(), None])
def test_a_log_gets_no_bar(stream, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    with progress.progress("working"):
        assert not any(isinstance(x, progress._Bar) for x in threading.enumerate())
