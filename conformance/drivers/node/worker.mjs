// A Worker whose Durable Objects answer the protocol, each with one ledger in its storage.

import * as mandat from "mandat";
import { DurableObjectStore } from "mandat/cloudflare";
import * as testing from "mandat/testing";
import { answer, use } from "./answers.mjs";

/** An idle object is evicted and made anew, and the ledger must then go on in the new one. */
let current;
use({ mandat, testing, storeAt: () => ({ begin: (options) => current.begin(options) }) });

export class Place {
  constructor({ storage }) {
    this.store = new DurableObjectStore(storage);
  }

  async fetch(request) {
    current = this.store;
    return new Response(await answer(await request.text()));
  }
}

export default {
  fetch: (request, env) =>
    env.PLACE.get(env.PLACE.idFromName(new URL(request.url).pathname)).fetch(request),
};
