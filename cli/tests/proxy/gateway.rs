//! A server that insists on its gateway.

use crate::office::*;
use mandat::{Denied, Envelope, Mapping, Reason, ToolCall, json::Value as Strict};
use serde_json::{Value, json};

/// What a tool's own server does with a request.
fn serve(office: &Office, request: &Value) -> Result<(), Denied> {
    let strict = |value| Strict::of(value).unwrap();
    let (params, mapping) = (&request["params"], Mapping::default());
    let args = strict(&params["arguments"]);
    let envelope = Envelope::read(&strict(&params["_meta"]["mandat/call"])).unwrap();
    let mut call = ToolCall::new(None, params["name"].as_str().unwrap(), &mapping, &args);
    (call.envelope, call.needs_gateway) = (Some(&envelope), true);
    office.ledger.with_audience(AUDIENCE).begin_tool(&call)?.commit(None).unwrap();
    Ok(())
}

#[test]
fn a_caller_that_goes_round_the_gateway_is_refused() {
    let office = Office::new();
    let (mut proxy, mut server) = office.proxy("--audience tools --gateway");
    let direct = serve(&office, &office.signed(call(1, "pay"))).unwrap_err();
    assert_eq!(direct.reason_codes, [Reason::GatewayRequired]);

    proxy.client.send(office.signed(call(2, "pay")));
    let got = server.next();
    assert_eq!((office.uses_left(), office.books()), (9, (0, vec![])), "it is only reserved");
    serve(&office, &got).unwrap();
    server.send(response(&got, done()));
    assert_eq!(proxy.client.next()["result"], done());
    assert!(serve(&office, &got).is_err(), "a reservation works once");

    let mut reused = office.signed(call(3, "wipe"));
    reused["params"]["_meta"]["mandat/call"]["reservation"] =
        got["params"]["_meta"]["mandat/call"]["reservation"].clone();
    assert_eq!(denial(&proxy.ask(reused)), "not_authorized");
    assert_eq!(office.books(), (1, vec![]));
}

#[test]
fn a_gateway_signs_with_the_mandate_that_it_holds_and_gives_back_what_was_not_dispatched() {
    let office = Office::new();
    let (mut proxy, mut server) = office.proxy(&format!("{HOLDING} --audience tools --gateway"));
    proxy.through(&mut server, call(1, "pay"), json!({"isError": true}));
    assert_eq!(office.uses_left(), 10);
    proxy.client.send(call(2, "pay"));
    serve(&office, &server.next()).unwrap();
}

#[test]
fn a_second_proxy_insists_for_a_server_that_knows_nothing() {
    let office = Office::new();
    let (inner, mut server) = office.proxy("--audience tools --needs-gateway --listen 0");
    let url = inner.logs("listening on ");
    let mut outer =
        Proxy::start(office.command(&format!("--audience tools --gateway --upstream {url}")));
    let signed = || office.signed(current(call(1, "pay")));
    assert_eq!(denial(&crate::web::post(&url, &[], &signed()).message()), "not_authorized");
    let (got, answer) = outer.through(&mut server, signed(), done());
    assert_eq!((&got["params"], &answer["result"]), (&current(call(1, "pay"))["params"], &done()));
    assert_eq!(office.books(), (1, vec![]));
}
