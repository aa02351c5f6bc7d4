"""Run the snippets of docs/gallery.md, and draw each limit in docs/gallery.png."""

import doctest
from pathlib import Path

import matplotlib.pyplot as plt

PAGE = Path(__file__).parents[1] / "docs" / "gallery.md"


def main():
    names = {}
    figure, panels = plt.subplots(4, 3, figsize=(12, 12), layout="constrained")
    for ax, section in zip([None, *panels.flat], PAGE.read_text().split("\n## "), strict=True):
        for example in doctest.DocTestParser().get_examples(section):
            exec(example.source, names)
        if ax is not None:
            names["limit"].plot(ax, n=(20, 10**3, 10**8)).set_title(section.splitlines()[0])
    figure.savefig(PAGE.with_suffix(".png"), dpi=90)


if __name__ == "__main__":
    main()
