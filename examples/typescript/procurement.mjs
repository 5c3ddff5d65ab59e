import { Denied, Key, Ledger } from "mandat";
import { placeOrder, quote } from "./shop.mjs";

const org = Key.generate();
const ledger = Ledger.memory({ roots: [org] }); // or: await Ledger.create("acme.db", { roots })
const buyer = await ledger.issue(org, new URL("procurement.json", import.meta.url));
const terms = { actions: ["order.create"], maxBudget: "4200.00", maxUses: 1 };
const orderer = await buyer.delegate("agent:orderer", terms);
const createOrder = ledger.guard("order.create", { facts: quote }, placeOrder);

const order = { sku: "TS-200", supplier: "B", plant: 7, quantity: 5 };
console.log(await orderer.run(() => createOrder(order))); // signs, authorizes, runs, commits
try {
  await orderer.run(() => createOrder(order));
} catch (error) {
  if (!(error instanceof Denied)) throw error;
  console.log(`denied: ${error.reasonCodes.join(", ")}`);
}
console.log(`${(await buyer.balance()).budget.available} EUR left`);
