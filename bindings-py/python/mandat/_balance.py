"""What a mandate has left, and whether it still stands."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Generic, Literal, TypeVar

from ._records import each, limit, moment, record

N = TypeVar("N", Decimal, int)


@dataclass(frozen=True)
class Meter(Generic[N]):
    """A budget or a count of uses. `spent` and `reserved` cover the mandate's whole subtree."""

    limit: N | Literal["any"]
    spent: N
    reserved: N
    set_aside: N
    available: N | Literal["any"]
    allocated: bool


@dataclass(frozen=True)
class QuotaBalance:
    """A quota that the mandate states, and what is left of it. A rate has a period, `per`."""

    meter: str
    limit: Decimal
    actions: list[str] | Literal["any"]
    available: Decimal
    per: str | None = None


@dataclass(frozen=True)
class Revocation:
    """`origin` is the mandate or key whose revocation reached `target`."""

    target: str
    revoked_at: datetime
    origin: str


@dataclass(frozen=True)
class Standing:
    """Whether a mandate or key is revoked or suspended."""

    revocation: Revocation | None
    suspended_at: datetime | None


@dataclass(frozen=True)
class Balance:
    """A mandate as the ledger knows it."""

    mandate: str
    subject: str
    proof_key: str
    sponsor: str
    status: Literal["active", "not_yet_active", "suspended", "expired", "revoked"]
    revocation: Revocation | None
    expires_at: datetime
    currency: str | None
    budget: Meter[Decimal]
    uses: Meter[int]
    quotas: list[QuotaBalance]


@dataclass(frozen=True)
class Tree(Balance):
    """A balance with those of the mandate's known children."""

    children: list["Tree"]


@dataclass(frozen=True)
class Trees:
    """Printed, this is what `mandat tree` shows."""

    mandates: list[Tree]
    text: str

    def __str__(self) -> str:
        return self.text


def balance(fields: dict[str, Any]) -> Balance:
    return record(Balance, fields, **_BALANCE)


def trees(fields: dict[str, Any]) -> Trees:
    return record(Trees, fields, mandates=_branches)


def revocation(fields: dict[str, Any]) -> Revocation:
    return record(Revocation, fields, revoked_at=moment)


def standing(fields: dict[str, Any]) -> Standing:
    return record(Standing, fields, revocation=revocation, suspended_at=moment)


def _branches(branches: list[dict[str, Any]]) -> list[Tree]:
    return [record(Tree, fields, children=_branches, **_BALANCE) for fields in branches]


def _budget(fields: dict[str, Any]) -> Meter[Decimal]:
    sums = dict.fromkeys(["limit", "spent", "reserved", "set_aside", "available"], limit)
    return record(Meter, fields, **sums)


def _uses(fields: dict[str, Any]) -> Meter[int]:
    return record(Meter, fields)


_BALANCE: dict[str, Any] = {
    "revocation": revocation,
    "expires_at": moment,
    "budget": _budget,
    "uses": _uses,
    "quotas": each(QuotaBalance, limit=Decimal, available=Decimal),
}
