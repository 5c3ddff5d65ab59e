//! Money is exact, or it is refused.

use crate::forger::outcome;
use mandat_core::{Amount, Error};
use proptest::test_runner::{Config, RngSeed, TestRunner};

const LARGEST: &str = "999999999999999999.999999999";

fn amount(text: &str) -> Amount {
    text.parse().unwrap()
}

fn shown(result: Result<Amount, Error>) -> Option<String> {
    result.ok().map(|amount| amount.to_string())
}

#[test]
fn decimals_compare_by_value_and_keep_every_digit() {
    assert_eq!(amount("5"), amount("5.00"));
    assert!(amount("10") > amount("9.999999999"));
    for text in ["0", "0.000000001", "1.05", "100", LARGEST] {
        assert_eq!(amount(text).to_string(), text);
    }
}

#[test]
fn a_decimal_has_one_grammar() {
    let words = "-1 -0 +1 01 00.5 1. .5 1.2.3 1e2 1E+2 10,000 1_000 NaN inf \u{661} 1.+5 \
                 1000000000000000000 0.0000000001 1.0000000000";
    for text in words.split(' ').chain(["", " 1", "1\n"]) {
        assert_eq!(outcome(text.parse::<Amount>()), "MALFORMED", "{text:?}");
    }
}

#[test]
fn a_number_is_taken_exactly_or_refused() {
    for (literal, expected) in [
        ("1E+2", Some("100")),
        ("4200.50", Some("4200.5")),
        ("1e-9", Some("0.000000001")),
        (LARGEST, Some(LARGEST)),
        ("1e-10", None),
        ("1e18", None),
        ("-1", None),
        ("1.00000000000000000000000000000001", None),
        ("1.00000000000000000000000000000001e2", None),
        ("1e-2147483648", None),
        ("1e99999999999", None),
    ] {
        assert_eq!(shown(Amount::from_number(literal)).as_deref(), expected, "{literal}");
    }
}

#[test]
fn price_times_quantity_never_rounds() {
    for (price, quantity, expected) in [
        ("840.00", "5", Some("4200")),
        ("0.1", "3", Some("0.3")),
        (LARGEST, "1", Some(LARGEST)),
        (LARGEST, "0", Some("0")),
        ("0.000000001", "0.5", None),
        ("99999999999999999.999999999", "1.000000001", None),
        ("1000000000", "1000000000", None),
        (LARGEST, LARGEST, None),
    ] {
        assert_eq!(
            shown(amount(price).times(amount(quantity))).as_deref(),
            expected,
            "{price} * {quantity}"
        );
    }
}

#[test]
fn any_price_in_cents_times_any_count_agrees_with_integer_arithmetic() {
    let euros = |cents: u128| format!("{}.{:02}", cents / 100, cents % 100).parse::<Amount>().ok();
    let config =
        Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let result =
        TestRunner::new(config).run(&(0..10_u128.pow(15), 0..400_000_u32), |(cents, count)| {
            assert_eq!(
                euros(cents).unwrap().times(count.into()).ok(),
                euros(cents * u128::from(count))
            );
            Ok(())
        });
    result.unwrap();
}
