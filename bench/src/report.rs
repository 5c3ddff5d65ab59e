//! The Markdown table, and the targets under it.

use crate::mandat_rows::{DURABLE, DURABLE_GUARDED, KNOWN, KNOWN_8, KNOWN_32, KNOWN_ONE};
use crate::mandat_rows::{LARGE, NEW_LEAF, TEN_RULES, THOUSAND_RULES, UNSEEN};
use crate::tenuo_rows::{DECODED, WIRE};
use mandat_bench::cpu;
use mandat_bench::floors::{TRANSACTION, VERIFY};
use mandat_bench::rounds::Timings;

const LEAST_SPEED_OVER_TENUO: f64 = 6.0;
const MOST_TIME_OVER_VERIFY: f64 = 1.25;
const MOST_TIME_OVER_TEN_RULES: f64 = 1.2;

pub fn print(timings: &Timings) {
    println!("CPU: {}.", cpu::name());
    println!("dalek path: {} (Tenuo's older dalek: {}).", cpu::mandat_path(), cpu::tenuo_path());
    println!("Each time is the median of the means of {} interleaved rounds.\n", timings.rounds);
    print_table(timings);
    print_chain_targets(timings);
    print_policy_target(timings);
}

fn print_table(timings: &Timings) {
    println!("| work | time | x verify_strict | compared |");
    println!("|---|--:|--:|---|");
    for &(row, seconds) in &timings.rows {
        let floors = timings.seconds(VERIFY).map(|floor| format!("{:.2}", seconds / floor));
        let compared: Vec<_> = baselines(row)
            .iter()
            .filter_map(|&(other, label)| Some(compare(seconds, timings.seconds(other)?, label)))
            .collect();
        let (micros, floors) = (seconds * 1e6, floors.unwrap_or_default());
        println!("| {row} | {micros:.1} µs | {floors} | {} |", compared.join("; "));
    }
}

/// The rows that it makes sense to compare `row` with, and a short name for each.
fn baselines(row: &str) -> &'static [(&'static str, &'static str)] {
    const TENUO: (&str, &str) = (WIRE, "Tenuo from bytes");
    match row {
        KNOWN | KNOWN_ONE => &[TENUO, (DECODED, "Tenuo decoded")],
        NEW_LEAF | UNSEEN => &[TENUO],
        KNOWN_8 | KNOWN_32 | LARGE | TEN_RULES => &[(KNOWN, "the known 3 links")],
        THOUSAND_RULES => &[(TEN_RULES, "the 10 rules")],
        DURABLE | DURABLE_GUARDED => &[(TRANSACTION, "a bare transaction")],
        _ => &[],
    }
}

fn compare(seconds: f64, baseline: f64, label: &str) -> String {
    if seconds < baseline {
        format!("{:.2}x as fast as {label}", baseline / seconds)
    } else {
        format!("{:.2}x the time of {label}", seconds / baseline)
    }
}

fn print_chain_targets(timings: &Timings) {
    let [Some(known), Some(tenuo), Some(floor)] =
        [KNOWN, WIRE, VERIFY].map(|row| timings.seconds(row))
    else {
        return;
    };
    let (speed, time) = (tenuo / known, known / floor);
    println!("\nTargets for a known chain of 3 links:\n");
    println!(
        "- at least {LEAST_SPEED_OVER_TENUO}x as fast as Tenuo from wire bytes: {speed:.2}x, {}",
        verdict(speed >= LEAST_SPEED_OVER_TENUO)
    );
    println!(
        "- at most {MOST_TIME_OVER_VERIFY}x one verify_strict: {time:.3}x, {}",
        verdict(time <= MOST_TIME_OVER_VERIFY)
    );
}

fn print_policy_target(timings: &Timings) {
    let [Some(ten), Some(thousand)] = [TEN_RULES, THOUSAND_RULES].map(|row| timings.seconds(row))
    else {
        return;
    };
    let time = thousand / ten;
    println!("\nTarget for 1,000 rules over 100 actions, ten of which apply:\n");
    println!(
        "- at most {MOST_TIME_OVER_TEN_RULES}x those ten alone: {time:.3}x, {}",
        verdict(time <= MOST_TIME_OVER_TEN_RULES)
    );
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "missed" }
}
