//! What a matcher means, written as plainly as can be and with none of the core's code.

use serde_json::{Map, Value};
use std::net::Ipv4Addr;

pub fn allows(matcher: &Value, value: &Value) -> bool {
    let Value::Object(tests) = matcher else { return true };
    if value.is_null() {
        return matcher["optional"] == true;
    }
    tests.iter().all(|(test, operand)| passes(test, operand, value))
}

/// The child, with the bounds and fields that it leaves out taken from its parent.
pub fn completed(child: &Value, parent: &Value) -> Value {
    let mut completed = child.clone();
    for test in ["range", "length", "fields"] {
        let (Some(Value::Object(ours)), Value::Object(theirs)) =
            (completed.get_mut(test), &parent[test])
        else {
            continue;
        };
        for (name, inherited) in theirs {
            let twin = match name.as_str() {
                "min" => "above",
                "above" => "min",
                "max" => "below",
                "below" => "max",
                field => field,
            };
            if !ours.contains_key(name) && !ours.contains_key(twin) {
                ours.insert(name.clone(), inherited.clone());
            }
        }
    }
    completed
}

fn passes(test: &str, operand: &Value, value: &Value) -> bool {
    let listed = || operand.as_array().unwrap().iter();
    let any_pattern = |matches: fn(&str, &str) -> Option<bool>| {
        let matches = |text| listed().any(|it| matches(it.as_str().unwrap(), text) == Some(true));
        value.as_str().is_some_and(matches)
    };
    match (test, value) {
        ("optional", _) => true,
        ("one_of", _) => listed().any(|it| it == value),
        ("none_of", _) => {
            let same_type = |it| std::mem::discriminant(it) == std::mem::discriminant(value);
            listed().any(same_type) && listed().all(|it| it != value)
        }
        ("range", _) => number(value).is_some_and(|number| in_range(operand, number)),
        ("length", Value::String(text)) => in_range(operand, text.chars().count() as f64),
        ("length", Value::Array(items)) => in_range(operand, items.len() as f64),
        ("under", _) => any_pattern(|folder, path| Some(is_under(folder, path))),
        ("url", _) => any_pattern(on_site),
        ("cidr", _) => any_pattern(in_block),
        ("mail_domain", _) => any_pattern(at_domain),
        ("glob", _) => any_pattern(|glob, text| Some(is_like(glob.as_bytes(), text.as_bytes()))),
        ("each", Value::Array(items)) => items.iter().all(|item| allows(operand, item)),
        ("fields", Value::Object(object)) => has_fields(operand.as_object().unwrap(), object),
        _ => false,
    }
}

/// The tests use only quarters, which a float holds exactly.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

fn in_range(range: &Value, it: f64) -> bool {
    let holds =
        |name, test: fn(&f64, &f64) -> bool| number(&range[name]).is_none_or(|n| test(&it, &n));
    holds("min", f64::ge)
        && holds("above", f64::gt)
        && holds("max", f64::le)
        && holds("below", f64::lt)
}

fn is_under(folder: &str, path: &str) -> bool {
    format!("{path}/").starts_with(&format!("{folder}/")) && !path.contains("..")
}

fn is_host(pattern: &str, host: &str) -> bool {
    pattern.strip_prefix('*').map_or(pattern == host, |end| host.ends_with(end))
}

fn on_site(site: &str, url: &str) -> Option<bool> {
    fn parts(url: &str) -> Option<[&str; 4]> {
        let (scheme, rest) = url.split_once("://")?;
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let usual = if scheme == "https" { "443" } else { "80" };
        let (host, port) = authority.split_once(':').unwrap_or((authority, usual));
        Some([scheme, host, port, path])
    }
    let (site, url) = (parts(site)?, parts(url)?);
    let same_service = (site[0], site[2]) == (url[0], url[2]);
    Some(same_service && is_host(site[1], url[1]) && is_under(site[3], url[3]))
}

fn in_block(block: &str, address: &str) -> Option<bool> {
    let (start, prefix) = block.split_once('/')?;
    let bits = |text: &str| Some(format!("{:032b}", text.parse::<Ipv4Addr>().ok()?.to_bits()));
    Some(bits(address)?.starts_with(&bits(start)?[..prefix.parse().ok()?]))
}

fn at_domain(domain: &str, address: &str) -> Option<bool> {
    Some(is_host(domain, address.split_once('@')?.1))
}

fn is_like(glob: &[u8], text: &[u8]) -> bool {
    match glob {
        [] => text.is_empty(),
        [b'*', rest @ ..] => (0..=text.len()).any(|skip| is_like(rest, &text[skip..])),
        [first, rest @ ..] => text.first() == Some(first) && is_like(rest, &text[1..]),
    }
}

fn has_fields(fields: &Map<String, Value>, object: &Map<String, Value>) -> bool {
    object.keys().all(|name| fields.contains_key(name))
        && fields.iter().all(|(name, it)| allows(it, object.get(name).unwrap_or(&Value::Null)))
}
