"""The conformance driver for Python. `conformance/README.md` describes the protocol."""

import json
import sys
from collections.abc import Callable
from typing import Any

import mandat
from mandat import Key, testing

Json = dict[str, Any]


class ToolFailed(Exception):
    pass


class ToolDidNothing(Exception):
    pass


class Driver:
    ledger: mandat.Ledger
    clock: testing.Clock

    def answer(self, request: Json) -> Json:
        step: Callable[..., Json | None] = getattr(self, "do_" + request.pop("do"))
        try:
            return step(**request) or {}
        except mandat.MandatError as error:
            return {"error": {"reason_codes": error.reason_codes}}

    def gate(self, audience: str | None) -> mandat.Ledger:
        return self.ledger if audience is None else self.ledger.with_audience(audience)

    def hold(self, chain: str, key: str) -> mandat.Mandate:
        return self.ledger.hold(chain, Key.from_pem(key))

    def do_ledger(self, id: str, roots: list[str], now: int, seed: int) -> None:
        self.clock = testing.Clock(now)
        self.ledger = testing.ledger(id, roots=roots, clock=self.clock, seed=seed)

    def do_time(self, now: int) -> None:
        self.clock.set(now)

    def do_authorize(self, call: str, audience: str | None = None, native: bool = False) -> Json:
        return shown_decision(self.gate(audience).authorize(json.loads(call) if native else call))

    def do_explain(self, decision: str) -> Json:
        return shown_decision(self.ledger.explain(decision))

    def do_dispatch(self, reservation: str, call: str, audience: str | None = None) -> Json:
        return {"state": self.gate(audience).dispatch(reservation, call).state}

    def do_cancel(self, reservation: str, audience: str | None = None) -> Json:
        return {"state": self.gate(audience).cancel(reservation).state}

    def do_settle(self, audience: str | None = None, **settlement: Any) -> Json:
        return {"state": self.gate(audience).settle(**settlement).state}

    def do_reservation(self, reservation: str) -> Json:
        return {"state": self.ledger.reservation(reservation).state}

    def do_allocate(self, chain: str) -> Json:
        return shown_balance(self.ledger.allocate(chain))

    def do_balance(self, mandate: str) -> Json:
        return shown_balance(self.ledger.balance(mandate))

    def do_revoke(self, target: str) -> None:
        self.ledger.revoke(target)

    def do_suspend(self, target: str) -> None:
        self.ledger.suspend(target)

    def do_resume(self, target: str) -> None:
        self.ledger.resume(target)

    def do_add_root(self, key: str) -> None:
        self.ledger.add_root(key)

    def do_remove_root(self, key: str) -> None:
        self.ledger.remove_root(key)

    def do_register_agent(self, subject: str, keys: list[str]) -> None:
        self.ledger.register_agent(subject, keys)

    def do_issue(self, key: str, draft: str, holder: str) -> Json:
        root = self.ledger.issue(Key.from_pem(key), draft.encode(), key=Key.from_pem(holder))
        return {"chain": root.chain}

    def do_delegate(
        self, chain: str, key: str, draft: str, holder: str, share: bool = False
    ) -> Json:
        parent = self.hold(chain, key)
        sign = parent.share if share else parent.delegate
        return {"chain": sign(draft.encode(), key=Key.from_pem(holder)).chain}

    def do_prove(self, chain: str, key: str, action: str, args: str, **options: str) -> Json:
        return {"proof": self.hold(chain, key).prove(action, json.loads(args), **options)}

    def do_approve(self, key: str, input_digest: str, ttl: str | int) -> Json:
        return {"approval": self.ledger.approve(Key.from_pem(key), input_digest, ttl)}

    def do_guard(self, chain: str | None = None, key: str = "", **request: Any) -> Json:
        if chain is None:
            return self.guarded_call(**request)
        with self.hold(chain, key):
            return self.guarded_call(**request)

    def guarded_call(
        self,
        action: str,
        mapping: Json,
        args: Json,
        tool: str,
        final_amount: Any = None,
        look_up: Json | str | None = None,
        **attempt: Any,
    ) -> Json:
        ran: Json = {}

        def facts() -> Json:
            if not isinstance(look_up, dict):
                raise LookupError
            return look_up

        @self.ledger.guard(
            action,
            facts=None if look_up is None else facts,
            release_on=ToolDidNothing,
            final_amount=None if final_amount is None else lambda _: final_amount,
            **mapping,
        )
        def run(**args: object) -> None:
            ran.update(ran=True, reservation=mandat.current_reservation())
            if tool != "returns":
                raise ToolFailed if tool == "fails" else ToolDidNothing

        try:
            with mandat.attempt(**attempt):
                run(**args)
        except mandat.Denied as denied:
            return {"ran": False, "reason_codes": denied.reason_codes}
        except (ToolFailed, ToolDidNothing, mandat.Unsettled):
            pass
        return ran


def shown_decision(decision: mandat.Decision) -> Json:
    return {
        "id": decision.id,
        "effect": decision.effect,
        "reason_codes": decision.reason_codes,
        "issues": [
            {"reason": issue["reason"], "code": issue["code"], "path": issue["path"]}
            for issue in decision.issues
        ],
        "evaluated_chain": decision.evaluated_chain,
        "input_digest": decision.input_digest,
        "expires_at": decision.expires_at,
        "reservation": decision.reservation,
        "public_code": decision.public.code,
    }


def shown_balance(balance: mandat.Balance) -> Json:
    names = ["limit", "spent", "reserved", "set_aside", "available"]
    return {
        "mandate": balance.mandate,
        "status": balance.status,
        "budget": {name: getattr(balance.budget, name) for name in names},
        "uses": {name: getattr(balance.uses, name) for name in names},
    }


if __name__ == "__main__":
    driver = Driver()
    for line in sys.stdin.buffer:
        answer = driver.answer(json.loads(line))
        print(json.dumps(answer, default=lambda decimal: format(decimal, "f")), flush=True)
