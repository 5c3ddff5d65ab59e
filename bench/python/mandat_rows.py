"""The procurement example's authority, with budgets and uses raised to last a whole run."""

import json
import random
from typing import Any

from order import ACTION, CATEGORY, CHAINS, Row, create_order, random_order, random_sku

from mandat import Key, Ledger, Mandate, Mapping

DECISION = "Mandat, a decision on a known chain, from a dict"
FROM_TEXT = "Mandat, the same from JSON text"
GUARD = "Mandat, a whole guarded call"

MAPPING = {
    "resource": "category:{category}/product:{sku}",
    "counterparty": "supplier:{supplier}",
    "destination": "plant:{plant}",
    "amount": "{price} * {quantity}",
    "unit_price": "{price}",
    "currency": "EUR",
}


def rows() -> list[Row]:
    org = Key.generate()
    ledger, mapping = Ledger.memory([org]), Mapping(MAPPING)
    orderers = [orderer(ledger, org) for _ in range(CHAINS)]
    tool = ledger.guard(ACTION, **MAPPING)(create_order)

    def order() -> tuple[Mandate, dict[str, Any]]:
        mandate, sku = random.choice(orderers)
        return mandate, random_order(sku)

    def call() -> dict[str, Any]:
        mandate, args = order()
        signed = {"chain": mandate.chain, "proof": mandate.prove(ACTION, args)}
        return signed | {"action": ACTION, "args": args, "facts": mapping.facts(args)}

    def decide(call: Any) -> None:
        if not ledger.authorize(call).allowed:
            raise AssertionError("a call was denied")

    def guarded(order: tuple[Mandate, dict[str, Any]]) -> None:
        with order[0]:
            tool(**order[1])

    return [
        Row(DECISION, call, decide),
        Row(FROM_TEXT, lambda: json.dumps(call()), decide),
        Row(GUARD, order, guarded),
    ]


def orderer(ledger: Ledger, org: Key) -> tuple[Mandate, str]:
    key, sku = Key.generate(), random_sku()
    buyer = ledger.issue(
        org,
        subject="agent:procurement",
        sponsor="team:plant-7-maintenance",
        ttl="8h",
        actions=["catalog.search", "offer.request", ACTION],
        resources=[f"category:{CATEGORY}"],
        counterparties=["supplier:A", "supplier:B", "supplier:C"],
        purposes=["plant-7-maintenance"],
        currency="EUR",
        max_budget="100000000000000.00",
        max_unit_price="850.00",
        destinations=["plant:7"],
        max_delegation_depth=2,
    )
    negotiator = buyer.delegate(
        "agent:negotiation",
        ttl="2h",
        actions=["offer.request", ACTION],
        counterparties=["supplier:A", "supplier:B"],
        delegate_only={"actions": [ACTION], "to": [key]},
    )
    leaf = negotiator.delegate(
        "agent:ordering",
        key=key,
        actions=[ACTION],
        resources=[f"category:{CATEGORY}/product:{sku}"],
        counterparties=["supplier:B"],
        destinations=["plant:7"],
        max_budget="4200000000.00",
        max_uses=1_000_000,
    )
    return leaf, sku
