"""Times Mandat beside its peers in interleaved rounds, and prints a Markdown table."""

import platform
import random
import statistics
import time
from importlib.metadata import version

import biscuit_rows
import mandat_rows
import tenuo_rows
from order import Row

ROUNDS = 61
CALLS_A_ROUND = 50
LEAST_SPEED_OVER_TENUO = 6

PEERS = {
    mandat_rows.DECISION: {
        "Tenuo decoding": tenuo_rows.WIRE,
        "Tenuo decoded": tenuo_rows.DECODED,
        "Biscuit": biscuit_rows.WIRE,
    },
    mandat_rows.FROM_TEXT: {"Tenuo decoding": tenuo_rows.WIRE},
    mandat_rows.GUARD: {"Tenuo's guard": tenuo_rows.GUARD},
}


def mean_seconds(row: Row) -> float:
    inputs = [row.prepare() for _ in range(CALLS_A_ROUND)]
    start = time.perf_counter()
    for each in inputs:
        row.run(each)
    return (time.perf_counter() - start) / CALLS_A_ROUND


def medians(rows: list[Row]) -> dict[str, float]:
    means: dict[str, list[float]] = {row.name: [] for row in rows}
    for _ in range(ROUNDS):
        for row in random.sample(rows, len(rows)):
            means[row.name].append(mean_seconds(row))
    return {name: statistics.median(each) for name, each in means.items()}


def main() -> None:
    seconds = medians(mandat_rows.rows() + tenuo_rows.rows() + biscuit_rows.rows())
    peers = ", ".join(f"{name} {version(name)}" for name in ("tenuo", "biscuit-python"))
    print(f"Python {platform.python_version()}, {peers}.")
    print(f"Each time is the median of the means of {ROUNDS} interleaved rounds.\n")
    print("| work | time | compared |\n|---|--:|---|")
    for name, own in seconds.items():
        compared = "; ".join(
            f"{seconds[peer] / own:.2f}x as fast as {label}"
            for label, peer in PEERS.get(name, {}).items()
        )
        print(f"| {name} | {own * 1e6:.1f} µs | {compared} |")
    speed = seconds[tenuo_rows.WIRE] / seconds[mandat_rows.DECISION]
    verdict = "met" if speed >= LEAST_SPEED_OVER_TENUO else "MISSED"
    target = f"at least {LEAST_SPEED_OVER_TENUO}x as fast as Tenuo decodes and checks a chain"
    print(f"\nTarget, a decision {target}: {verdict}, at {speed:.2f}x.")


if __name__ == "__main__":
    main()
