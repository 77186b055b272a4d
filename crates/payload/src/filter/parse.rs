//! Turns a filter's JSON into patterns, and names the place of any mistake.

use std::{borrow::Cow, cmp::Ordering, collections::BTreeSet};

use carteiro_model::{Reason, Refusal, limits};

use super::{Condition, Pattern, Scalar, Test};
use crate::{Json, json::Parsed};

/// `depth` is how many objects are around `json`.
pub(super) fn pattern(json: &Json<'_>, path: &str, depth: usize) -> Result<Pattern, Refusal> {
    let mut pattern = Pattern::default();
    match json.parsed() {
        Parsed::Object(_) if depth == limits::FILTER_DEPTH => {
            return Err(Reason::TooDeep { max: limits::FILTER_DEPTH }.on(path));
        }
        Parsed::Object(members) => {
            for (name, operand) in members {
                let shown = String::from_utf8_lossy(&name.0);
                let path = format!("{path}.{shown}");
                match shown.starts_with('$') {
                    true => pattern.add(&shown, operand, &path, depth + 1)?,
                    false => {
                        pattern.tests.push(Test::Member((*name.0).into(), self::pattern(operand, &path, depth + 1)?))
                    }
                }
            }
        }
        Parsed::List(_) => pattern.add("$or", json, path, depth)?,
        _ => pattern.add("$eq", json, path, depth)?,
    }
    Ok(pattern)
}

impl Pattern {
    fn add(&mut self, operator: &str, operand: &Json<'_>, path: &str, depth: usize) -> Result<(), Refusal> {
        let needs = |expected: &str| Reason::BadOperand { name: operator.into(), expected: expected.into() }.on(path);
        let one = || {
            scalar(operand).map(|it| BTreeSet::from([it])).ok_or_else(|| needs("a text, a number, true, false or null"))
        };
        let several = || {
            let scalars: Option<BTreeSet<_>> =
                operand.elements().and_then(|elements| elements.iter().map(scalar).collect());
            scalars.ok_or_else(|| needs("a list of texts, numbers, true, false or null"))
        };
        let compare = |accepts: fn(Ordering) -> bool| match scalar(operand) {
            Some(bound @ (Scalar::Number(_) | Scalar::Text(_))) => Ok(Test::Compare(accepts, bound)),
            _ => Err(needs("a number or a text")),
        };
        let text = || match scalar(operand) {
            Some(Scalar::Text(text)) => Ok(text.into()),
            _ => Err(needs("a text")),
        };
        let patterns = || {
            let is_usable =
                |elements: &&[Json<'_>]| !elements.is_empty() && elements.iter().all(|it| it.elements().is_none());
            let elements = operand.elements().filter(is_usable);
            let elements = elements.ok_or_else(|| needs("a list of one or more patterns, none of which is a list"))?;
            let one = |(index, element)| pattern(element, &format!("{path}[{index}]"), depth);
            elements.iter().enumerate().map(one).collect::<Result<_, _>>()
        };
        let one_of = |scalars| Self { tests: vec![Test::OneOf(scalars)], ..Self::default() };
        let none_of = |scalars| Condition::Not(one_of(scalars).into());
        // A list of plain values is one look-up, however long it is.
        let alternatives = || match several() {
            Ok(scalars) if !scalars.is_empty() => Ok(vec![one_of(scalars)]),
            _ => patterns(),
        };
        match operator {
            "$eq" => self.tests.push(Test::OneOf(one()?)),
            "$in" => self.tests.push(Test::OneOf(several()?)),
            "$gt" => self.tests.push(compare(Ordering::is_gt)?),
            "$gte" => self.tests.push(compare(Ordering::is_ge)?),
            "$lt" => self.tests.push(compare(Ordering::is_lt)?),
            "$lte" => self.tests.push(compare(Ordering::is_le)?),
            "$startsWith" => self.tests.push(Test::StartsWith(text()?)),
            "$endsWith" => self.tests.push(Test::EndsWith(text()?)),
            "$neq" => self.conditions.push(none_of(one()?)),
            "$nin" => self.conditions.push(none_of(several()?)),
            "$and" => self.conditions.push(Condition::All(patterns()?)),
            "$or" => self.conditions.push(Condition::Any(alternatives()?)),
            "$not" => self.conditions.push(Condition::Not(pattern(operand, path, depth)?.into())),
            "$exist" => match scalar(operand) {
                Some(Scalar::Bool(wanted)) => self.conditions.push(Condition::Exists(wanted)),
                _ => return Err(needs("true or false")),
            },
            _ => {
                return Err(
                    Reason::UnknownOperator { name: operator.chars().take(limits::NAME_LENGTH).collect() }.on(path)
                );
            }
        }
        Ok(())
    }
}

fn scalar(json: &Json<'_>) -> Option<Scalar<'static>> {
    Some(match Scalar::of(json)? {
        Scalar::Null => Scalar::Null,
        Scalar::Bool(flag) => Scalar::Bool(flag),
        Scalar::Number(number) => Scalar::Number(Cow::Owned(number.is_exact().then(|| number.into_owned())?)),
        Scalar::Text(text) => Scalar::Text(Cow::Owned(text.into_owned())),
    })
}
