// Cedar: the leaf's effective authority as one parsed policy. It checks no signature and keeps no state.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { ACTION, CATEGORY, pool, randomOrder } from "./order.js";

const cedar = createRequire(import.meta.url)("@cedar-policy/cedar-wasm/nodejs");

const seconds = () => Math.floor(Date.now() / 1000);

export async function cedarRow() {
  const draw = await pool((sku) => {
    const staticPolicies = `permit(principal == Agent::"${sku}", action == Action::"${ACTION}", resource == Product::"${sku}")
      when { context.category == "${CATEGORY}" && context.supplier == "B" && context.plant == "7"
        && context.cents <= 85000 && context.now < ${seconds() + 7200} };`;
    assert.equal(cedar.preparsePolicySet(sku, { staticPolicies }).type, "success");
    return sku;
  });
  return {
    name: "Cedar, one parsed policy and no signature",
    prepare: () => randomOrder(draw()),
    run({ category, sku, supplier, plant, price }) {
      const answer = cedar.statefulIsAuthorized({
        principal: { type: "Agent", id: sku },
        action: { type: "Action", id: ACTION },
        resource: { type: "Product", id: sku },
        context: { category, supplier, plant, cents: Math.round(price * 100), now: seconds() },
        preparsedPolicySetId: sku,
        entities: [],
      });
      assert.equal(answer.response.decision, "allow");
    },
  };
}
