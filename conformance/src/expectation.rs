//! Compares an answer with what a step expects.

use anyhow::{Result, ensure};
use serde_json::Value;

pub fn check(expected: &Value, answer: &Value) -> Result<()> {
    ensure!(expected.get("error").is_some() || answer.get("error").is_none(), "got {answer}");
    for (name, wanted) in expected.as_object().into_iter().flatten() {
        let got = answer.get(name);
        ensure!(
            got.is_some_and(|got| matches(name, wanted, got)),
            "expected {name} {wanted}, got {answer}"
        );
    }
    if let (Some(effect), Some(_)) = (answer.get("effect"), answer.get("issues")) {
        let reserved = answer["reservation"].is_string();
        ensure!(
            reserved == (effect == "allow"),
            "an allow, and only that, has a reservation: {answer}"
        );
    }
    Ok(())
}

fn matches(name: &str, expected: &Value, got: &Value) -> bool {
    match (expected, got) {
        (Value::Object(fields), Value::Object(own)) if !fields.is_empty() => fields
            .iter()
            .all(|(name, field)| own.get(name).is_some_and(|got| matches(name, field, got))),
        (Value::Array(codes), Value::Array(own)) if name == "reason_codes" => {
            codes.len() == own.len() && codes.iter().all(|code| own.contains(code))
        }
        (Value::Array(issues), Value::Array(own)) if name == "issues" => {
            issues.iter().all(|issue| own.iter().any(|got| matches("", issue, got)))
        }
        (Value::Array(members), Value::Array(own)) => {
            members.len() == own.len()
                && members.iter().zip(own).all(|(member, got)| matches("", member, got))
        }
        (Value::Array(span), Value::Number(time)) if name == "retry_at" => {
            matches!(&span[..], [first, last] if (first.as_u64()..=last.as_u64()).contains(&time.as_u64()))
        }
        _ => expected == got,
    }
}

#[cfg(test)]
mod tests {
    use super::check;
    use serde_json::json;

    #[test]
    fn a_time_to_try_again_must_lie_in_its_span() {
        let passes = |time| check(&json!({"retry_at": [5, 6]}), &json!({"retry_at": time})).is_ok();
        assert_eq!(
            [None, Some(4), Some(5), Some(6), Some(7)].map(passes),
            [false, false, true, true, false]
        );
    }

    #[test]
    fn members_may_have_more_fields_but_a_list_no_more_members() {
        let passes = |list| check(&json!({"list": [{"a": 1}]}), &json!({"list": list})).is_ok();
        assert!(passes(json!([{"a": 1, "b": 2}])));
        assert!(!passes(json!([{"a": 2}])) && !passes(json!([{"a": 1}, {"a": 1}])));
    }

    #[test]
    fn an_empty_object_matches_only_an_empty_one() {
        assert!(check(&json!({"classes": {}}), &json!({"classes": {}})).is_ok());
        assert!(check(&json!({"classes": {}}), &json!({"classes": {"read": 1}})).is_err());
    }
}
