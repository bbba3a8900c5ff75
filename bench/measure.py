"""Races each workload against stock and its other rivals, and checks their answers."""

from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

from catalog import Catalog
from connection import Timing
from engines import ENGINES, Engine
from report import Result
from server import STOCK, TOPN, Server
from topn_tools import ClientError, nodes_in
from turns import Side, once_if_slow, repeat, same_answer, take_turns
from workloads import Suite, Target, Workload, explainable

TURNS = 3
TURN_SECONDS = 0.25  # at a suite's own size; smaller runs are only for the answers
SLOW_SECONDS = 1  # stock runs a slower query once, for all the workloads that share it
SLOW_ENGINE_SECONDS = 3  # an engine runs a slower query once
PRUNING_TARGET = Target(3)
LARGE = 1_000_000


class Bench:
    def __init__(self, server: Server, suite: Suite, engines: dict[str, Engine]) -> None:
        self.server = server
        self.catalog = Catalog(server)
        self.workloads = {workload.name: workload for workload in suite.workloads}
        self.engines = engines
        self.turn_seconds = TURN_SECONDS * min(1, server.rows / suite.rows)
        self.settled: dict[str, Timing] = {}  # stock's timings that are not taken again
        self.tie_proof_answers: dict[str, list[str]] = {}

    def reuse_stock(self, results: list[Result]) -> None:
        for result in results:
            if "stock" in result:
                self.settled[result["stock_workload"]] = Timing(**result["stock"])

    def query(self, workload: Workload, sql: str, settings: list[str]) -> list[str]:
        before = self.catalog.prepare(workload)
        with self.server.connect(settings) as connection, connection.transaction(before):
            return connection.run(f"{sql};")

    def explain(self, workload: Workload, options: str = "") -> str:
        if workload.sql.startswith("REFRESH"):  # which EXPLAIN does not plan
            return ""
        sql = f"EXPLAIN {options} {explainable(workload.sql)}"
        return "\n".join(self.query(workload, sql, TOPN))

    def side(
        self, stack: ExitStack, workload: Workload, settings: list[str], limit: float = 0
    ) -> Side:
        """It keeps a connection of its own for as long as the stack lasts."""
        before = self.catalog.prepare(workload)
        connection = stack.enter_context(self.server.connect(settings))
        run = partial(connection.time, workload.sql, limit, workload.check)

        def turn() -> Timing:
            with connection.transaction(before):
                return repeat(run, self.turn_seconds)

        def pgbench_turn() -> Timing:
            with connection.transaction(before):
                sample = repeat(run, self.turn_seconds / 20)
            count = max(10, int(self.turn_seconds / 4 / sample.seconds))
            script = f"--builtin={workload.builtin}" if workload.builtin else "--file=-"
            options = [script, "-M", workload.protocol, "-t", str(count)]
            # Where the scheduler puts pgbench can halve a time, so a turn starts it several times.
            seconds = min(self.server.pgbench(options, workload.sql, settings) for _ in range(3))
            return Timing(seconds, sample.answer)

        return pgbench_turn if workload.protocol else turn

    def race(self, workload: Workload) -> dict[str, Timing]:
        """The timings of "stock", of "topn", of each engine, and of what the targets name."""
        with ExitStack() as stack:
            sides = {}
            stock = self.settled.get(workload.stock)
            if not stock:
                turn = self.side(stack, self.workloads[workload.stock], STOCK)
                stock = turn()  # counts only if it is too slow to take turns
                if stock.seconds > SLOW_SECONDS:
                    self.settled[workload.stock] = stock
                else:
                    sides["stock"] = turn
            sides["topn"] = self.side(stack, workload, TOPN, limit=10 + 10 * stock.seconds)
            for target in workload.targets:
                if rival := self.workloads.get(target.against):
                    settings = STOCK if rival.is_baseline else TOPN
                    sides[rival.name] = self.side(stack, rival, settings)
            for engine in self.engines_of(workload):
                theirs = self.workloads[workload.engines_run]
                engine.load(self.server, theirs.tables)
                turn = partial(repeat, partial(engine.time, theirs), self.turn_seconds)
                sides[engine.name] = once_if_slow(turn, SLOW_ENGINE_SECONDS)
            return {"stock": stock, **take_turns(sides, TURNS)}

    def engines_of(self, workload: Workload) -> list[Engine]:
        return [self.engines[name] for name in workload.engines if name in self.engines]

    def tie_proof_answer(self, workload: Workload) -> list[str]:
        """That of the workload's stock form."""
        stock = self.workloads[workload.stock]
        if stock.name not in self.tie_proof_answers:
            self.tie_proof_answers[stock.name] = self.query(stock, stock.tie_proof_sql, STOCK)
        return self.tie_proof_answers[stock.name]

    def check_topn(self, workload: Workload, right: list[str], ours: list[str]) -> None:
        if workload.tie_proof and not same_answer(right, ours):
            right = self.tie_proof_answer(workload)
            ours = self.query(workload, workload.tie_proof_sql, TOPN)
        if not same_answer(right, ours):
            raise ClientError(f"wrong answer {ours[:3]}: stock gives {right[:3]}")

    def check_engine(
        self, engine: Engine, workload: Workload, right: list[str], timing: Timing
    ) -> Result:
        """An engine is timed at its defaults, and again with care if they give a wrong answer."""
        theirs = self.workloads[workload.engines_run]

        def is_right(answer: list[str], careful: bool) -> bool:
            if same_answer(right, answer) or not theirs.tie_proof:
                return same_answer(right, answer)
            second_opinion = engine.time(theirs, careful, tie_proof=True).answer
            return same_answer(self.tie_proof_answer(workload), second_opinion)

        careful = not is_right(timing.answer, careful=False)
        if careful:
            timing = take_turns({"": partial(engine.time, theirs, careful)}, TURNS)[""]
            if not is_right(timing.answer, careful):
                raise ClientError(
                    f"{engine.name}: wrong answer {timing.answer}: stock gives {right}"
                )
        return {"seconds": timing.seconds, "careful": careful}

    def targets(self, workload: Workload, stock: Timing) -> list[Target]:
        rows = self.server.rows
        if (
            workload.must_prune
            and rows >= LARGE
            and int(stock.answer[0].split("|")[0]) <= rows / 10
        ):
            return [PRUNING_TARGET]
        absent = set(ENGINES) - set(self.engines)
        return [target for target in workload.targets if target.against not in absent]

    def run(self, workload: Workload) -> Result:
        timings = self.race(workload)
        stock, topn = timings["stock"], timings["topn"]
        self.check_topn(workload, stock.answer, topn.answer)
        engines = {
            engine.name: self.check_engine(engine, workload, stock.answer, timings[engine.name])
            for engine in self.engines_of(workload)
        }

        def compare(target: Target) -> Result:
            seconds = (engines.get(target.against) or asdict(timings[target.against]))["seconds"]
            return {
                "against": target.against,
                "seconds": seconds,
                "ratio": seconds / topn.seconds,
                "target": target.ratio,
                "is_goal": target.is_goal,
            }

        return {
            "name": workload.name,
            "title": workload.title,
            "stock_workload": workload.stock,
            "stock": asdict(stock),
            "topn": asdict(topn),
            "ratio": stock.seconds / topn.seconds,
            "nodes": nodes_in(self.explain(workload)),
            "targets": [compare(target) for target in self.targets(workload, stock)],
            "engines": engines,
        }
