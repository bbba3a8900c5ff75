"""Runs a query under several plans, and says what is wrong."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from session import ConnectionLost, Run
from settings import has, without_topn

SHOW_PLANS = "auto_explain.log_min_duration=0"


@dataclass
class Fault:
    # A few words, the same for all faults of one kind.
    kind: str
    details: str
    # The run that is taken to be right, and the one that differs.
    right: Run
    wrong: Run
    ordered: bool = False


def generalized(message):
    return re.sub(r"\d+", "N", message.splitlines()[0])[:70]


def forget_tie_choices(rows, classes):
    """Replace each row's id, and the columns that go with it, by its class of tied rows."""
    by_id = {row[0]: row for row in classes}
    ids = Counter(row[0] for row in rows)
    result = []
    for row in rows:
        if row[0] is None:
            result.append(row)
            continue
        _, tie_class, *columns = by_id.get(row[0], (None, None))
        genuine = tie_class and ids[row[0]] == 1 and list(row[1 : 1 + len(columns)]) == columns
        result.append(
            (f"tie class {tie_class}", *row[1 + len(columns) :])
            if genuine
            else ("false or repeated", *row)
        )
    return result


def difference(expected, actual, ordered):
    """The kind of difference between two lists of rows, and its details; or None."""
    if expected == actual:
        return None
    expected_counts, actual_counts = Counter(expected), Counter(actual)
    if dict.__eq__(expected_counts, actual_counts):
        if not ordered:
            return None
        place, (want, got) = next(x for x in enumerate(zip(expected, actual)) if x[1][0] != x[1][1])
        return "wrong order", f"row {place + 1} is {str(got)[:200]}\ninstead of {str(want)[:200]}"
    missing, extra = expected_counts - actual_counts, actual_counts - expected_counts
    lines = [f"{missing.total()} of {len(expected)} rows missing, {extra.total()} extra"]
    for label, rows in ("missing", missing), ("extra", extra):
        lines += [f"{label}: {str(row)[:200]}" for row in list(rows)[:3]]
    return "wrong rows", "\n".join(lines)


def mishap(run):
    """The kind and details of an error or a warning; or None."""
    if run.error:
        return f"error: {generalized(run.error)}", run.error
    warning = (
        re.search(r"^WARNING: +(.*)", run.notices, re.MULTILINE)
        if "WARNING" in run.notices
        else None
    )
    return (f"warning: {generalized(warning[1])}", warning[1]) if warning else None


