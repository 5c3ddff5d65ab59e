"""Sub-agents share one budget of tokens and one rate, however many of them are made."""

import asyncio
import time
from dataclasses import dataclass

import mandat

org = mandat.Key.generate()
ledger = mandat.Ledger.memory(roots=[org.public])
lead = ledger.issue(
    org,
    subject="agent:lead",
    sponsor="team:research",
    ttl="1h",
    actions=["llm.complete"],
    quotas=[{"meter": "tokens", "limit": 2000}, {"meter": "uses", "limit": 3, "per": "1m"}],
)

# It stands in for a model: the tokens that each prompt takes, if it is given room.
SCRIPT = {"Find sources": 700, "Write a draft": 900, "Review it": 250, "Polish it": 100}


@dataclass
class Completion:
    text: str
    tokens: int


# A call reserves the most that it can take, and what it did not use returns.
@ledger.guard(
    "llm.complete",
    usage={"tokens": "{max_tokens}"},
    final_usage=lambda completion: {"tokens": completion.tokens},
)
async def complete(prompt: str, max_tokens: int) -> Completion:
    return Completion("Done.", min(SCRIPT[prompt], max_tokens))


async def sub_agent(name: str, prompt: str, max_tokens: int) -> None:
    with lead.delegate(name):
        try:
            completion = await complete(prompt, max_tokens)
        except mandat.Denied as denied:
            if retry_at := denied.decision.public.retry_at:
                print(f"{name} can try again in {retry_at - time.time():.0f} seconds")
            else:
                print(f"{name} was denied:", *denied.reason_codes)
        else:
            left = lead.balance().quotas[0].available
            print(f"{name} used {completion.tokens} tokens; {left} are left")


async def main() -> None:
    await sub_agent("agent:researcher", "Find sources", max_tokens=1000)
    await sub_agent("agent:writer", "Write a draft", max_tokens=1000)
    await sub_agent("agent:critic", "Review it", max_tokens=1000)  # more than is left
    await sub_agent("agent:critic", "Review it", max_tokens=300)
    await sub_agent("agent:writer", "Polish it", max_tokens=100)  # the fourth within a minute


asyncio.run(main())
