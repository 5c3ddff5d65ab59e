// Each request of the protocol, through the package's public API. It runs in Node and in workerd.

import { setTimeout as sleep } from "node:timers/promises";

let mandat;
let testing;
let storeAt;
let ledger;
let edge;
let clock;

class DidNothing extends Error {}

/** The handle that a request is for. */
function handle(request) {
  const whole = request.edge ? edge : ledger;
  const named = request.audience === undefined ? whole : whole.withAudience(request.audience);
  return request.observing === undefined ? named : named.observing(request.observing);
}

const held = (on, { chain, key }) => on.hold(chain, mandat.Key.fromPem(key));
const bytes = (text) => new TextEncoder().encode(text);
const state = ({ state }) => ({ state });
const chain = ({ chain }) => ({ chain });
const nothing = () => ({});
const fail = () => Promise.reject(new Error("it failed"));
const hang = (_, { signal }) => sleep(5000, undefined, { signal });
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));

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

/** JSON.stringify, with BigInts. */
function print(answer) {
  const mark = crypto.randomUUID();
  const marked = JSON.stringify(answer, (_, value) =>
    typeof value === "bigint" ? `${mark}${value}` : value,
  );
  return marked.replace(new RegExp(`"${mark}(-?\\d+)"`, "g"), "$1");
}

function decision(found) {
  return {
    id: found.id,
    effect: found.effect,
    reason_codes: found.reasonCodes,
    issues: found.issues.map(({ reason, code, path }) => ({ reason, code, path })),
    evaluated_chain: found.evaluatedChain,
    input_digest: found.inputDigest,
    policy_digest: found.policyDigest,
    obligations: found.obligations,
    expires_at: found.expiresAt,
    reservation: found.reservation,
    principal: found.principal,
    principal_blocked: found.principalBlocked,
    agent: found.agent,
    agents_above: found.agentsAbove,
    risk: found.risk,
    state_version: found.stateVersion,
    retry_at: found.retryAt,
    observed: found.observed,
    public_code: found.public.code,
    public_retry_at: found.public.retryAt ?? null,
  };
}

function balance({ mandate, status, budget, uses, quotas }) {
  return {
    mandate,
    status,
    budget: meter(budget),
    uses: meter(uses),
    quotas: quotas.map(({ meter, limit, available }) => ({ meter, limit, available })),
  };
}

function meter({ limit, spent, reserved, setAside, available }) {
  return { limit, spent, reserved, set_aside: setAside, available };
}

function approvalRequest(found) {
  return {
    input_digest: found.inputDigest,
    status: found.status,
    action: found.call.action,
    args: found.args ?? null,
    approved_by: found.approvedBy,
    expires_at: found.expiresAt,
    note: found.note,
  };
}

function change({ action, before, after, count }) {
  return { action, before: before.effect, after: after.effect, count };
}

function policy({ base, classes }) {
  return { digest: base.digest, classes: mapValues(classes, ({ digest }) => digest) };
}

function guardOptions(request) {
  const options = { ...request.mapping, releaseOn: DidNothing };
  const lookUp = (found) => (found === "fails" ? fail : found === "hangs" ? hang : () => found);
  const handlers = (types, passing) =>
    mapValues(types, (how) => (how === "fails" ? fail : passing));
  if ("final_amount" in request) options.finalAmount = () => request.final_amount;
  if ("final_usage" in request) options.finalUsage = () => request.final_usage;
  if ("look_up" in request) options.facts = lookUp(request.look_up);
  if ("state" in request) options.state = lookUp(request.state);
  if (request.state === "hangs") options.stateTimeout = 0.05;
  options.before = handlers(request.before ?? {}, nothing);
  options.after = handlers(request.after ?? {}, (handled, result) => ({ handled, result }));
  return options;
}

async function guard(request, on) {
  let reservation;
  const tool = on.guard(request.action, guardOptions(request), async (args, run) => {
    reservation = run.reservation;
    if (request.tool === "fails") await fail();
    if (request.tool === "hangs") await hang(args, run);
    if (request.tool === "does_nothing") throw new DidNothing();
    return request.result ?? null;
  });
  const attempt = { idempotencyKey: request.idempotency_key, approvals: request.approvals };
  const call = () => tool(request.args, attempt);
  try {
    const result = await ("chain" in request ? held(on, request).run(call) : call());
    return { ran: true, reservation, ...("result" in request && { result }) };
  } catch (error) {
    if (error instanceof mandat.Denied) return { ran: false, reason_codes: error.reasonCodes };
    if (error instanceof mandat.ObligationFailed) {
      return { ran: error.ran, reservation: error.reservation, reason_codes: error.reasonCodes };
    }
    if (!reservation || error instanceof mandat.Unsettled) throw error;
    return { ran: true, reservation };
  }
}

