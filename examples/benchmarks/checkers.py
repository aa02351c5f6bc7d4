"""Plant errors for the rate's guard and for ``check_compensator``: ``checkers guard|pairs``."""

import itertools
import sys
import time
from collections import Counter

from tests.rates import catalogue, planting
from tests.testing import pairs


def guard():
    counts = Counter()
    cases = itertools.chain(catalogue.tabulated(), catalogue.parametric(), catalogue.generated())
    for case in (x for x in cases if not isinstance(x.expected, type)):
        for masses in ("formula", "floats"):
            passes, missed = planting.verdicts(case, hidden=masses == "floats")
            counts[masses, "rates"] += 1
            counts[masses, "true rates refused"] += not passes
            counts[masses, "planted errors passed"] += len(missed)
            if missed or not passes:
                print(case.id, masses, passes, missed, flush=True)
    print(dict(counts))


def compensators(first=0, count=200):
    counts = Counter()
    for seed in range(first, first + count):
        start, pair = time.perf_counter(), pairs.pair(seed)
        true, planted = (pairs.is_accepted(pair.process, x, seed) for x in pair[2:])
        counts.update({"pairs": 1, "false alarms": not true, "errors caught": not planted})
        if (seconds := time.perf_counter() - start) > 10 or planted or not true:
            print(
                f"{seed}: true {true}, planted {planted}, {seconds:.0f} s: {pair.text}", flush=True
            )
    print(dict(counts))


if __name__ == "__main__":
    guard() if sys.argv[1] == "guard" else compensators(*map(int, sys.argv[2:]))
