// An agent that may read one folder and fetch from one path of one site.

import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Denied, Key, Ledger } from "mandat";

// A pretend company: some files, and a site.
const home = await mkdtemp(join(tmpdir(), "company-"));
const reports = join(home, "reports");
await mkdir(reports);
await writeFile(join(reports, "stock.txt"), "12 sensors");
await writeFile(join(home, "salaries.txt"), "not for agents");
await symlink(join(home, "salaries.txt"), join(reports, "shortcut.txt"));
const server = createServer((_, response) => response.end("840 EUR"));
await once(server.listen(0, "127.0.0.1"), "listening");
const site = `http://127.0.0.1:${server.address().port}`;

const org = Key.generate();
const ledger = Ledger.memory({ roots: [org] });
const analyst = await ledger.issue(org, {
  subject: "agent:analyst",
  sponsor: "team:finance",
  ttl: "1h",
  actions: ["file.read", "http.get"],
  args: {
    "file.read": { path: { under: reports } },
    "http.get": { url: { url: `${site}/prices` } },
  },
});

const read = ledger.guard("file.read", { readOnly: true }, ({ path }) => readFile(path, "utf8"));
const get = ledger.guard("http.get", { readOnly: true }, async ({ url }, { signal }) => {
  // A redirect would lead to a URL that nobody checked.
  return (await fetch(url, { redirect: "error", signal })).text();
});

async function show(label, call) {
  try {
    console.log(`${label}: ${await analyst.run(call)}`);
  } catch (error) {
    if (!(error instanceof Denied)) throw error;
    console.log(`${label}: ${error.reasonCodes.join(", ")}`);
  }
}

await show("a report", () => read({ path: join(reports, "stock.txt") }));
await show("a link that leads out", () => read({ path: join(reports, "shortcut.txt") }));
await show("the prices", () => get({ url: `${site}/prices/TS-200` }));
await show("another path", () => get({ url: `${site}/admin` }));

server.close();
await rm(home, { recursive: true });
