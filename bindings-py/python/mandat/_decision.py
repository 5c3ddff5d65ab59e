"""A decision, in the operator's view and the public one."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, TypedDict

from ._records import moment, record

Effect = Literal["allow", "deny", "approval_required"]


class _IssueDetails(TypedDict, total=False):
    mandate: str
    parent: Any
    child: Any
    allowed: Any
    requested: Any


class Issue(_IssueDetails):
    """One thing that is wrong, as plain JSON. It may show allowed sets and balances."""

    reason: str
    code: str
    path: str
    message: str


@dataclass(frozen=True)
class PublicView:
    """All of a decision that an agent or a remote caller should get."""

    id: str
    effect: Effect
    code: str
    message: str

    def __str__(self) -> str:
        return f"{self.message} (decision {self.id})"


@dataclass(frozen=True)
class Decision:
    """The operator's view, with its fields as on the wire. It is true only if it allows."""

    id: str
    effect: Effect
    reason_codes: list[str]
    issues: list[Issue]
    evaluated_chain: list[str]
    input_digest: str | None
    policy_digest: str | None
    obligations: list[str]
    expires_at: int
    reservation: str | None
    public: PublicView

    @property
    def allowed(self) -> bool:
        return self.effect == "allow"

    def __bool__(self) -> bool:
        return self.allowed


@dataclass(frozen=True)
class CallSummary:
    """What the ledger keeps of a call. `args` is the digest of its arguments."""

    mandate: str
    subject: str
    sponsor: str
    audience: str
    action: str
    purpose: str | None
    args: str
    facts: dict[str, Any]
    input_digest: str


@dataclass(frozen=True)
class Explanation(Decision):
    """A recorded decision, with its time, and its call if that could be read."""

    at: datetime
    call: CallSummary | None


def decision(fields: dict[str, Any]) -> Decision:
    return record(Decision, fields, public=_public_view)


def explanation(fields: dict[str, Any]) -> Explanation:
    return record(Explanation, fields, public=_public_view, at=moment, call=call_summary)


def call_summary(fields: dict[str, Any]) -> CallSummary:
    return record(CallSummary, fields, facts=_facts)


def _facts(facts: dict[str, Any]) -> dict[str, Any]:
    amounts = [name for name in ("amount", "unit_price") if facts.get(name) is not None]
    return facts | {name: Decimal(facts[name]) for name in amounts}


def _public_view(fields: dict[str, Any]) -> PublicView:
    return record(PublicView, fields)
