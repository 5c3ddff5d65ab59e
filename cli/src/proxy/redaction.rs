//! The `redact` obligation on an MCP result. It goes by field names, so what has none is left out.

use super::members::{Json, Members, list_at, object, text_at};
use super::message::{Answer, INTERNAL_ERROR, error, error_code};
use mandat::Obligation;
use mandat::json::{Value, to_text};

/// What says nothing of a tool's data.
const FRAME: [&str; 4] = ["resultType", "isError", "ttlMs", "cacheScope"];

pub fn apply(redactions: &[Obligation], answer: Answer) -> Answer {
    let withheld =
        |code| error(code, "the call ran, but its answer cannot be redacted, so do not repeat it");
    match answer {
        _ if redactions.is_empty() => answer,
        Ok(result) => redacted(redactions, result).ok_or_else(|| withheld(INTERNAL_ERROR)),
        Err(error) => Err(withheld(error_code(&error).unwrap_or(INTERNAL_ERROR))),
    }
}

fn redacted(redactions: &[Obligation], mut result: Members) -> Option<Members> {
    let mut kept = Members::default();
    for name in FRAME {
        result.remove(name).into_iter().for_each(|value| kept.insert(name, value));
    }
    let structured = result.remove("structuredContent").and_then(|it| without(redactions, it));
    let blocks = if result.get("contents").is_some() { "contents" } else { "content" };
    let mut texts: Vec<Json> =
        list_at(&result, &[blocks]).iter().filter_map(|it| block(redactions, it)).collect();
    if texts.is_empty() && (structured.is_some() || result.iter().any(has_data)) {
        let text = to_text(structured.as_ref()?).ok()?;
        texts.push(Value::Object(object([("type", "text".into()), ("text", text.into())])));
    }
    kept.insert(blocks, Value::Array(texts));
    structured.into_iter().for_each(|value| kept.insert("structuredContent", value));
    Some(kept)
}

fn has_data((name, value): (&str, &Json)) -> bool {
    name != "_meta" && *value != Value::Array(Vec::new())
}

/// A block whose text is a JSON object or list.
fn block(redactions: &[Obligation], block: &Json) -> Option<Json> {
    let block = block.object().ok()?;
    let data = Value::parse(text_at(block, &["text"])?.as_bytes()).ok()?.into_owned();
    let mut kept = object([("text", to_text(&without(redactions, data)?).ok()?.into())]);
    for name in ["type", "uri", "mimeType"] {
        block.get(name).into_iter().for_each(|value| kept.insert(name, value.clone()));
    }
    Some(Value::Object(kept))
}

fn without(redactions: &[Obligation], data: Json) -> Option<Json> {
    redactions.iter().try_fold(data, |data, it| it.redact(&data).ok().map(Value::into_owned))
}
