// Biscuit: the same three links as blocks. It has no proof of possession, nonce or budget.

import assert from "node:assert/strict";
import {
  AuthorizerBuilder,
  Biscuit,
  BiscuitBuilder,
  BlockBuilder,
  KeyPair,
  SignatureAlgorithm,
} from "@biscuit-auth/biscuit-wasm";
import { ACTION, CATEGORY, pool, randomOrder } from "./order.js";

// Its default of a millisecond would fail a call now and then on a busy machine.
const LIMITS = { max_facts: 1000, max_iterations: 100, max_time_micro: 1_000_000 };
const REQUEST = `time({now}); action({action}); category({category}); sku({sku}); supplier({supplier});
  plant({plant}); cents({cents}); allow if right($action), action($action);`;

const inHours = (hours) => new Date(Date.now() + hours * 3_600_000).toISOString();

function written(builder, code) {
  builder.addCode(code);
  return builder;
}

function chain(key, sku) {
  const root = `right("catalog.search"); right("offer.request"); right("${ACTION}");
    check if time($time), $time < ${inHours(8)};
    check if category("${CATEGORY}"), plant("7"), cents($cents), $cents <= 85000;
    check if supplier($supplier), ["A", "B", "C"].contains($supplier);`;
  const negotiation = `check if time($time), $time < ${inHours(2)};
    check if action($action), ["offer.request", "${ACTION}"].contains($action);
    check if supplier($supplier), ["A", "B"].contains($supplier);`;
  const ordering = `check if action("${ACTION}"), sku("${sku}"), supplier("B"), plant("7");`;
  return written(new BiscuitBuilder(), root)
    .build(key.getPrivateKey())
    .appendBlock(written(new BlockBuilder(), negotiation))
    .appendBlock(written(new BlockBuilder(), ordering))
    .toBytes();
}

export async function biscuitRow() {
  const key = new KeyPair(SignatureAlgorithm.Ed25519);
  const root = key.getPublicKey();
  const draw = await pool((sku) => ({ sku, bytes: chain(key, sku) }));
  return {
    name: "Biscuit, from wire bytes",
    prepare() {
      const { sku, bytes } = draw();
      return { bytes, order: randomOrder(sku) };
    },
    run({ bytes, order: { category, sku, supplier, plant, price } }) {
      const token = Biscuit.fromBytes(bytes, root);
      const [now, cents] = [{ date: new Date().toISOString() }, Math.round(price * 100)];
      const builder = new AuthorizerBuilder();
      builder.addCodeWithParameters(
        REQUEST,
        { now, action: ACTION, category, sku, supplier, plant, cents },
        {},
      );
      const authorizer = builder.buildAuthenticated(token);
      assert.equal(authorizer.authorizeWithLimits(LIMITS), 0);
      authorizer.free();
      token.free();
    },
  };
}
