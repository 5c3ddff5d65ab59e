"""What goes with one guarded call, beside the tool's own arguments."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from ._bridge import given
from ._deadline import Duration, seconds


class Scope:
    """An attempt's options and the running tool's reservation, for the length of one block."""

    __slots__ = ("_outer", "options", "reservation")

    def __init__(self, options: dict[str, object], reservation: str | None) -> None:
        self.options = options
        self.reservation = reservation

    def __enter__(self) -> None:
        self._outer = current_scope.get()
        current_scope.set(self)

    def __exit__(self, *exception: object) -> None:
        # An abandoned coroutine is closed in whatever context collects it, which must not change.
        if current_scope.get() is self:
            current_scope.set(self._outer)


_OUTERMOST = Scope({}, None)
current_scope = ContextVar("mandat.scope", default=_OUTERMOST)


@contextmanager
def attempt(
    *,
    purpose: str | None = None,
    idempotency_key: str | None = None,
    approvals: Sequence[str] | None = None,
    wait_for_approval: Duration | None = None,
) -> Iterator[None]:
    """Gives these to the guarded calls in one `with` block, but not to those that they make."""
    options = given(purpose=purpose, idempotency_key=idempotency_key, approvals=approvals)
    if wait_for_approval is not None:
        options["wait_for_approval"] = seconds("wait_for_approval", wait_for_approval)
    outer = current_scope.get()
    with Scope(outer.options | options, outer.reservation):
        yield


def current_reservation() -> str:
    """The running tool's reservation id, to give to its provider as an idempotency key."""
    reservation = current_scope.get().reservation
    if reservation is None:
        raise LookupError("no guarded tool is running")
    return reservation
