import { setImmediate as tick } from "node:timers/promises";

/** A store in a Map. Each step yields to the event loop, and the one named in `failing` fails. */
export class MapStore {
  records = new Map();
  failing;
  open = 0;
  #turn = Promise.resolve();

  async begin() {
    await this.#step("begin");
    const previous = this.#turn;
    let next;
    this.#turn = new Promise((resolve) => {
      next = resolve;
    });
    await previous;
    this.open++;
    const end = () => {
      this.open--;
      next();
    };
    return {
      get: async (keys) => {
        await this.#step("get");
        return keys.map((key) => this.records.get(key) ?? null);
      },
      list: async ({ after, before, limit }) =>
        [...this.records.keys()]
          .filter((key) => key > after && key < before)
          .sort()
          .slice(0, limit),
      commit: async (changes) => {
        await this.#step("commit");
        for (const [key, value] of Object.entries(changes)) {
          if (value === null) this.records.delete(key);
          else this.records.set(key, value);
        }
        end();
      },
      rollback: async () => end(),
    };
  }

  async #step(name) {
    await tick();
    if (this.failing === name) throw new Error(`${name} is broken`);
  }
}
