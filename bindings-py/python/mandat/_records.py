"""Frozen results, from the bridge's JSON."""

from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, Literal, TypeVar

R = TypeVar("R")

_EPOCH = datetime.fromtimestamp(0, timezone.utc)


def record(kind: type[R], fields: dict[str, Any], **readers: Callable[[Any], object]) -> R:
    """A frozen dataclass that takes over `fields`, after `readers` have converted some.

    It skips `__init__`, which is slow, and would refuse a field that the core has gained.
    """
    for name, read in readers.items():
        if fields[name] is not None:
            fields[name] = read(fields[name])
    result = object.__new__(kind)
    object.__setattr__(result, "__dict__", fields)
    return result


def moment(seconds: int) -> datetime:
    try:
        return _EPOCH + timedelta(seconds=seconds)
    except OverflowError:
        # A link signed by another program may end after the year 9999.
        return datetime.max.replace(tzinfo=timezone.utc)


def limit(text: str) -> Decimal | Literal["any"]:
    return "any" if text == "any" else Decimal(text)
