import { ask, type Handle } from "./bridge.js";
import { type Call, callText, type Decision, decisionOf, denial } from "./decision.js";
import type { Draft } from "./draft.js";
import { failure } from "./errors.js";
import { type Guarded, type GuardOptions, guard, type Tool } from "./guard.js";
import { Key, publicOf, publicsOf, signApproval } from "./key.js";
import { chainOf, type Home, Mandate, type MandateTerms } from "./mandate.js";
import { only } from "./options.js";
import type {
  Amount,
  Balance,
  Explanation,
  LedgerEvent,
  Outcome,
  Reservation,
  Revocation,
  Standing,
  Tree,
} from "./records.js";
import { Session } from "./session.js";
import { camelCased } from "./spelling.js";
import type { Store } from "./store.js";

export interface LedgerOptions {
  /** The keys whose root mandates the ledger trusts. */
  roots: readonly (string | Key)[];
}

/** A mandate or its id, or a key or its public half. */
type Target = string | Mandate | Key;

interface Described {
  handle: number;
  id: string;
  audience: string;
}

/** One organisation's state: trusted roots, revocations, capacity, nonces and events. */
export class Ledger {
  readonly id: string;
  /** The gate that this is. Proofs must name it. */
  readonly audience: string;
  readonly #home: Home;
  readonly #isView: boolean;

  private constructor(session: Session, described: Described, isView = false) {
    this.id = described.id;
    this.audience = described.audience;
    this.#home = { session, ledger: session.keep(described.handle) };
    this.#isView = isView;
  }

  /** Makes a ledger in a new SQLite file or an empty store, and never over an existing one. */
  static async create(place: string | Store, options: LedgerOptions): Promise<Ledger> {
    const session = sessionFor(place);
    const where = typeof place === "string" ? { path: place } : { hosted: true };
    const roots = publicsOf(only(options, ["roots"]).roots);
    return new Ledger(session, await session.send({ op: "create", roots, ...where }));
  }

  static async open(place: string | Store): Promise<Ledger> {
    const session = sessionFor(place);
    const path = typeof place === "string" ? place : undefined;
    return new Ledger(session, await session.send({ op: "open", path }));
  }

  /** A ledger that ends with this process. */
  static memory(options: LedgerOptions): Ledger {
    return Ledger.inMemory(ask({ op: "create", roots: publicsOf(only(options, ["roots"]).roots) }));
  }

  /** @internal */
  static inMemory(described: Described): Ledger {
    return new Ledger(new Session("memory"), described);
  }

  /** The same ledger, as the gate of this name. A gate that is reached over a network needs one. */
  withAudience(audience: string): Ledger {
    const { session, ledger } = this.#home;
    return new Ledger(session, ask({ op: "with", ledger, audience: required(audience) }), true);
  }

