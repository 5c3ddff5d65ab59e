// What the tests of servers and their clients share.

import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { after } from "node:test";
import { Key, Ledger, signBundle } from "mandat";

const servers = [];
after(() => {
  for (const server of servers) server.close().closeAllConnections();
});

/** Serves a `fetch` handler on loopback, and gives its origin. */
export async function listen(handler) {
  const server = createServer(async (incoming, outgoing) => {
    const left = new AbortController();
    outgoing.on("close", () => outgoing.writableFinished || left.abort());
    const { method, headers, url } = incoming;
    const body = ["GET", "HEAD"].includes(method) ? null : Readable.toWeb(incoming);
    const init = { method, headers, body, duplex: "half", signal: left.signal };
    try {
      const response = await handler(new Request(`http://${headers.host}${url}`, init));
      outgoing.writeHead(response.status, [...response.headers].flat()).flushHeaders();
      await pipeline(response.body ? Readable.fromWeb(response.body) : [], outgoing);
    } catch {
      if (!outgoing.destroyed) outgoing.writeHead(500).end();
    }
  });
  servers.push(server);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** A gate's ledger, and a mandate to pay 100 EUR there. */
export async function shop({ obligations, mapping, ...terms } = {}) {
  const org = Key.generate();
  const whole = Ledger.memory({ roots: [org] });
  const ledger = whole.withAudience("shop");
  if (obligations || mapping) {
    const rules = obligations && [{ name: "duties", risk: "write", effect: "oblige", obligations }];
    const tools = { pay: { risk: "write", ...(mapping && { mapping }) } };
    const signed = await signBundle(org, { version: 1, tools, ...(rules && { rules }) });
    await ledger.activatePolicy(signed, {
      acknowledge: (await ledger.diffPolicy(signed)).acknowledge,
    });
  }
  const mandate = await ledger.issue(org, {
    subject: "agent:payer",
    sponsor: "team:finance",
    ttl: "1h",
    actions: ["pay"],
    audiences: ["shop"],
    currency: "EUR",
    maxBudget: 100,
    ...terms,
  });
  const decisions = [];
  return {
    whole,
    ledger,
    mandate,
    decisions,
    onDecision: (decision) => decisions.push(decision),
    reasons: () => decisions.flatMap(({ reasonCodes }) => reasonCodes),
    /** What was spent, and then the states of the calls that are not settled. */
    async standing() {
      const unsettled = (await ledger.unsettled()).map(({ state }) => state);
      return [(await mandate.balance()).budget.spent, ...unsettled];
    },
    /** What a gateway does with a call. */
    async viaGateway(args, amount) {
      const envelope = mandate.envelope("pay", args, { audience: "shop" });
      const facts = { amount: String(amount), currency: "EUR" };
      const { reservation } = await ledger.authorize({ ...envelope, action: "pay", args, facts });
      return { ...envelope, reservation };
    },
  };
}

/** Plays a scenario's turns as a client: `call` gives what it was told. */
export async function play({ turns, runId, signal }, call) {
  const told = {};
  for (const turn of turns) {
    signal?.throwIfAborted();
    const calls = turn.map(async ({ id, name, args }) => {
      const attempt = { idempotencyKey: `${runId}/${id}` };
      told[id] = await call(name, args, attempt).catch(({ message }) => message);
    });
    await Promise.all(calls);
  }
  return told;
}

export async function until(holds) {
  for (let tries = 0; tries < 2000 && !(await holds()); tries++) {
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}
