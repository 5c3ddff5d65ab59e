//! Seeded random scenarios: played once on a reference driver, and then replayed on every driver.
//!
//! They show that the languages agree, where the vectors show that they are right.

mod numbering;
mod player;
mod terms;

use crate::{Driver, Suite};
use anyhow::{Result, ensure};
use numbering::Numbering;
use player::Player;
use serde_json::Value;
use std::collections::BTreeMap;
use std::{fmt, ops::Range};

const MOVES: usize = 80;

/// What a run of scenarios must meet, or it shows little.
const ALLOWS_IN_EACH: usize = 5;
const KINDS_OF_REFUSAL: usize = 30;

/// The requests of one seed, with the reference's answers.
pub struct Scenario {
    pub(crate) seed: u64,
    transcript: Vec<(Value, Value)>,
}

/// How often a run of scenarios met each outcome.
#[derive(Default)]
pub struct Reach {
    scenarios: usize,
    requests: usize,
    allows: usize,
    refusals: BTreeMap<String, usize>,
}

impl Scenario {
    /// Plays one scenario for each seed.
    pub fn record(
        suite: &Suite,
        seeds: Range<u64>,
        reference: &mut Driver,
    ) -> Result<Vec<Scenario>> {
        seeds.map(|seed| Scenario::play(suite, seed, reference)).collect()
    }

    fn play(suite: &Suite, seed: u64, driver: &mut Driver) -> Result<Scenario> {
        let mut player = Player::new(suite, seed, driver)?;
        (0..MOVES).try_for_each(|_| player.make_a_move())?;
        Ok(Scenario { seed, transcript: player.finish()? })
    }

    pub(crate) fn replay(&self, driver: &mut Driver) -> Result<()> {
        for (number, (request, expected)) in (1..).zip(&self.transcript) {
            agree(number, request, &driver.ask(request)?, expected)?;
        }
        Ok(())
    }

    /// Makes the same moves with the driver's own ids, which must match the reference's one to one.
    pub(crate) fn play_again(&self, suite: &Suite, driver: &mut Driver) -> Result<()> {
        let again = Scenario::play(suite, self.seed, driver)?.transcript;
        let (mut own, mut reference) = (Numbering::default(), Numbering::default());
        for (number, ((request, answer), (_, expected))) in
            (1..).zip(again.iter().zip(&self.transcript))
        {
            agree(number, request, &own.apply(answer), &reference.apply(expected))?;
        }
        ensure!(again.len() == self.transcript.len(), "it is not as long as the reference's");
        Ok(())
    }
}

fn agree(number: usize, request: &Value, answer: &Value, expected: &Value) -> Result<()> {
    ensure!(
        answer == expected,
        "request {number}, {}: got {answer}, but the reference has {expected}, for {request}",
        request["do"]
    );
    Ok(())
}

impl Reach {
    /// Counts what the reference answered.
    pub fn of(scenarios: &[Scenario]) -> Reach {
        let mut reach = Reach { scenarios: scenarios.len(), ..Reach::default() };
        for (request, answer) in scenarios.iter().flat_map(|scenario| &scenario.transcript) {
            reach.requests += 1;
            let allowed = answer["effect"] == "allow" || answer["ran"] == true;
            reach.allows += usize::from(allowed && request["do"] != "explain");
            let codes = answer.get("error").unwrap_or(answer)["reason_codes"].as_array();
            for code in codes.into_iter().flatten().filter_map(Value::as_str) {
                *reach.refusals.entry(code.into()).or_default() += 1;
            }
        }
        reach
    }

    /// Fails if the scenarios seldom get through, or are always refused in the same few ways.
    pub fn check(&self) -> Result<()> {
        let enough = self.allows >= ALLOWS_IN_EACH * self.scenarios
            && self.refusals.len() >= KINDS_OF_REFUSAL;
        ensure!(enough, "the scenarios reach too little: {self}: {:?}", self.refusals);
        Ok(())
    }
}

impl fmt::Display for Reach {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Reach { scenarios, requests, allows, refusals } = self;
        let kinds = refusals.len();
        write!(
            f,
            "{scenarios} scenarios, {requests} requests, {allows} allows, {kinds} kinds of refusal"
        )
    }
}