  /** Signs a root mandate with `key`, which the ledger must trust. `terms` override the draft. */
  async issue(key: Key, draft: Draft | MandateTerms, terms?: MandateTerms): Promise<Mandate> {
    const request = { op: "issue", ledger: this.#home.ledger, key: Key.handleOf(key, "key") };
    return Mandate.sign(request, draft, terms, this.#home);
  }

  /** Takes up a chain that was made elsewhere for `key`. */
  hold(chain: string, key: Key): Mandate {
    return Mandate.hold(chain, key, this.#home);
  }

  /** Wraps `tool` so that it runs only on a call that the mandate allows, and is then settled. */
  guard<Args = void, Result = unknown, Context = undefined>(
    action: string,
    options: GuardOptions<Args, Awaited<Result>>,
    tool: Tool<Args, Result, Context>,
  ): Guarded<Args, Result, Context> {
    return guard(this.#home, action, options, tool);
  }

  /** Decides a call, given as an object or as JSON text. Whatever is wrong with it is a denial. */
  async authorize(call: Call | string | Uint8Array): Promise<Decision> {
    const { session, ledger } = this.#home;
    try {
      return decisionOf(await session.send({ op: "authorize", ledger }, callText(call)));
    } catch (error) {
      return denial(this.#home, error);
    }
  }

  /** Comes directly before the side effect, with the call that is about to run. It succeeds once. */
  async dispatch(reservation: string, call: Call | string | Uint8Array): Promise<Reservation> {
    let body: string;
    try {
      body = callText(call);
    } catch (error) {
      // The evaluator refuses this too, and so releases the reservation.
      await this.#send("dispatch", { reservation }, "null").catch(() => {});
      throw error;
    }
    return this.#send("dispatch", { reservation }, body);
  }

  /** Releases a reservation that was not dispatched. */
  cancel(reservation: string): Promise<Reservation> {
    return this.#send("cancel", { reservation });
  }

  /** Says how a dispatched call ended. */
  async settle(
    reservation: string,
    outcome: Outcome,
    options: { amount?: Amount | undefined } = {},
  ): Promise<Reservation> {
    return this.#send("settle", { reservation, outcome, amount: only(options, ["amount"]).amount });
  }

  /** Sets aside the budget and uses that the chain's leaf states. */
  async allocate(chain: string | Mandate): Promise<Balance> {
    return this.#send("allocate", {}, chainOf(chain));
  }

  /** Stops, for good, every chain that contains the target. */
  revoke(target: Target): Promise<Revocation> {
    return this.#send("revoke", { target: idOf(target) });
  }

  suspend(target: Target): Promise<Standing> {
    return this.#send("suspend", { target: idOf(target), suspended: true });
  }

  resume(target: Target): Promise<Standing> {
    return this.#send("suspend", { target: idOf(target), suspended: false });
  }

  balance(mandate: string | Mandate): Promise<Balance> {
    return this.#send("balance", { mandate: idOf(mandate) });
  }

  /** The balances from `mandate` down, or else of every root. */
  tree(mandate?: string | Mandate): Promise<Tree> {
    return this.#send("tree", { mandate: idOf(mandate) });
  }

  reservation(id: string): Promise<Reservation> {
    return this.#send("reservation", { reservation: id });
  }

  /** The calls that are dispatched or held, and wait for someone to settle them. */
  unsettled(): Promise<Reservation[]> {
    return this.#send("unsettled");
  }

  /** A past decision, by its id. */
  async explain(decision: string): Promise<Explanation> {
    const found = await this.#send<Explanation>("explain", { decision });
    return { ...found, allowed: found.effect === "allow" };
  }

  /** The latest events, oldest first. */
  events(last = 100): Promise<LedgerEvent[]> {
    return this.#send("events", { last });
  }

  roots(): Promise<string[]> {
    return this.#send("roots");
  }

  async addRoot(key: string | Key): Promise<void> {
    await this.#send("trust", { key: publicOf(key), trusted: true });
  }

  async removeRoot(key: string | Key): Promise<void> {
    await this.#send("trust", { key: publicOf(key), trusted: false });
  }

  /** Reserves a subject's name for these keys. */
  async registerAgent(subject: string, keys: readonly (string | Key)[]): Promise<void> {
    await this.#send("register_agent", { subject, keys: publicsOf(keys) });
  }

  /** Signs an approval of the call with this `inputDigest`, on the ledger's clock. */
  approve(key: Key, inputDigest: string, options: { ttl?: string | number } = {}): string {
    return signApproval(key, inputDigest, options, this.#home.ledger);
  }

  /** Closes the ledger, with its views and mandates. A view from `withAudience` closes only itself. */
  close(): Promise<void> {
    const view: Handle | undefined = this.#isView ? this.#home.ledger : undefined;
    return this.#home.session.close(view);
  }

  async #send<T>(op: string, fields: object = {}, body?: string): Promise<T> {
    const { session, ledger } = this.#home;
    return camelCased(await session.send({ op, ledger, ...fields }, body));
  }
}

function sessionFor(place: string | Store): Session {
  if (typeof place === "string") return new Session("file");
  if (typeof place?.begin === "function") return new Session(place);
  throw failure("MALFORMED", "ledger", "must be a path or a Store");
}

function idOf(target: Target | undefined): string | undefined {
  return target instanceof Mandate ? target.id : publicOf(target);
}

/** Left out, an audience would give the operator's view of the ledger. */
function required(audience: string): string {
  if (audience === undefined) throw failure("MALFORMED", "audience", "is required");
  return audience;
}
