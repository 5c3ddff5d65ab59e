"""Mandat decides whether an AI agent may make one exact tool call, and makes sure that a tree of
agents never holds or spends more than its root was given."""

from ._authority import Authority, Link, inspect
from ._balance import Balance, Meter, Revocation, Standing, Tree, Trees
from ._context import attempt, current_reservation
from ._decision import CallSummary, Decision, Explanation, Issue, PublicView
from ._draft import lint
from ._errors import ApprovalRequired, Denied, InnerDenied, MandatError, Unsettled
from ._history import Event, Reservation
from ._key import Key, approve
from ._ledger import Ledger
from ._mandate import Mandate
from ._mapping import Mapping

__all__ = [
    "ApprovalRequired",
    "Authority",
    "Balance",
    "CallSummary",
    "Decision",
    "Denied",
    "Event",
    "Explanation",
    "InnerDenied",
    "Issue",
    "Key",
    "Ledger",
    "Link",
    "MandatError",
    "Mandate",
    "Mapping",
    "Meter",
    "PublicView",
    "Reservation",
    "Revocation",
    "Standing",
    "Tree",
    "Trees",
    "Unsettled",
    "approve",
    "attempt",
    "current_reservation",
    "inspect",
    "lint",
]