const operations = {
  time({ now }) {
    clock.set(now);
    return {};
  },
  authorize: (r, on) => on.authorize(r.native ? parse(r.call) : r.call).then(decision),
  explain: (r, on) => on.explain(r.decision).then(decision),
  dispatch: (r, on) => on.dispatch(r.reservation, r.call).then(state),
  cancel: (r, on) => on.cancel(r.reservation).then(state),
  settle: (r, on) =>
    on.settle(r.reservation, r.outcome, { amount: r.amount, usage: r.usage }).then(state),
  reservation: (r, on) => on.reservation(r.reservation).then(state),
  allocate: (r, on) => on.allocate(r.chain).then(balance),
  balance: (r, on) => on.balance(r.mandate).then(balance),
  async issue(r, on) {
    const [key, holder] = [r.key, r.holder].map((pem) => mandat.Key.fromPem(pem));
    if ("draft" in r) return chain(await on.issue(key, bytes(r.draft), { holder }));
    const draft = await on.template(r.template, r.parameters);
    return chain(await on.issue(key, draft, { holder, subject: r.subject, sponsor: r.sponsor }));
  },
  delegate: (r, on) =>
    held(on, r)
      [r.share ? "share" : "delegate"](bytes(r.draft), { holder: mandat.Key.fromPem(r.holder) })
      .then(chain),
  async renew(r, on) {
    const terms = { ttl: r.ttl };
    if ("chain" in r) return chain(await held(on, r).renew(r.renews, terms));
    return chain(await on.renew(mandat.Key.fromPem(r.key), r.renews, terms));
  },
  prove(r, on) {
    const intent = { audience: r.audience, purpose: r.purpose, idempotencyKey: r.idempotency_key };
    return { proof: held(on, r).prove(r.action, parse(r.args), intent) };
  },
  guard,

  revoke: (r, on) => on.revoke(r.target).then(nothing),
  suspend: (r, on) => on.suspend(r.target).then(nothing),
  resume: (r, on) => on.resume(r.target).then(nothing),
  add_root: (r, on) => on.addRoot(r.key).then(nothing),
  remove_root: (r, on) => on.removeRoot(r.key).then(nothing),
  rotate_root: async (r, on) => ({ until: await on.rotateRoot(r.old, r.new, r.overlap) }),
  register_agent: (r, on) =>
    on.registerAgent(r.subject, r.keys, { version: r.version }).then(nothing),
  block: (r, on) => on.block(r.name).then(nothing),
  unblock: (r, on) => on.unblock(r.name).then(nothing),
  sign_approval: (r, on) => ({
    approval: on.signApproval(mandat.Key.fromPem(r.key), r.input_digest, { ttl: r.ttl }),
  }),
  submit_approval: (r, on) => on.submitApproval(r.approval).then(nothing),
  reject: (r, on) => on.reject(r.input_digest, { note: r.note }).then(nothing),
  async approval_requests(r, on) {
    const found =
      "input_digest" in r
        ? [await on.approvalRequest(r.input_digest)]
        : await on.approvalRequests();
    return { requests: found.map(approvalRequest) };
  },
  async snapshot(r, on) {
    const lifetimes = { revocationsTtl: r.revocations_ttl, trustTtl: r.trust_ttl };
    return { snapshot: await on.snapshot(mandat.Key.fromPem(r.key), lifetimes) };
  },
  from_snapshot(r) {
    edge = testing.withClock(mandat.Ledger.fromSnapshot(r.snapshot, r.signers), clock);
    return {};
  },
  refresh: (r) => edge.refresh(r.snapshot).then(nothing),

  async test_bundle(r) {
    const { digest, passed, cases } = await mandat.testBundle(bytes(r.bundle));
    const shown = ({ name, outcome, failure }) => ({
      name,
      effect: outcome.effect,
      passed: failure === null,
    });
    return { digest, passed, cases: cases.map(shown) };
  },
  sign_bundle: async (r) => ({
    signed: await mandat.signBundle(mandat.Key.fromPem(r.key), bytes(r.bundle)),
  }),
  async diff_policy(r, on) {
    const { changes, unjudged, acknowledge } = await on.diffPolicy(bytes(r.bundle), {
      risk: r.risk,
    });
    return { changes: changes.map(change), unjudged: unjudged.map(change), acknowledge };
  },
  activate_policy: (r, on) =>
    on.activatePolicy(r.bundle, { risk: r.risk, acknowledge: r.acknowledge }).then(policy),
  roll_back_policy: (_, on) => on.rollBackPolicy().then(policy),
  export: ({ sink, after, limit }, on) => on.export({ sink, after, limit }),
  acknowledge: (r, on) => on.acknowledge(r.through, { sink: r.sink }),
  async checkpoint(r, on) {
    const { checkpoint, sequence } = await on.checkpoint(mandat.Key.fromPem(r.key));
    return { checkpoint, sequence };
  },
  async verify({ lines, checkpoint, signers }, on) {
    const options = { checkpoint, signers };
    const found = await (lines ? mandat.verifyExport(lines, options) : on.verifyLog(options));
    const { first, last, signedThrough, pruned } = found;
    return { first, last, signed_through: signedThrough, pruned };
  },
  receipt: async (r, on) => ({ receipt: await on.receipt(r.decision, mandat.Key.fromPem(r.key)) }),
  verify_receipt(r) {
    const options = "args" in r ? { args: parse(r.args) } : {};
    const { ledger, at, decision, call } = mandat.verifyReceipt(r.receipt, r.signers, options);
    return {
      ledger,
      at,
      decision: decision.id,
      effect: decision.effect,
      action: call?.action ?? null,
    };
  },
  async suggest(r, on) {
    const { draft, calls } = await on.suggest(r.subject);
    return { draft, calls };
  },
  async ledger({ id, roots, now, seed, place }) {
    await ledger?.close();
    clock = new testing.TestClock(now);
    ledger = await testing.testLedger({ id, roots, clock, seed, store: storeAt(place) });
    return {};
  },
  async open({ now, place }) {
    clock = new testing.TestClock(now);
    ledger = testing.withClock(await mandat.Ledger.open(storeAt(place)), clock);
    return {};
  },
};

/** Answers come from this build of the package, with ledgers in the stores that a function gives. */
export function use(chosen) {
  ({ mandat, testing, storeAt } = chosen);
}

/** The line that answers a line. */
export async function answer(line) {
  const request = parse(line);
  try {
    return print(await operations[request.do](request, handle(request)));
  } catch (error) {
    if (!(error instanceof mandat.MandatError)) throw error;
    return print({ error: { reason_codes: error.reasonCodes } });
  }
}
