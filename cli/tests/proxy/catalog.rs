//! Drafting a catalog.

use crate::office::*;
use mandat::{Bundle, Risk};
use serde_json::json;

#[test]
fn a_draft_has_every_page_and_believes_a_hint_only_when_told_to() {
    let office = Office::new();
    for (options, risk) in [("", Risk::Critical), ("--trust-hints", Risk::Read)] {
        let (proxy, mut server) = office.proxy(&format!("--draft-catalog --json {options}"));
        server.answer(json!({"supportedVersions": ["2026-07-28"]}));
        let look = json!({"name": "look", "annotations": {"readOnlyHint": true}});
        server.answer(json!({"tools": [look], "nextCursor": "2"}));
        assert_eq!(server.answer(json!({"tools": [{"name": "pay"}]}))["params"]["cursor"], "2");
        let draft = proxy.client.next();
        assert_eq!(draft["tools"]["pay"]["risk"], "critical");
        let bundle = Bundle::parse(draft.to_string()).unwrap();
        assert_eq!(bundle.risk_of("look"), risk);
        assert_eq!(bundle.mapping("look").is_some(), risk == Risk::Read);
    }
}
