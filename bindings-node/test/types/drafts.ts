// Only compiled: each expected error proves that a slip in a limit is found before it runs.

import { Key, Ledger, lint, type Matcher, type Quota } from "mandat";

const org = Key.generate();
const ledger = Ledger.memory({ roots: [org] });

await ledger.issue(org, {
  args: { "mail.send": { to: { each: { mail_domain: "example.com" } }, body: "any" } },
  attributes: { region: { one_of: ["eu-west"], optional: true } },
  quotas: [{ meter: "tokens", limit: 1000n, per: "1h" }],
  approval: [{ actions: "any", aboveTotal: 5, approvers: [org], required: 1 }],
});
await ledger.issue(org, await ledger.template("buyer", { budget: 5 }), { subject: "a" });
await ledger.issue(org, (await ledger.suggest("a")).draft, { ttl: "1h" });
await ledger.issue(org, await lint({ subject: "a" }));

// @ts-expect-error: a matcher keeps the wire's spelling
export const misspelt: Matcher = { oneOf: [1] };
// @ts-expect-error: a bare value is no matcher
export const bare: Matcher = "eu-west";
// @ts-expect-error: a quota needs its limit
export const endless: Quota = { meter: "uses" };
