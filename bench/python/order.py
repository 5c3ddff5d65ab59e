"""The call that every contender decides, and the shape of a contender."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

ACTION = "order.create"
CATEGORY = "industrial-sensors"
CHAINS = 64


@dataclass(frozen=True)
class Row:
    """`prepare` makes one input, untimed. `run` is timed, and raises unless the call is allowed."""

    name: str
    prepare: Callable[[], Any]
    run: Callable[[Any], object]


def random_sku() -> str:
    return f"TS-{random.randrange(100, 100_000)}"


def random_order(sku: str) -> dict[str, Any]:
    fixed = {"category": CATEGORY, "sku": sku, "supplier": "B", "plant": "7"}
    return fixed | {"quantity": random.randint(1, 5), "price": random.randint(100, 84_000) / 100}


def create_order(
    category: str, sku: str, supplier: str, plant: str, quantity: int, price: float
) -> None:
    """The tool, which does nothing."""
