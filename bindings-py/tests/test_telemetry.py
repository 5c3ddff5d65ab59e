"""Each decision is an OpenTelemetry span. Its provider is global, so each test has a process."""

import json

PROGRAM = """
import asyncio, contextlib, json, sys
import mandat

org = mandat.Key.generate()
ledger = mandat.Ledger.create("ledger.db", [org])
terms = {"sponsor": "team:finance", "ttl": "1h", "currency": "EUR", "max_delegation_depth": 1}
root = ledger.issue(org, subject="agent:root", actions=["pay"], max_budget=100, **terms)
payer = root.delegate("agent:payer")

@ledger.guard("pay", amount="{euros}", currency="EUR")
async def pay(euros, secret="swordfish"):
    return "paid"
"""

TRACED = """
from opentelemetry import trace
from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

class Broken(SpanProcessor):
    def on_end(self, span):
        if span.name == "mandat.decision":
            print(span.to_json(indent=None))
            raise OSError

provider = TracerProvider()
provider.add_span_processor(Broken())
trace.set_tracer_provider(provider)
with payer, provider.get_tracer("app").start_as_current_span("run") as run:
    print(json.dumps([payer.id, f"0x{run.context.span_id:016x}"]))
    assert asyncio.run(pay(1)) == "paid"
    with contextlib.suppress(mandat.Denied):
        asyncio.run(pay(100))
"""

UNTRACED = """
with payer:
    asyncio.run(pay(1))
print(json.dumps([name.partition(".")[0] for name in sys.modules]))
"""


def test_a_decision_is_a_span_under_the_callers_even_if_the_exporter_fails(run_python):
    done = run_python("-c", PROGRAM + TRACED)
    assert done.returncode == 0, done.stderr
    (mandate, parent), allowed, denied = map(json.loads, done.stdout.splitlines())
    assert allowed["parent_id"] == denied["parent_id"] == parent
    assert allowed["attributes"]["mandat.effect"] == "allow"
    assert denied["attributes"].pop("mandat.decision").startswith("dec_")
    assert denied["attributes"] == {
        "mandat.action": "pay",
        "mandat.effect": "deny",
        "mandat.reason_codes": ["BUDGET_EXCEEDED"],
        "mandat.mandate": mandate,
        "mandat.principal": "team:finance",
    }
    assert "swordfish" not in done.stdout


def test_nothing_optional_is_imported_unless_the_application_does(run_python):
    loaded = json.loads(run_python("-c", PROGRAM + UNTRACED).stdout)
    assert not {"opentelemetry", "pydantic"}.intersection(loaded)
