//! Each matcher's subset rule against the model, on random pairs of a parent and a child.

use crate::forger::Holder;
use crate::matcher_model::{allows, completed};
use crate::scene::Scene;
use crate::subsumption::seeded;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use serde_json::{Value, json};
use std::cell::Cell;

const PAIRS: u32 = 128;

/// Matchers of one kind, and enough values to tell any two of them apart.
struct Kind {
    matchers: BoxedStrategy<Value>,
    values: Vec<Value>,
}

impl Kind {
    fn new<T: serde::Serialize + std::fmt::Debug>(
        test: &'static str,
        operands: impl Strategy<Value = T> + 'static,
        values: impl serde::Serialize,
    ) -> Kind {
        let matchers = operands.prop_map(move |operand| json!({test: operand})).boxed();
        Kind { matchers, values: serde_json::from_value(json!(values)).unwrap() }
    }

    fn of_patterns(test: &'static str, patterns: Vec<String>, values: Vec<String>) -> Kind {
        Kind::new(test, prop::collection::vec(select(patterns), 1..=3), values)
    }
}

/// Every string that takes one part from each list.
fn joined(parts: &[&[&str]]) -> Vec<String> {
    let mut all = parts.iter().fold(vec![String::new()], |starts, part| {
        starts
            .iter()
            .flat_map(|start| part.iter().map(move |end| format!("{start}{end}")))
            .collect()
    });
    all.sort();
    all.dedup();
    all
}

fn one_of() -> Kind {
    let listed = vec![json!(1), json!("1"), json!(true), json!([1]), json!({"a": 1})];
    Kind::new("one_of", subsequence(listed.clone(), 0..=4), [listed, vec![json!(2)]].concat())
}

fn none_of() -> Kind {
    let listed = subsequence(vec![json!(1), json!(2), json!("1"), json!("a")], 1..=4);
    Kind::new("none_of", listed, json!([1, 2, 3, "1", "a", "b", true]))
}

fn bounds(
    lower: &'static [&str],
    upper: &'static [&str],
    numbers: Vec<Value>,
) -> impl Strategy<Value = Value> + use<> {
    let edges = (select(lower), select(upper), subsequence(numbers, 2), 0..3);
    edges.prop_map(|(lower, upper, numbers, stated)| match stated {
        0 => json!({lower: numbers[1]}),
        1 => json!({upper: numbers[0]}),
        _ => json!({lower: numbers[0], upper: numbers[1]}),
    })
}

fn range() -> Kind {
    let numbers = vec![json!(-10), json!("-1.5"), json!(0), json!(0.5), json!("2"), json!(10)];
    let values: Vec<_> = (-44..=44).map(|quarters| f64::from(quarters) / 4.0).collect();
    let texts = values.iter().map(|value| json!(value.to_string()));
    let values: Vec<_> = values.iter().map(|value| json!(value)).chain(texts).collect();
    Kind::new("range", bounds(&["min", "above"], &["max", "below"], numbers), values)
}

fn length() -> Kind {
    let values = (0..6).flat_map(|count| [json!("é".repeat(count)), json!(vec![0; count])]);
    let counts = (0..5).map(Value::from).collect();
    Kind::new("length", bounds(&["min"], &["max"], counts), values.collect::<Vec<_>>())
}

fn under() -> Kind {
    let (top, segment) = (&["/no-such-folder"][..], &["", "/a", "/ab"][..]);
    let paths = joined(&[top, segment, segment, &["", "/c", "2", "/../c"]]);
    Kind::of_patterns("under", joined(&[top, &segment[1..], segment]), paths)
}

const HOST_PATTERNS: &[&str] =
    &["*", "*.example.com", "*.a.example.com", "a.example.com", "example.com"];
const HOSTS: &[&str] =
    &["example.com", "a.example.com", "ba.example.com", "b.a.example.com", "example.com.test"];

fn url_hosts_and_paths() -> Kind {
    let sites = joined(&[&["https://"], HOST_PATTERNS, &["", "/v1", "/v1/a", "/v10"]]);
    let urls = joined(&[&["https://"], HOSTS, &["", "/v1", "/v1/a", "/v1/ab", "/v10", "/v2"]]);
    Kind::of_patterns("url", sites, urls)
}

fn url_schemes_and_ports() -> Kind {
    let sites = joined(&[&["http", "https"], &["://example.com"], &["", ":80", ":443"]]);
    Kind::of_patterns("url", sites.clone(), sites)
}

fn cidr() -> Kind {
    let blocks = (29..=32).flat_map(|prefix| {
        (0..8).step_by(1 << (32 - prefix)).map(move |start| format!("10.0.0.{start}/{prefix}"))
    });
    let blocks = blocks.filter(|block| !block.ends_with("/32") || block.as_str() < "10.0.0.2");
    Kind::of_patterns("cidr", blocks.collect(), (0..10).map(|n| format!("10.0.0.{n}")).collect())
}

fn mail_domain() -> Kind {
    Kind::of_patterns("mail_domain", joined(&[HOST_PATTERNS]), joined(&[&["ann@"], HOSTS]))
}

