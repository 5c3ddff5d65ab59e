//! Puts a number in the place of each value that follows from the ledger's randomness.

use serde_json::Value;
use std::collections::HashMap;

/// Ids, and what is signed with a nonce or made from an id.
const DRAWN: [&str; 9] = [
    "id",
    "reservation",
    "mandate",
    "evaluated_chain",
    "input_digest",
    "acknowledge",
    "chain",
    "proof",
    "approval",
];

/// Numbers them in the order in which they first appear.
#[derive(Default)]
pub struct Numbering(HashMap<String, usize>);

impl Numbering {
    pub fn apply(&mut self, answer: &Value) -> Value {
        let mut answer = answer.clone();
        for name in DRAWN {
            answer.get_mut(name).into_iter().for_each(|value| self.number(value));
        }
        answer
    }

    fn number(&mut self, value: &mut Value) {
        match value {
            Value::String(text) => {
                let next = self.0.len();
                *value = format!("#{}", self.0.entry(text.clone()).or_insert(next)).into();
            }
            Value::Array(members) => members.iter_mut().for_each(|member| self.number(member)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Numbering;
    use serde_json::json;

    #[test]
    fn ids_may_differ_but_only_one_to_one() {
        let numbered = |ids: [&str; 2]| {
            let mut numbering = Numbering::default();
            ids.map(|id| numbering.apply(&json!({"reservation": id})))
        };
        assert_eq!(numbered(["a", "b"]), numbered(["c", "d"]));
        assert_ne!(numbered(["a", "a"]), numbered(["c", "d"]));
    }
}
