"""The client is timed with its server, in `asgi_adapter.py`."""

from adapters import Call

import mandat


def pairs(ledger: mandat.Ledger, mandate: mandat.Mandate) -> list[tuple[str, Call, Call]]:
    return []
