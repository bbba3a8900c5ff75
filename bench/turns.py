"""The rules of a race: how its sides take turns, and when their answers agree."""

import math
import time
from collections.abc import Callable, Mapping

from connection import Timing

Side = Callable[[], Timing]  # takes one turn


def fastest(*timings: Timing) -> Timing:
    return min(timings, key=lambda timing: timing.seconds)


def repeat(run: Side, seconds: float) -> Timing:
    """One turn: the fastest of as many runs as it takes to fill the time."""
    end = time.perf_counter() + seconds
    timings = [run()]
    while time.perf_counter() < end:
        timings.append(run())
    return fastest(*timings)


def once_if_slow(side: Side, seconds: float) -> Side:
    """The same side, which sits out its later turns if one takes over these seconds."""
    last: list[Timing] = []

    def turn() -> Timing:
        if not last or last[0].seconds <= seconds:
            last[:] = [side()]
        return last[0]

    return turn


def take_turns(sides: Mapping[str, Side], turns: int) -> dict[str, Timing]:
    """The best turn of each side.  They alternate, and so share any disturbance of the machine."""
    rounds = [{name: side() for name, side in sides.items()} for _ in range(turns)]
    return {name: fastest(*(timings[name] for timings in rounds)) for name in sides}


def same_value(a: str, b: str) -> bool:
    """A sum of floats depends a little on the order of its terms."""
    try:
        return a == b or ("." in a + b and math.isclose(float(a), float(b), rel_tol=1e-12))
    except ValueError:
        return False


def same_answer(a: list[str], b: list[str]) -> bool:
    if a == b:
        return True
    ours, theirs = ("|".join(rows).split("|") for rows in (a, b))
    return len(ours) == len(theirs) and all(map(same_value, ours, theirs))
