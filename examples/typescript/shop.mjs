// A pretend catalog and supplier.

const EUROS = new Map([["TS-200", 840n]]);

/** The price comes from the catalog, never from the agent. */
export function quote({ sku, supplier, plant, quantity }) {
  const unitPrice = EUROS.get(sku);
  if (unitPrice === undefined) throw new RangeError("not in the catalog");
  return {
    resource: `category:industrial-sensors/product:${sku}`,
    counterparty: `supplier:${supplier}`,
    destination: `plant:${plant}`,
    unitPrice,
    amount: unitPrice * BigInt(quantity),
    currency: "EUR",
  };
}

export function placeOrder({ sku, quantity }, { reservation }) {
  return `ordered ${quantity} × ${sku} as ${reservation}`;
}
