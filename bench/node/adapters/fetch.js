// The client and the handler together, with no socket between them.

export async function pairs({ ledger, mandate, audience, load }) {
  const { guardHandler, signingFetch } = await load("mandat/fetch");
  const origin = "http://localhost";
  const echo = async (request) => new Response((await request.json()).text);
  const calling = (send) => async (args) => {
    const headers = { "content-type": "application/json" };
    const request = new Request(origin, { method: "POST", headers, body: JSON.stringify(args) });
    const text = await (await send(request)).text();
    if (text.length !== args.text.length) throw new Error(text);
  };
  const fetch = guardHandler(ledger, { routes: { "POST /": { action: "echo" } } }, echo);
  const send = signingFetch({ origin, audience, mandate, actions: { "POST /": "echo" }, fetch });
  return [{ name: "fetch, client and handler", bare: calling(echo), guarded: calling(send) }];
}
