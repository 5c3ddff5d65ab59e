//! The `when` and the `unless` of a rule. Whatever cannot be evaluated counts against the call.

use super::Situation;
use crate::json::{Fields, Object, Value};
use crate::matcher::AmountRange;
use crate::{Agent, Amount, Error, Fact, Facts, Matcher, Matchers, Names, Text, json};
use alloc::{collections::BTreeMap, vec::Vec};

/// What a condition comes to. A conjunction is the least of its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Truth {
    No,
    /// It hangs on a look-up that failed.
    Pending,
    /// It hangs on a value that is missing or unreadable.
    Unknown,
    Yes,
}

/// Which part of a rule the conditions are. That decides how a list counts, always against the call:
/// one member is enough for `when`, and `unless` needs all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    When,
    Unless,
}

#[derive(Debug)]
pub(super) enum Condition {
    Resource(Matcher),
    Names(fn(&Facts) -> &Fact<Names>, Matcher),
    Money(fn(&Facts) -> &Fact<Amount>, AmountRange),
    Usage(BTreeMap<Text, AmountRange>),
    Currency(Matcher),
    Purpose(Matcher),
    Principal(Matcher),
    Agent { id: Option<Matcher>, version: Option<Matcher> },
    Attributes(Matchers),
    Scores(Matchers),
}

impl Condition {
    pub fn read_all(value: &Value) -> Result<Vec<Condition>, Error> {
        use Condition as C;
        let mut fields = Fields::of(value)?;
        let mut matcher =
            |name| fields.optional(name, |value| Matcher::read(value).and_then(literal));
        let (id, version) = (matcher("agent"), matcher("agent_version"));
        let of_names = [
            matcher("resource").map(C::Resource),
            matcher("counterparty").map(|it| C::Names(|facts| &facts.counterparty, it)),
            matcher("destination").map(|it| C::Names(|facts| &facts.destination, it)),
            matcher("currency").map(C::Currency),
            matcher("purpose").map(C::Purpose),
            matcher("principal").map(C::Principal),
            (id.is_some() || version.is_some()).then_some(C::Agent { id, version }),
        ];
        let of_values = [
            fields.optional("amount", range).map(|it| C::Money(|facts| &facts.amount, it)),
            fields.optional("unit_price", range).map(|it| C::Money(|facts| &facts.unit_price, it)),
            fields.optional("usage", |meters| json::map(some(meters)?, range)).map(C::Usage),
            fields.optional("attributes", attributes).map(C::Attributes),
            fields.optional("scores", |all| Matchers::read(some(all)?)).map(C::Scores),
        ];
        some(value)?;
        fields.finish(|| Some(of_names.into_iter().chain(of_values).flatten().collect()))
    }

    /// Whether this part lets its rule apply.
    pub fn all(conditions: &[Condition], side: Side, situation: &Situation) -> Truth {
        let each = conditions.iter().map(|condition| condition.truth(side, situation));
        side.join(each)
    }

