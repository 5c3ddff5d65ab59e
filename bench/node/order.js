// The call that every contender decides.

import { randomInt } from "node:crypto";

export const ACTION = "order.create";
export const CATEGORY = "industrial-sensors";

export const randomSku = () => `TS-${randomInt(100, 100_000)}`;

/** An order that the ordering agent for `sku` may place. */
export function randomOrder(sku) {
  const [quantity, price] = [randomInt(1, 6), randomInt(100, 84_001) / 100];
  return { category: CATEGORY, sku, supplier: "B", plant: "7", quantity, price };
}

/** Makes many ordering agents, and returns what draws one, so that no cache sees only one chain. */
export async function pool(make) {
  const members = [];
  while (members.length < 64) members.push(await make(randomSku()));
  return () => members[randomInt(members.length)];
}