class Judge:
    """With stock_only, topn stays off, and any difference in rows is a fault of the test itself."""

    def __init__(self, session, schema, counts, stock_only):
        self.session, self.counts, self.stock_only = session, counts, stock_only
        self.shared = schema.settings
        self.latest = None

    def run(self, settings, statements):
        self.latest = Run([*settings, *self.shared], statements)
        return self.session.perform(self.latest)

    def run_with_topn(self, settings, statements):
        settings = [*settings, SHOW_PLANS]
        # The plan of a cursor is shown when it closes, and that of a loop only on request.
        if statements[-1].startswith("FETCH"):
            statements = [*statements, "CLOSE ALL"]
        if "looped(" in statements[-1] or "open_as_owner(" in "".join(statements):
            settings.append("auto_explain.log_nested_statements=on")
        return self.run(without_topn(settings) if self.stock_only else settings, statements)

    def count_nodes(self, run):
        for node in run.nodes:
            parallel = re.search(rf"Gather.*{node}\b", run.notices, re.DOTALL)
            mode = "parallel" if parallel else "serial"
            memory = "tiny" if has(run.settings, "work_mem") else "large"
            self.counts[f"{node}, {mode}, {memory} work_mem"] += 1

    def surviving(self, check, *arguments):
        """The check's fault, or a crash.

        A crash ends every connection.  So each process tries again in its turn, and only the one
        that crashes the server again reports it.  test/watch-log reports one that does not recur.
        """
        with suppress(ConnectionLost):
            return check(*arguments)
        with self.session.turn:
            self.session.connect()
            with suppress(ConnectionLost):
                return check(*arguments)
        return Fault("crash", "the server crashed", Run(self.shared, []), self.latest)

    def against_stock(self, query, settings):
        stock = self.run([], query.statements + [query.tie_classes] * bool(query.tie_classes))
        run = self.run_with_topn(settings, query.statements)
        if stock.error:
            self.counts[f"refused by stock: {generalized(stock.error)}"] += 1
            if query.keeps_errors and not run.error:
                return self.unless_in_stock(Fault("lost an error", stock.error, stock, run), query)
            return None
        self.counts["compared"] += 1
        self.count_nodes(run)
        found = self.compare(query, stock, run)
        fault = found and self.unless_in_stock(Fault(*found, stock, run, query.ordered), query)
        return fault and self.simplified(fault, query)

    def compare(self, query, stock, run):
        if found := mishap(run):
            return found
        expected, actual = stock.results, run.results
        if query.tie_classes:
            expected, actual = (
                [forget_tie_choices(results[0], stock.results[-1])]
                for results in (expected, actual)
            )
        differences = (difference(*pair, query.ordered) for pair in zip(expected, actual))
        return next(filter(None, differences), None)

    def unless_in_stock(self, fault, query):
        """Drop a fault that the settings bring about without topn."""
        if self.stock_only and not (fault.wrong.error or fault.right.error):
            return fault
        again = self.run(without_topn(fault.wrong.settings), query.statements)
        if fault.right.error:
            depends_on_plan = not again.error
        else:
            depends_on_plan = bool(self.compare(query, fault.right, again)) or (
                # Workers race, so a plan that is all stock's gives its order only by chance.
                fault.kind == "wrong order"
                and not fault.wrong.nodes
                and all("Gather  (" in run.notices for run in (fault.wrong, again))
            )
        if not depends_on_plan:
            return fault
        self.counts[f"depends on the plan in stock: {fault.kind}"] += 1
        return None

    def simplified(self, fault, query):
        """The same fault, without the settings that it does not need."""
        if "timeout" in fault.kind:
            return fault
        fixed = ("topn.", SHOW_PLANS, "auto_explain.log_nested", *self.shared)
        for setting in [s for s in fault.wrong.settings if not s.startswith(fixed)]:
            fewer = Run([s for s in fault.wrong.settings if s != setting], fault.wrong.statements)
            self.latest = fewer
            found = self.compare(query, fault.right, self.session.perform(fewer))
            if found and found[0] == fault.kind:
                fault = Fault(*found, fault.right, fewer, fault.ordered)
        return fault

    def against_each_other(self, query, all_settings):
        runs = [self.run_with_topn(*pair) for pair in zip(all_settings, query.spellings)]
        for run in runs:
            if found := mishap(run):
                stock = self.run(without_topn(run.settings), run.statements)
                if not stock.error:
                    return Fault(*found, stock, run)
                self.counts[f"refused by stock: {generalized(stock.error)}"] += 1
                return None
            self.count_nodes(run)
        self.counts["compared"] += 1
        # An input that keeps the stock plan keeps stock's choice, but then for every spelling.
        by_cost = [run for run in runs if "topn.enable=on" in run.settings]
        if query.maybe_small and not any("GroupSort" in run.nodes for run in by_cost):
            runs = [run for run in runs if "topn.enable=on" not in run.settings]
        right = next((run for run in runs if run.nodes), None)
        if right is None:
            # All that is left to ask is that the spellings mean the same.
            right = runs[0] if runs else None
            other = [run for run in runs if len(run.results[0]) != len(right.results[0])]
            return Fault("wrong rows", "the counts differ", right, other[0]) if other else None
        self.counts["compared with each other, ties included"] += 1
        for run in runs:
            if found := difference(right.results[0], run.results[0], ordered=False):
                return Fault("other winners", found[1], right, run)
        return None
