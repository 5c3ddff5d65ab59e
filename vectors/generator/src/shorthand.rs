//! Statements that stand for several others.

use crate::json::{Fields, Json};
use crate::syntax::{self, Statement};
use anyhow::{Context, Result, bail};

/// The plain statements that this one stands for.
pub fn expand(statement: Statement) -> Result<Vec<Statement>> {
    match statement.verb.as_str() {
        "match" => matching(statement.given.fields),
        "narrow" => narrowing(statement.given.fields),
        "policy" => policy(statement),
        _ => Ok(vec![statement]),
    }
}

/// Tries each value against a mandate's matcher, and against the same one in a deny rule. Only the
/// rule tells a value that fails from one that is unreadable.
fn matching(mut fields: Fields) -> Result<Vec<Statement>> {
    let matcher = fields.take("v").context("it has no matcher")?;
    let mut statements = vec![limiting("root", matcher.clone())?];
    let (mut cases, mut results) = (Vec::new(), Vec::new());
    for (kind, values) in fields.0 {
        let (decision, effect) = match kind.as_str() {
            "pass" => ("allow", "deny"),
            "fail" => ("ARGUMENT_NOT_ALLOWED", "allow"),
            "unreadable" => ("ARGUMENT_NOT_ALLOWED", "deny"),
            _ => bail!("a match has no {kind}"),
        };
        for value in members(values)? {
            statements.push(calling(&value, decision)?);
            let name = format!("{kind} {}", cases.len() + 1);
            let case = Fields::default().with("name", Json::Text(name));
            results.push(Json::Object(case.clone().with("effect", Json::text(effect))));
            cases.push(Json::Object(
                case.with("action", Json::text("pay"))
                    .with("state", nested(&["attributes", "v"], value))
                    .with("expect", Json::text(effect)),
            ));
        }
    }
    let rule = syntax::fields("name=r actions=any effect=deny")?
        .with("when", nested(&["attributes", "v"], matcher));
    let bundle = syntax::fields("version=1")?
        .with("rules", Json::List(vec![Json::Object(rule)]))
        .with("cases", Json::List(cases));
    let mut test = with("test_bundle", "bundle", Json::Object(bundle))?;
    test.expected.fields = Fields::default().with("cases", Json::List(results));
    statements.push(test);
    Ok(statements)
}

/// Signs a child for each matcher that is `within` the root's or `wider`, and calls with one value.
fn narrowing(mut fields: Fields) -> Result<Vec<Statement>> {
    let mut statements = vec![limiting("root", fields.take("v").context("it has no matcher")?)?];
    let value = fields.take("value").context("it has no value")?;
    for (kind, matchers) in fields.0 {
        let decision = match kind.as_str() {
            "within" => "allow",
            "wider" => "AUTHORITY_AMPLIFICATION",
            _ => bail!("a narrowing has no {kind}"),
        };
        for matcher in members(matchers)? {
            statements.extend([limiting("link under=root", matcher)?, calling(&value, decision)?]);
        }
    }
    Ok(statements)
}

/// Signs a bundle and activates it, with the token of its diff if it is `acknowledged`.
fn policy(Statement { mut given, expected, .. }: Statement) -> Result<Vec<Statement>> {
    let name = given.words.pop().unwrap_or("policy".into());
    let acknowledged = given.fields.take("acknowledged");
    let mut bundle = Statement::parse(&format!("bundle {name}"))?;
    bundle.given.fields = given.fields;
    let mut activate = Statement::parse(&format!("activate_policy bundle=${name}"))?;
    activate.expected = expected;
    let mut statements = vec![bundle];
    if acknowledged.is_some() {
        statements.push(Statement::parse(&format!("diff_policy diff bundle=${name}"))?);
        activate.given.fields.0.push(("acknowledge".into(), Json::text("${diff.acknowledge}")));
    }
    statements.push(activate);
    Ok(statements)
}

fn limiting(link: &str, matcher: Json) -> Result<Statement> {
    with(link, "args", nested(&["pay", "v"], matcher))
}

/// Raw text in such a value must be canonical as it stands.
fn calling(value: &Json, decision: &str) -> Result<Statement> {
    let args = nested(&["v"], value.clone());
    let canonical = Json::Text(args.sorted().to_string());
    let mut call = with(&format!("authorize => {decision}"), "args", args)?;
    call.given.fields.0.push(("canonical".into(), canonical));
    Ok(call)
}

fn with(statement: &str, name: &str, value: Json) -> Result<Statement> {
    let mut statement = Statement::parse(statement)?;
    statement.given.fields.0.push((name.into(), value));
    Ok(statement)
}

fn nested(path: &[&str], value: Json) -> Json {
    path.iter().rfold(value, |value, name| Json::Object(Fields::default().with(name, value)))
}

fn members(list: Json) -> Result<Vec<Json>> {
    match list {
        Json::List(members) => Ok(members),
        other => bail!("{other} is not a list"),
    }
}
