// Spends from a ledger file that others use too: `spender.mjs LEDGER CHAIN KEY-FILE`.

import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const require = createRequire(new URL("../../bindings-node/package.json", import.meta.url));
const { Denied, Key, Ledger } = require("mandat");

const [path, chain, keyFile] = process.argv.slice(2);
const ledger = await Ledger.open(path);
const mandate = ledger.hold(chain, await Key.load(keyFile));
const pay = ledger.guard("pay", { amount: "{euros}", currency: "EUR" }, () => []);

async function refusals({ call, order }) {
  if (call) return (await ledger.authorize(call)).reasonCodes;
  try {
    return await pay({ order, euros: 10 }, { mandate });
  } catch (error) {
    if (!(error instanceof Denied)) throw error;
    return error.reasonCodes;
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify({ reason_codes: await refusals(JSON.parse(line)) }));
}
