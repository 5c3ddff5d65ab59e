// The conformance driver of the npm package: `node node.mjs native` or `node node.mjs wasm`.

import { createRequire } from "node:module";

const require = createRequire(new URL("../../bindings-node/package.json", import.meta.url));
const [wanted] = process.argv.slice(2);
const entry = wanted === "wasm" ? "mandat/wasm" : "mandat";
const { Denied, engine, Key, MandatError } = require(entry);
const { TestClock, testLedger } = require(`${entry}/testing`);
if (engine !== wanted) throw new Error(`the engine is ${engine}, not ${wanted}`);

let ledger;
let clock;

class DidNothing extends Error {}

const gate = ({ audience }) => (audience === undefined ? ledger : ledger.withAudience(audience));
const held = ({ chain, key }) => ledger.hold(chain, Key.fromPem(key));
const bytes = (text) => new TextEncoder().encode(text);
const state = ({ state }) => ({ state });
const nothing = () => ({});

/** JSON.parse, but an integer that a double cannot hold becomes a BigInt, as a caller would write it. */
function parse(text) {
  const mark = `${crypto.randomUUID()}:`;
  const tokens = /"(?:[^"\\]+|\\.)*"|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/g;
  const isBig = (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  const marked = text.replace(tokens, (token) => (isBig(token) ? `"${mark}${token}"` : token));
  if (marked === text) return JSON.parse(text);
  const isMarked = (value) => typeof value === "string" && value.startsWith(mark);
  return JSON.parse(marked, (_, value) =>
    isMarked(value) ? BigInt(value.slice(mark.length)) : value,
  );
}

function decision(found) {
  return {
    id: found.id,
    effect: found.effect,
    reason_codes: found.reasonCodes,
    issues: found.issues.map(({ reason, code, path }) => ({ reason, code, path })),
    evaluated_chain: found.evaluatedChain,
    input_digest: found.inputDigest,
    expires_at: found.expiresAt,
    reservation: found.reservation,
    public_code: found.public.code,
  };
}

function balance({ mandate, status, budget, uses }) {
  return { mandate, status, budget: meter(budget), uses: meter(uses) };
}

function meter({ limit, spent, reserved, setAside, available }) {
  return { limit, spent, reserved, set_aside: setAside, available };
}

async function guard(request) {
  const options = { ...request.mapping, releaseOn: (error) => error instanceof DidNothing };
  if ("final_amount" in request) options.finalAmount = () => request.final_amount;
  if ("look_up" in request) {
    options.facts = () =>
      request.look_up === "fails" ? Promise.reject(new Error()) : request.look_up;
  }
  let reservation;
  const tool = ledger.guard(request.action, options, (_, run) => {
    reservation = run.reservation;
    if (request.tool === "fails") throw new Error("the tool failed");
    if (request.tool === "does_nothing") throw new DidNothing();
  });
  const attempt = { idempotencyKey: request.idempotency_key, approvals: request.approvals };
  const call = () => tool(request.args, attempt);
  try {
    await ("chain" in request ? held(request).run(call) : call());
  } catch (error) {
    if (error instanceof Denied) return { ran: false, reason_codes: error.reasonCodes };
    if (!reservation) throw error;
  }
  return { ran: true, reservation };
}

const operations = {
  ledger({ id, roots, now, seed }) {
    ledger?.close();
    clock = new TestClock(now);
    ledger = testLedger({ id, roots, clock, seed });
    return {};
  },
  time({ now }) {
    clock.set(now);
    return {};
  },
  authorize: (r) =>
    gate(r)
      .authorize(r.native ? parse(r.call) : r.call)
      .then(decision),
  explain: (r) => ledger.explain(r.decision).then(decision),
  dispatch: (r) => gate(r).dispatch(r.reservation, r.call).then(state),
  cancel: (r) => gate(r).cancel(r.reservation).then(state),
  settle: (r) => gate(r).settle(r.reservation, r.outcome, { amount: r.amount }).then(state),
  reservation: (r) => ledger.reservation(r.reservation).then(state),
  allocate: (r) => ledger.allocate(r.chain).then(balance),
  balance: (r) => ledger.balance(r.mandate).then(balance),
  revoke: (r) => ledger.revoke(r.target).then(nothing),
  suspend: (r) => ledger.suspend(r.target).then(nothing),
  resume: (r) => ledger.resume(r.target).then(nothing),
  add_root: (r) => ledger.addRoot(r.key).then(nothing),
  remove_root: (r) => ledger.removeRoot(r.key).then(nothing),
  register_agent: (r) => ledger.registerAgent(r.subject, r.keys).then(nothing),
  async issue({ key, draft, holder }) {
    const { chain } = await ledger.issue(Key.fromPem(key), bytes(draft), {
      holder: Key.fromPem(holder),
    });
    return { chain };
  },
  async delegate(r) {
    const sign = r.share ? "share" : "delegate";
    const { chain } = await held(r)[sign](bytes(r.draft), { holder: Key.fromPem(r.holder) });
    return { chain };
  },
  prove(r) {
    const intent = { audience: r.audience, purpose: r.purpose, idempotencyKey: r.idempotency_key };
    return { proof: held(r).prove(r.action, parse(r.args), intent) };
  },
  approve: (r) => ({
    approval: ledger.approve(Key.fromPem(r.key), r.input_digest, { ttl: r.ttl }),
  }),
  guard,
};

/** Node's readline would also split at U+2028. */
async function* lines(input) {
  let pending = "";
  for await (const chunk of input.setEncoding("utf8")) {
    const [first, ...others] = chunk.split("\n");
    pending += first;
    for (const next of others) {
      yield pending;
      pending = next;
    }
  }
}

for await (const line of lines(process.stdin)) {
  const request = parse(line);
  let answer;
  try {
    answer = await operations[request.do](request);
  } catch (error) {
    if (!(error instanceof MandatError)) throw error;
    answer = { error: { reason_codes: error.reasonCodes } };
  }
  console.log(JSON.stringify(answer));
}
