"""The guard for a framework, whose tool call is a name, a dict of arguments and an id."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _async_call, _sync_call
from ._children import Children
from ._context import Scope, current_scope
from ._decision import Decision
from ._entered import Block
from ._errors import Failed
from ._ledger import Ledger
from ._mandate import Mandate
from ._named_tool import NamedCall, NamedTool, Run, ToolOptions
from ._remote import CallId, Envelope, idempotency_key, may_call

OnDecision = Callable[[str, Decision], object]
Caller = Mandate | Envelope | None


class Toolbox:
    """Guards tools by name. Every adapter is built on one, and so can yours be."""

    def __init__(
        self,
        ledger: Ledger,
        options: Mapping[str, ToolOptions] | None = None,
        *,
        on_decision: OnDecision | None = None,
        needs_gateway: bool = False,
    ) -> None:
        """
        Args:
            options: For a tool's name, the keywords of `Ledger.guard`, and maybe another `action`.
            on_decision: Gets the tool's name and each decision. If it raises, no tool runs.
            needs_gateway: Takes only calls that a gateway has authorized.
        """
        self.ledger, self.child = ledger, Children().child
        self._options = {name: dict(each) for name, each in (options or {}).items()}
        self._on_decision = on_decision
        self._fields = {"needs_gateway": True} if needs_gateway else {}
        # Bounded, since a server's callers choose the names.
        self._tool = functools.lru_cache(1024)(self._new_tool)
        for name in self._options:
            self._tool(name, True)

    def action(self, name: str) -> str:
        return str(self._options.get(name, {}).get("action", name))

    def expect(self, names: Iterable[str]) -> None:
        """Given all the tools' names, refuses options for any other, as a misspelling."""
        if unknown := self._options.keys() - set(names):
            raise ValueError(f"there are options for {min(unknown)!r}, but no tool has that name")

    def offered(self, names: Iterable[str], holder: Mandate | str | None) -> list[str]:
        """Those to show to the holder of a mandate or chain. In observe mode, that is all."""
        names = list(names)
        if self.ledger.is_observing:
            return names
        allowed = may_call(holder, [self.action(name) for name in names])
        return [name for name, is_allowed in zip(names, allowed, strict=True) if is_allowed]

    def call(
        self,
        name: str,
        args: Mapping[str, Any],
        run: Run,
        caller: Caller,
        call_id: CallId | None = None,
    ) -> Any:
        """Gives `run` the arguments that were checked, or raises as a guard does.

        `caller` is a mandate, an envelope or nobody: never the current mandate by default.
        `call_id` becomes the idempotency key. If `run` raises `Failed`, its result is returned.
        """
        call = self._call(self._tool(name, False), name, args, run, caller, call_id)
        try:
            with call.under_its_mandate():
                return _sync_call.make(call)
        except Failed as failed:
            return failed.result

    async def acall(
        self,
        name: str,
        args: Mapping[str, Any],
        run: Run,
        caller: Caller,
        call_id: CallId | None = None,
    ) -> Any:
        """`call`, which awaits what `run` returns."""
        call = self._call(self._tool(name, True), name, args, run, caller, call_id)
        try:
            return await _async_call.make(call)
        except Failed as failed:
            return failed.result

    def _new_tool(self, name: str, is_async: bool) -> NamedTool:
        return NamedTool(self._options.get(name, {}) | {"action": self.action(name)}, is_async)

    def _call(
        self,
        tool: NamedTool,
        name: str,
        args: Mapping[str, Any],
        run: Run,
        caller: Caller,
        call_id: CallId | None,
    ) -> NamedCall:
        outer = current_scope.get()
        if caller is None or isinstance(caller, Mandate):
            block, fields = Block(caller), outer.options | self._fields
            if call_id is not None:
                fields["idempotency_key"] = idempotency_key(call_id)
        else:
            block, fields = Block(None), {"envelope": caller, **self._fields}
        scope = Scope(fields, outer.reservation)
        call = NamedCall(self.ledger, tool, block, scope, args, run)
        if self._on_decision:
            call.on_decision = functools.partial(self._on_decision, name)
        return call