fn glob() -> Kind {
    let globs = joined(&[&["", "a", "b", "*"][..]; 4]);
    Kind::of_patterns("glob", globs, joined(&[&["", "a", "b", "c"][..]; 4]))
}

fn each() -> Kind {
    let Kind { matchers, values } = mail_domain();
    let lists = values.iter().flat_map(|it| [json!([it]), json!([values[0], it])]);
    Kind::new("each", matchers, lists.chain([json!([])]).collect::<Vec<_>>())
}

fn optional() -> Kind {
    let tests = (subsequence(vec![1, 2], 1..=2), any::<bool>());
    let tests =
        tests.prop_map(|(listed, optional)| json!({"one_of": listed, "optional": optional}));
    let matchers = prop_oneof![1 => Just(json!("any")), 4 => tests].boxed();
    Kind { matchers, values: vec![json!(null), json!(1), json!(2), json!(3)] }
}

fn fields() -> Kind {
    let Kind { matchers, values } = optional();
    let objects = values.iter().flat_map(|a| values.iter().map(move |b| json!({"a": a, "b": b})));
    let objects = objects.chain(values.iter().flat_map(|it| [json!({"a": it}), json!({"b": it})]));
    let named = prop::collection::btree_map(select(&["a", "b"][..]), matchers, 0..=2);
    Kind::new("fields", named, objects.chain([json!({})]).collect::<Vec<_>>())
}

fn limiting(matcher: &Value) -> Value {
    json!({"constraints": {"args": {"pay": {"it": matcher}}}})
}

fn is_allowed(scene: &Scene, holder: &Holder, value: &Value) -> bool {
    let verdict = scene.pay(holder, 0).args(json!({"it": value})).verdict();
    assert!(matches!(&*verdict, "allow" | "ARGUMENT_NOT_ALLOWED"), "{verdict}");
    verdict == "allow"
}

/// `must_refuse` says whether a child that allows more by itself is refused, or else both apply.
fn check_pairs(parents: &Kind, children: &Kind, pairs: u32, must_refuse: bool) -> [u32; 2] {
    let (scene, counts) = (Scene::in_memory(), [Cell::new(0), Cell::new(0)]);
    let values = [&parents.values[..], &children.values].concat();
    let inputs = (&parents.matchers, &children.matchers, any::<Index>());
    let result = seeded(pairs).run(&inputs, |(parent, child, pick)| {
        let root = scene.root(limiting(&parent));
        let (leaf, whole) = (root.child(limiting(&child)), completed(&child, &parent));
        let mut groups = [[(); 2]; 2].map(|row| row.map(|()| Vec::new()));
        for value in &values {
            groups[usize::from(allows(&parent, value))][usize::from(allows(&whole, value))]
                .push(value);
        }
        let (beyond, within) = (&groups[0][1], &groups[1][1]);

        let answer = scene.allocate(&leaf);
        let accepted = answer == "ok";
        counts[usize::from(accepted)].update(|count| count + 1);
        prop_assert!(accepted || answer == "AUTHORITY_AMPLIFICATION", "{answer}");
        // A child that allows nothing at all may be refused for a bound outside its parent's.
        if !(beyond.is_empty() && within.is_empty()) {
            prop_assert_eq!(accepted, beyond.is_empty() || !must_refuse, "{:?}", beyond.first());
        }
        for value in groups.iter().flatten().filter(|it| !it.is_empty()).map(|it| *pick.get(it)) {
            prop_assert_eq!(is_allowed(&scene, &root, value), allows(&parent, value), "{}", value);
            if accepted {
                let both = allows(&parent, value) && allows(&whole, value);
                prop_assert_eq!(is_allowed(&scene, &leaf, value), both, "{}", value);
            }
        }
        Ok(())
    });
    result.unwrap();
    counts.map(Cell::into_inner)
}

macro_rules! exact_subset_rules {
    ($($kind:ident)*) => {
        mod a_child_is_refused_exactly_if_it_allows_more {
            $(#[test]
            fn $kind() {
                let counts = super::check_pairs(&super::$kind(), &super::$kind(), super::PAIRS, true);
                assert!(counts.iter().all(|count| *count >= 8), "refused and accepted: {counts:?}");
            })*
        }
    };
}

exact_subset_rules! {
    one_of none_of range length under url_hosts_and_paths url_schemes_and_ports cidr mail_domain
    glob each fields optional
}

fn unlike_kinds() -> [Kind; 8] {
    [none_of(), range(), length(), under(), url_hosts_and_paths(), cidr(), mail_domain(), glob()]
}

#[test]
fn a_list_of_values_is_compared_exactly_with_any_test() {
    for parents in unlike_kinds().into_iter().chain([each(), fields()]) {
        let listed = prop::collection::vec(select(parents.values.clone()), 1..=2);
        check_pairs(&parents, &Kind::new("one_of", listed, [(); 0]), 16, true);
    }
}

#[test]
fn tests_that_cannot_be_compared_both_apply() {
    let kinds = unlike_kinds();
    for (a, parents) in kinds.iter().enumerate() {
        for (_, children) in kinds.iter().enumerate().filter(|(b, _)| a != *b) {
            assert_eq!(check_pairs(parents, children, 2, false), [0, 2]);
        }
    }
}
