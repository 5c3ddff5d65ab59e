"""Spends from a ledger file that others use too: `spender.py LEDGER CHAIN KEY-FILE`."""

import json
import sys

import mandat

path, chain, key_file = sys.argv[1:]
ledger = mandat.Ledger.open(path)


@ledger.guard("pay", amount="{euros}", currency="EUR")
def pay(order: str, euros: int) -> None:
    pass


def refusals(request: dict[str, str]) -> list[str]:
    if "call" in request:
        return list(ledger.authorize(request["call"]).reason_codes)
    try:
        pay(request["order"], 10)
    except mandat.Denied as denied:
        return list(denied.reason_codes)
    return []


with ledger.hold(chain, mandat.Key.load(key_file)):
    for line in sys.stdin:
        print(json.dumps({"reason_codes": refusals(json.loads(line))}), flush=True)
