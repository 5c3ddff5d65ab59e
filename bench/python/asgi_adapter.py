"""One POST from httpx to FastAPI, in one process: signing and the guard."""

import httpx
from adapters import Call
from fastapi import Body, FastAPI

import mandat
from mandat.asgi import Guard
from mandat.httpx import AsyncTransport

ORIGIN, ROUTES = "http://bench.test", {"POST /echo": "echo"}


async def echo(text: str = Body(embed=True)) -> str:
    return "ok"


def pairs(ledger: mandat.Ledger, mandate: mandat.Mandate) -> list[tuple[str, Call, Call]]:
    def caller(transport: httpx.AsyncBaseTransport) -> Call:
        client = httpx.AsyncClient(base_url=ORIGIN, transport=transport)

        async def call(text: str) -> None:
            with mandate:
                await client.post("/echo", json={"text": text})

        return call

    app = FastAPI()
    app.post("/echo")(echo)
    guarded = httpx.ASGITransport(Guard(app, ledger, ROUTES))
    signing = AsyncTransport(ORIGIN, ledger.audience, ROUTES, transport=guarded)
    return [("httpx and ASGI", caller(httpx.ASGITransport(app)), caller(signing))]
