"""The system of record, so that an agent does not name its own price."""

from decimal import Decimal

PRICES = {"TS-200": Decimal("840.00")}


def quote(sku: str, supplier: str, plant: int, quantity: int) -> dict[str, object]:
    return {
        "resource": f"category:industrial-sensors/product:{sku}",
        "counterparty": f"supplier:{supplier}",
        "destination": f"plant:{plant}",
        "unit_price": PRICES[sku],
        "amount": PRICES[sku] * quantity,
        "currency": "EUR",
    }
