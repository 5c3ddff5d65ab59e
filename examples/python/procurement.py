"""An ordering agent buys once, within its budget. Run it in a folder with `procurement.json`."""

from catalog import quote

import mandat

org = mandat.Key.generate()
ledger = mandat.Ledger.create("acme.db", roots=[org.public])
buyer = ledger.issue(org, "procurement.json")
orderer = buyer.delegate("agent:orderer", actions=["order.create"], max_budget="4200", max_uses=1)


@ledger.guard("order.create", facts=quote)
def create_order(sku: str, supplier: str, plant: int, quantity: int) -> None:
    print(f"ordered {quantity} of {sku} from supplier {supplier} for plant {plant}")


with orderer:
    create_order("TS-200", "B", 7, 5)  # signs, authorizes, dispatches, runs, commits
    try:
        create_order("TS-200", "B", 7, 5)
    except mandat.Denied as denied:
        print("denied:", *denied.reason_codes)

print("left:", buyer.balance().budget.available, "EUR")
