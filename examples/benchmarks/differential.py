"""Ask many fresh questions of composed laws, and count the answers: ``differential [count]``."""

import sys
import time
import warnings
from collections import Counter

from hypothesis import HealthCheck, Phase, given, settings

from tests.differential.questions import questions


def main(count):
    verdicts, seen = Counter(), set()

    @settings(
        max_examples=200,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(questions)
    def ask(question):
        if question.text in seen or len(seen) >= count:
            return
        seen.add(question.text)
        start = time.perf_counter()
        try:
            verdict = question.verdict()
        except Exception as error:
            verdict = f"crashed: {error!r}"
        verdicts[verdict.partition(":")[0]] += 1
        if (seconds := time.perf_counter() - start) > 3 or verdict != "right":
            print(f"{verdict} in {seconds:.1f} s: {question.text}", flush=True)

    warnings.simplefilter("error")
    while len(seen) < count:
        ask()
        print(dict(verdicts), flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20_000)