    /// For `unless` this is already the negation: `Yes` if the exception does not hold.
    fn truth(&self, side: Side, situation: &Situation) -> Truth {
        let Situation { facts, state, .. } = situation;
        let text = |matcher: &Matcher, text: Option<&str>| {
            side.of_match(matcher, text.map(Value::from).as_ref())
        };
        let named = |matchers: &Matchers, values: &Object| {
            side.join(matchers.iter().map(|(name, matcher)| match values.get(name) {
                None if state.failed.is_some() => Truth::Pending,
                value => side.of_match(matcher, value),
            }))
        };
        let names =
            |matcher: &Matcher,
             fact: &Fact<Names>,
             as_listed: for<'n> fn(&Matcher, &'n str) -> &'n str| match fact {
                Fact::Value(names) => {
                    any(names.iter().map(|name| text(matcher, Some(as_listed(matcher, name)))))
                }
                Fact::None => side.of(matcher.matches(None).is_ok()),
                Fact::Absent => Truth::Unknown,
            };
        let within = |range: &AmountRange, amount: Option<Amount>| {
            amount.map_or(Truth::Unknown, |amount| side.of(range.contains(amount)))
        };
        match self {
            // As in a mandate, a resource that is listed stands for all that is inside it.
            Condition::Resource(matcher) => names(matcher, &facts.resource, Matcher::listed_above),
            Condition::Names(fact, matcher) => names(matcher, fact(facts), |_, name| name),
            Condition::Money(fact, range) => match fact(facts) {
                Fact::None => within(range, Some(Amount::ZERO)),
                fact => within(range, fact.value().copied()),
            },
            Condition::Usage(meters) => {
                side.join(meters.iter().map(|(name, range)| within(range, facts.of_meter(name))))
            }
            Condition::Currency(matcher) => text(matcher, facts.currency.as_deref()),
            Condition::Purpose(matcher) => text(matcher, situation.purpose),
            Condition::Principal(matcher) => text(matcher, Some(situation.principal)),
            Condition::Agent { id, version } => {
                let is = |agent: &Agent| {
                    let parts =
                        [(id, Some(agent.id.as_str())), (version, agent.version.as_deref())];
                    side.join(parts.into_iter().filter_map(|(matcher, value)| {
                        matcher.as_ref().map(|matcher| text(matcher, value))
                    }))
                };
                // A rule follows an agent into all that it delegates; an exception does not.
                match side {
                    Side::When => any(situation.agents_above.iter().chain(situation.agent).map(is)),
                    Side::Unless => situation.agent.map_or(Truth::Yes, is),
                }
            }
            Condition::Attributes(matchers) => named(matchers, &state.attributes),
            Condition::Scores(matchers) => named(matchers, &state.scores),
        }
    }
}

impl Side {
    fn of(self, holds: bool) -> Truth {
        if holds == (self == Side::When) { Truth::Yes } else { Truth::No }
    }

    fn of_match(self, matcher: &Matcher, value: Option<&Value>) -> Truth {
        match matcher.matches(value) {
            Err(miss) if !miss.certain => Truth::Unknown,
            outcome => self.of(outcome.is_ok()),
        }
    }

    /// Every `when` must hold for the rule to apply, and it is enough that one `unless` does not.
    fn join(self, parts: impl Iterator<Item = Truth>) -> Truth {
        match self {
            Side::When => {
                let mut least = Truth::Yes;
                for part in parts {
                    least = least.min(part);
                    if least == Truth::No {
                        break;
                    }
                }
                least
            }
            Side::Unless => any(parts),
        }
    }
}

fn any(parts: impl Iterator<Item = Truth>) -> Truth {
    parts.max().unwrap_or(Truth::No)
}

/// A rule on `"supplier:*"` as a plain value would never apply.
fn literal(matcher: Matcher) -> Result<Matcher, Error> {
    match matcher.lists_wildcard() {
        true => {
            Err(Error::malformed("lists a value with \"*\", which is no wildcard there: use glob"))
        }
        false => Ok(matcher),
    }
}

fn attributes(value: &Value) -> Result<Matchers, Error> {
    let matchers = Matchers::read(some(value)?)?;
    matchers.iter().try_for_each(|(name, it)| {
        literal(it.clone()).map(drop).map_err(|error| error.under_key(name))
    })?;
    Ok(matchers)
}

fn range(value: &Value) -> Result<AmountRange, Error> {
    let cure = "takes a range alone, such as {\"range\": {\"above\": 1000}}";
    value.object()?.get("range").ok_or_else(|| Error::malformed(cure))?;
    Matcher::read(value)?.as_range().ok_or_else(|| Error::malformed(cure))
}

/// An empty `unless` would always hold, and switch its rule off.
fn some<'v, 'a>(value: &'v Value<'a>) -> Result<&'v Value<'a>, Error> {
    match value.object()?.is_empty() {
        true => Err(Error::malformed("has no condition: add one, or remove it")),
        false => Ok(value),
    }
}
