"""One organisation's state, for its gates and operators."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from decimal import Decimal
from typing import Any, Literal, TypeVar, cast

from . import _balance, _decision, _draft, _history, _mandate
from ._balance import Balance, Revocation, Standing, Trees
from ._bridge import ask, given, text_or_value
from ._decision import Decision, Explanation
from ._guard import guarded
from ._history import Event, Reservation
from ._key import Key, Ttl, approval_request, private
from ._mandate import Mandate
from ._native import Handle, Json
from ._tool import Exceptions, Function, Tool

F = TypeVar("F", bound=Function)
Amount = Decimal | int | float | str
WireCall = Mapping[str, object] | str | bytes


class Ledger:
    """Trusted roots, revocations, capacity and events. Threads may share one.

    Its methods wait for the disk without holding the GIL.
    """

    __slots__ = ("_audience", "_handle", "_id", "_is_closed", "_on_disk")
    _audience: str
    _handle: Handle
    _id: str
    _is_closed: bool
    _on_disk: bool

    def __init__(self) -> None:
        raise TypeError("use Ledger.create(), Ledger.open() or Ledger.memory()")

    @staticmethod
    def create(path: str | os.PathLike[str], roots: Iterable[Key | str]) -> "Ledger":
        """Makes a SQLite file that trusts `roots`, and never over an existing one."""
        request = {"op": "create", "path": os.fspath(path), "roots": listed(roots)}
        return described(ask(request), on_disk=True)

    @staticmethod
    def open(path: str | os.PathLike[str]) -> "Ledger":
        return described(ask({"op": "open", "path": os.fspath(path)}), on_disk=True)

    @staticmethod
    def memory(roots: Iterable[Key | str]) -> "Ledger":
        """A ledger that ends with its process, and refuses use after a fork."""
        return described(ask({"op": "create", "roots": listed(roots)}), on_disk=False)

    @property
    def id(self) -> str:
        return self._id

    @property
    def audience(self) -> str:
        return self._audience

    def with_audience(self, audience: str) -> "Ledger":
        """The same ledger, as the gate of that name."""
        return described(self._ask("with", audience=audience), on_disk=self._on_disk)

    def issue(
        self,
        signer: Key,
        draft: _draft.Source = _draft.EMPTY,
        /,
        *,
        key: Key | None = None,
        **terms: object,
    ) -> Mandate:
        """Signs a root mandate. `draft` is a dict, JSON text or a file, and `terms` override it.

        Its holder gets a new key, or `key`. With `proof_key=` alone it is for another process.
        """
        request = {"op": "issue", "ledger": self._handle, "key": private(signer)}
        return _mandate.signed(request, draft, key, terms, self)

    def hold(self, chain: str, key: Key) -> Mandate:
        """Takes up a chain that was signed for `key`."""
        return _mandate.described(self._ask("hold", text_or_value(chain), key=private(key)), self)

    def guard(
        self,
        action: str,
        *,
        facts: Function | None = None,
        exclude: Collection[str] = (),
        release_on: Exceptions = (),
        final_amount: Callable[[Any], Amount] | None = None,
        **mapping: object,
    ) -> Callable[[F], F]:
        """Decorates a tool, so that it runs only if the current mandate allows that very call.

        Args:
            action: What a mandate must allow.
            facts: Looks up the call's facts, given the tool's arguments by name.
            exclude: Parameters that are not part of the call, such as a context.
            release_on: Exceptions which mean that nothing happened. Any other holds the call.
            final_amount: Gives the amount to commit, from the tool's result.
            mapping: Templates such as `resource="sku:{sku}"`; also `read_only` and `repeatable`.
        """
        if not isinstance(action, str):
            raise TypeError('a guard needs its action, as in @ledger.guard("order.create")')

        def decorate(function: F) -> F:
            tool = Tool(function, action, mapping, facts, exclude, release_on, final_amount)
            return cast(F, guarded(tool, self._handle, self._on_disk))

        return decorate

    def authorize(self, call: WireCall) -> Decision:
        """Decides a call, given as a dict or JSON text. Whatever is wrong with it is a denial."""
        request = {"op": "authorize", "ledger": self._handle}
        return _decision.decision(ask(request, text_or_value(call)))

    def dispatch(self, reservation: str, call: WireCall) -> Reservation:
        """Comes directly before the side effect, and succeeds once."""
        answer = self._ask("dispatch", text_or_value(call), reservation=reservation)
        return _history.reservation(answer)

    def cancel(self, reservation: str) -> Reservation:
        """Releases a call that has not been dispatched."""
        return _history.reservation(self._ask("cancel", reservation=reservation))

    def settle(
        self,
        reservation: str,
        outcome: Literal["committed", "released", "held"],
        amount: Amount | None = None,
    ) -> Reservation:
        """Says how a dispatched call ended. A commit with no amount is for what was reserved."""
        fields = {"reservation": reservation, "outcome": outcome, **given(amount=amount)}
        return _history.reservation(self._ask("settle", **fields))

    def approve(self, key: Key, input_digest: str, ttl: Ttl | None = None) -> str:
        """`mandat.approve`, on this ledger's clock."""
        return str(ask(approval_request(key, input_digest, ttl) | {"ledger": self._handle}))

    def allocate(self, chain: Mandate | str) -> Balance:
        """Sets aside what a chain's leaf states, as `Mandate.delegate` does."""
        text = chain.chain if isinstance(chain, Mandate) else chain
        return _balance.balance(self._ask("allocate", text_or_value(text)))

    def revoke(self, target: Mandate | Key | str) -> Revocation:
        """Stops, for good, every chain that contains this mandate or key."""
        return _balance.revocation(self._ask("revoke", target=target))

    def suspend(self, target: Mandate | Key | str) -> Standing:
        """Stops every chain that contains this mandate or key, until `resume`."""
        return _balance.standing(self._ask("suspend", target=target, suspended=True))

    def resume(self, target: Mandate | Key | str) -> Standing:
        return _balance.standing(self._ask("suspend", target=target, suspended=False))

    def balance(self, mandate: Mandate | str) -> Balance:
        return _balance.balance(self._ask("balance", mandate=mandate))

    def tree(self, mandate: Mandate | str | None = None) -> Trees:
        """The balances under one mandate, or under every root."""
        return _balance.trees(self._ask("tree", **given(mandate=mandate)))

    def reservation(self, reservation: str) -> Reservation:
        return _history.reservation(self._ask("reservation", reservation=reservation))

    def unsettled(self) -> list[Reservation]:
        """The calls that are still to be settled."""
        return [_history.reservation(fields) for fields in self._ask("unsettled")]

    def explain(self, decision: Decision | str) -> Explanation:
        decision = decision.id if isinstance(decision, Decision) else decision
        return _decision.explanation(self._ask("explain", decision=decision))

    def events(self, last: int = 100) -> list[Event]:
        """The latest events, oldest first."""
        return [_history.event(fields) for fields in self._ask("events", last=last)]

    def roots(self) -> list[str]:
        return list(self._ask("roots"))

    def add_root(self, key: Key | str) -> None:
        self._ask("trust", key=key, trusted=True)

    def remove_root(self, key: Key | str) -> None:
        self._ask("trust", key=key, trusted=False)

    def register_agent(self, subject: str, keys: Iterable[Key | str]) -> None:
        """From now on, only these keys may hold a mandate with this subject."""
        self._ask("register_agent", subject=subject, keys=listed(keys))

    def close(self) -> None:
        """Ends the use of this object, its guards, and delegation from its mandates."""
        self._is_closed = True
        ask({"op": "free", "handle": self._handle})

    def __enter__(self) -> "Ledger":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<mandat.Ledger {self.id}>"

    def _ask(self, op: str, body: bytes | Json = b"", /, **fields: object) -> Any:
        return ask({"op": op, "ledger": self._handle, **fields}, body)


def described(fields: dict[str, Any], on_disk: bool) -> Ledger:
    ledger = object.__new__(Ledger)
    ledger._handle, ledger._on_disk = Handle(fields["handle"]), on_disk
    ledger._id, ledger._audience = fields["id"], fields["audience"]
    ledger._is_closed = False
    return ledger


def listed(keys: Iterable[Key | str]) -> object:
    # One key is passed on whole, to be refused as no list, and not taken apart into its letters.
    return keys if isinstance(keys, str | Key) else list(keys)
