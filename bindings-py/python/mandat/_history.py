"""What the ledger has recorded: reservations and events."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from ._decision import CallSummary, call_summary
from ._records import moment, record


@dataclass(frozen=True)
class Reservation:
    """The capacity taken for one allowed call."""

    id: str
    state: Literal["reserved", "dispatched", "held", "committed", "released"]
    released_by: Literal["cancel", "expiry", "refusal", "settlement"] | None
    committed: Decimal | None
    call: CallSummary
    decision: str
    reserved_at: datetime
    expires_at: datetime
    approvers: list[str]
    repeatable: bool


@dataclass(frozen=True)
class Event:
    """`event` is the kind, such as "decided", and `details` its other fields as plain JSON."""

    at: datetime
    event: str
    details: dict[str, Any]


def reservation(fields: dict[str, Any]) -> Reservation:
    times = {"reserved_at": moment, "expires_at": moment}
    return record(Reservation, fields, committed=Decimal, call=call_summary, **times)


def event(fields: dict[str, Any]) -> Event:
    return Event(moment(fields.pop("at")), fields.pop("event"), fields)
