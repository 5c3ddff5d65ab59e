/** Sub-agents' mandates, kept so that a run which is resumed or retried finds the same ones. */

import type { Mandate, MandateTerms } from "../index.js";

/** With `share`, nothing is set aside. */
export type ChildTerms = MandateTerms & { share?: boolean };

/** Terms, or what gives them or a mandate. */
export type Delegation =
  | ChildTerms
  // biome-ignore lint/suspicious/noExplicitAny: only a framework knows the types of its tools
  | ((input: any, call: { parent: Mandate; id: string }) => Awaitable<ChildTerms | Mandate>);

type Awaitable<T> = T | PromiseLike<T>;

interface Family {
  expiresAt: number;
  children: Map<string, Promise<Mandate>>;
}

/** By the parent's id. */
const families = new Map<string, Family>();

export function childOf(
  parent: Mandate,
  id: string,
  delegation: Delegation,
  input: unknown,
): Promise<Mandate> {
  const { children } = families.get(parent.id) ?? found(parent);
  // A model may reuse an id for another task, which must not get this one's terms.
  const entry = `${id} ${JSON.stringify(input, (_, it) => (typeof it === "bigint" ? `${it}` : it))}`;
  let child = children.get(entry);
  if (!child) {
    child = make(parent, id, delegation, input, entry);
    children.set(entry, child);
    child.catch(() => children.delete(entry));
  }
  return child;
}

function found(parent: Mandate): Family {
  for (const [id, { expiresAt }] of families) {
    if (expiresAt * 1000 < Date.now()) families.delete(id);
  }
  const family: Family = { expiresAt: parent.authority.expiresAt, children: new Map() };
  families.set(parent.id, family);
  return family;
}

async function make(
  parent: Mandate,
  id: string,
  delegation: Delegation,
  input: unknown,
  handOff: string,
): Promise<Mandate> {
  const given =
    typeof delegation === "function" ? await delegation(input, { parent, id }) : delegation;
  if ("chain" in given) return given;
  const { share, ...terms } = { handOff, ...given };
  return share === true ? parent.share(terms) : parent.delegate(terms);
}
