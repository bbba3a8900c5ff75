"""Prints the worst queries of a search, and the figures that judge the planner."""

from dataclasses import dataclass
from statistics import geometric_mean

from formats import duration, print_table, times

from regrets.trial import Outcome

WORST_SHOWN = 15
MOST_SLOWDOWN = 1.5
NEAR_STOCK, NEAR_STOCK_SHARE = 1.15, 0.99
NEAR_BEST, NEAR_BEST_SHARE = 2, 0.95


@dataclass(frozen=True)
class Finding:
    number: int
    shape: str
    schema: str
    outcome: Outcome


def print_worst(title: str, findings: list[Finding]) -> None:
    if findings:
        print(f"\n{title}: {len(findings)}.")
    header = ["Query", "Stock", "Planned", "Slowdown", "Nodes", "Best forced", "Regret"]
    rows = []
    for finding in findings[:WORST_SHOWN]:
        outcome = finding.outcome
        best = outcome.best_mode
        rows.append(
            [
                str(finding.number),
                duration(outcome.seconds["stock"]),
                duration(outcome.seconds["planned"]),
                times(outcome.slowdown),
                ", ".join(outcome.nodes),
                "" if best == "planned" else f"{best}, {duration(outcome.seconds[best])}",
                times(outcome.regret),
                finding.shape,
                finding.schema,
            ]
        )
    print_table([*header, "Shape", "Schema"], rows)


def print_summary(findings: list[Finding]) -> None:
    slower = [f for f in findings if f.outcome.slowdown > NEAR_STOCK]
    beaten = [f for f in findings if f.outcome.regret > NEAR_BEST]
    slower.sort(key=lambda finding: -finding.outcome.slowdown)
    beaten.sort(key=lambda finding: -finding.outcome.regret)
    print_worst(f"Over {NEAR_STOCK}x stock's time", slower)
    print_worst(f"Over {NEAR_BEST}x the time of a forced plan", beaten)

    def marked(figure: str, is_met: bool) -> str:
        return figure + ("" if is_met else " (missed)")

    def share_row(label: str, outside: list[Finding], target: float) -> list[str]:
        share = (len(findings) - len(outside)) / len(findings)
        return [label, f"At least {target:.0%}", marked(f"{share:.1%}", share >= target)]

    slowdowns = [finding.outcome.slowdown for finding in findings]
    worst = marked(times(max(slowdowns)), max(slowdowns) <= MOST_SLOWDOWN)
    rows = [
        ["The worst time, as a multiple of stock's", f"At most {MOST_SLOWDOWN}x", worst],
        share_row(f"Within {NEAR_STOCK}x of stock", slower, NEAR_STOCK_SHARE),
        share_row(f"Within {NEAR_BEST}x of the best forced plan", beaten, NEAR_BEST_SHARE),
        ["Faster than stock, as a geometric mean", "", times(1 / geometric_mean(slowdowns))],
    ]
    print_table([f"Of {len(findings):,} queries over 1 ms in stock", "Target", "Result"], rows)
