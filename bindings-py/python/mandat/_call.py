"""The steps of one guarded call. Only `begin`, `commit`, `fail` and `release` use the ledger."""

from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from copy import deepcopy
from inspect import isasyncgen, isgenerator
from typing import Any

from ._bridge import ask
from ._context import Scope
from ._decision import decision
from ._entered import Block
from ._errors import InnerDenied, MandatError, Unsettled, denial, denial_in, note
from ._native import Handle, Json
from ._tool import Tool

_IMMUTABLE = frozenset({str, int, float, bool, type(None)})


class Call:
    def __init__(
        self,
        ledger: Handle,
        tool: Tool,
        block: Block,
        scope: Scope,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        self.tool = tool
        self._ledger, self._block, self._outer = ledger, block, scope
        self._fields = dict(scope.options)
        if mandate := block.mandate:
            self._fields["mandate"] = mandate._handle
        self._refusal: dict[str, object] | None = None
        self._cause: Exception | None = None
        self._reservation = ""
        self._has_returned = False

        self._bound = tool.bind(args, kwargs)
        parameters = tool.checked_parameters(self._bound)
        try:
            parameters = _copied(parameters)
        except Exception:
            self._refusal = {"path": "args", "message": "cannot be copied"}
        self._bound.arguments.update(parameters)
        self._args = tool.args(parameters)
        self._json = Json(self._args)
        if not self._json.is_valid:
            # `begin` gives the better denial, which names the value at fault.
            self._refusal = None
        elif name := tool.named_twice(self._bound):
            message = "names both a parameter and a member of **kwargs: rename one"
            self._refusal = {"path": f"args.{name}", "message": message}
        # A look-up may cost or reveal something, so it is not run for a call that cannot be made.
        self.needs_look_up = bool(
            tool.look_up and mandate and self._json.is_valid and not self._refusal
        )

    @contextmanager
    def looking_up(self) -> Iterator[None]:
        """A failure in this block becomes the call's denial."""
        try:
            with Scope({}, self._outer.reservation):
                yield
        except Exception as error:
            self._refusal, self._cause = {"look_up_failed": type(error).__name__}, error

    def look_up(self) -> Any:
        assert self.tool.look_up is not None
        # On a copy of its own, so that it cannot change what the tool gets.
        return self.tool.look_up(**self.tool.look_up_args(self._bound, _copied(self._args)))

    def found(self, facts: object) -> None:
        self._fields["facts"] = facts

    def begin(self) -> None:
        """Signs, authorizes and dispatches, or raises."""
        answer = self._refuse(self._refusal) if self._refusal else self._decide()
        if answer["reservation"] is None:
            error = denial(decision(answer))
            # Kept for a debugger, but out of tracebacks: its text may hold the arguments.
            error.__context__ = self._cause
            if self._block.cure:
                note(error, self._block.cure)
            raise error from None
        self._reservation = answer["reservation"]

    def under_its_mandate(self) -> Block:
        """For the part of a call that is awaited, maybe under another mandate."""
        return Block(self._block.mandate)

    def running(self) -> Scope:
        return Scope({}, self._reservation)

    def run(self) -> Any:
        return self.tool.function(*self._bound.args, **self._bound.kwargs)

    def cost(self, result: object) -> bytes | Json:
        """The body for `commit`. It raises if the tool has handed back work that is not done."""
        self._has_returned = True
        if isgenerator(result) or isasyncgen(result) or isinstance(result, Future):
            kind = type(result).__name__
            raise TypeError(f"a guarded tool returned a {kind}, so its outcome is unknown")
        if self.tool.final_amount is None:
            return b""
        try:
            return Json(self.tool.final_amount(result))
        except Exception as error:
            # The core holds a call whose cost is not an amount.
            self._cause = error
            return Json(None)

    def commit(self, result: object, cost: bytes | Json) -> None:
        try:
            self._finish("returned", cost)
        except MandatError as error:
            unsettled = Unsettled(result, self._reservation, error)
            if self._cause:
                note(unsettled, f"final_amount raised {type(self._cause).__name__}.")
            else:
                source = "with what final_amount gave" if self.tool.final_amount else "the call"
                note(unsettled, f"The ledger could not commit {source}: {error}")
            raise unsettled from (self._cause or error)

    def fail(self, error: BaseException) -> None:
        did_nothing = not self._has_returned and isinstance(error, self.tool.release_on)
        # If this fails too, the call stays dispatched, and the tool's exception matters more.
        with suppress(MandatError):
            self._finish("did_nothing" if did_nothing else "failed")

    def raise_if_denied_inside(self, error: BaseException) -> None:
        """A `Denied` from here would say that this tool did not run, and invite a retry."""
        if isinstance(error, Exception) and (denied := denial_in(error)):
            raise InnerDenied(denied.decision, self._reservation) from error

    def release(self) -> None:
        """For a call whose tool was never started."""
        if self._reservation:
            with suppress(MandatError):
                self._finish("did_nothing")

    def _decide(self) -> Any:
        tool = self.tool
        request = {"ledger": self._ledger, "action": tool.action, "mapping": tool.mapping}
        try:
            return ask({"op": "begin", **request, **self._fields}, self._json)
        except MandatError as error:
            issue = error.issues[0]
            if issue["reason"] == "LEDGER_UNAVAILABLE":
                # The ledger is closed, so it cannot record a denial either.
                raise
        # The facts or the attempt could not be read.
        return self._refuse(
            {"reason": issue["reason"], "path": issue["path"], "message": issue["message"]}
        )

    def _refuse(self, refusal: dict[str, object]) -> Any:
        return ask({"op": "refuse", "ledger": self._ledger, **refusal})

    def _finish(self, ending: str, cost: bytes | Json = b"") -> None:
        call = {"ledger": self._ledger, "reservation": self._reservation}
        ask({"op": "finish", **call, "mapping": self.tool.mapping, "tool": ending}, cost)


def _copied(values: dict[str, Any]) -> dict[str, Any]:
    return values if _IMMUTABLE.issuperset(map(type, values.values())) else deepcopy(values)
