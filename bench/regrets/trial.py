"""Times one generated query in stock, as planned, and with each node forced."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from connection import Connection, Timing, TooSlow
from server import STOCK
from topn_tools import NODES, ClientError, forcing, nodes_in
from turns import repeat, same_answer, take_turns
from workloads import explainable

from regrets.queries import Query

MODES = {
    "stock": STOCK,
    "planned": [],
    **{node: forcing(node) for node in NODES},
    "any node": forcing(*NODES),
}
LEAST_SECONDS = 0.001  # in stock, for a query to count
MOST_SECONDS = 0.5  # in stock; a slower query is given up
TURN_SECONDS = 0.008
SUSPECT_TURNS = 11
# A query is timed again from these ratios up, which lie a little below those that are reported.
SUSPECT_SLOWDOWN = 1.12
SUSPECT_REGRET = 1.8


@dataclass
class Outcome:
    seconds: dict[str, float]  # of stock, the planned plan, and each forced plan that is another
    nodes: list[str]  # in the planned plan
    timed_again: bool = False

    @property
    def slowdown(self) -> float:
        return self.seconds["planned"] / self.seconds["stock"]

    @property
    def best_mode(self) -> str:
        """The fastest among the planned plan and the forced ones."""
        return min((mode for mode in self.seconds if mode != "stock"), key=self.seconds.__getitem__)

    @property
    def regret(self) -> float:
        return self.seconds["planned"] / self.seconds[self.best_mode]


def mode_scripts(connection: Connection) -> dict[str, str]:
    """What starts a transaction of each mode.  An older topn may lack some of the settings."""
    known = connection.run("SELECT name FROM pg_settings;")
    return {
        mode: "".join(f"SET LOCAL {s};" for s in settings if s.partition("=")[0] in known)
        for mode, settings in MODES.items()
    }


class Trial:
    """All modes share a connection: one plan can take half as long again in another process."""

    def __init__(self, connection: Connection, modes: dict[str, str], query: Query) -> None:
        self.connection = connection
        self.modes = modes
        self.query = query
        self.limits = {"stock": MOST_SECONDS}
        self.right_answer: list[str] = []

    @contextmanager
    def in_mode(self, mode: str) -> Iterator[Connection]:
        """An error says in which mode it came."""
        try:
            with self.connection.transaction(self.modes[mode] + self.query.before):
                yield self.connection
        except ClientError as error:
            raise type(error)(f"{mode}: {error}") from None

    def plan(self, mode: str, options: str = "COSTS OFF", limit: float = 0) -> str:
        with self.in_mode(mode) as connection:
            connection.run(f"SET LOCAL statement_timeout = {limit * 1000:.0f};")
            return "\n".join(connection.run(f"EXPLAIN ({options}) {explainable(self.query.sql)};"))

    def distinct_plans(self) -> dict[str, str]:
        """The planned plan, and each forced one that has a node and is not a repeat."""
        plans = {"planned": self.plan("planned")}
        for mode in list(MODES)[2:]:
            plan = self.plan(mode)
            if nodes_in(plan) and plan not in plans.values():
                plans[mode] = plan
        return plans

    def turn(self, mode: str) -> Timing:
        """A plan that reaches its limit counts as taking that long."""
        limit = self.limits[mode]
        try:
            with self.in_mode(mode) as connection:
                timing = repeat(partial(connection.time, self.query.sql, limit), TURN_SECONDS)
        except TooSlow:
            return Timing(limit, [])
        self.right_answer = self.right_answer or timing.answer
        if not same_answer(self.right_answer, timing.answer):
            right, ours = self.right_answer[:3], timing.answer[:3]
            raise ClientError(f"{mode}: wrong answer {ours}: stock gives {right}")
        return timing

    def time_again(self, outcome: Outcome, modes: list[str]) -> None:
        """The first times made it a suspect, and so are biased.  They are dropped."""
        timings = take_turns({mode: partial(self.turn, mode) for mode in modes}, SUSPECT_TURNS)
        outcome.seconds |= {mode: timing.seconds for mode, timing in timings.items()}
        outcome.timed_again = True

    def run(self) -> Outcome | None:
        """Nothing if stock is too slow to give the right answer."""
        stock = self.turn("stock")
        if not stock.answer:
            return None
        plans = self.distinct_plans()
        self.limits["stock"] = 4 * MOST_SECONDS
        self.limits["planned"] = 0.2 + 5 * stock.seconds
        seconds = {"stock": stock.seconds, "planned": self.turn("planned").seconds}
        for mode in list(plans)[1:]:
            # A forced plan matters only if it is the faster; the margin lets most give an answer.
            self.limits[mode] = 0.02 + 1.5 * seconds["planned"]
            seconds[mode] = self.turn(mode).seconds

        outcome = Outcome(seconds, nodes_in(plans["planned"]))
        if stock.seconds > LEAST_SECONDS:
            rivals = ["stock"] if outcome.slowdown > SUSPECT_SLOWDOWN else []
            rivals += [outcome.best_mode] if outcome.regret > SUSPECT_REGRET else []
            if rivals:
                self.time_again(outcome, ["planned", *rivals])
        return outcome
