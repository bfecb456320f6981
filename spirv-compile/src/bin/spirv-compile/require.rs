//! `--require`: a budget that every shader must keep.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::str::FromStr;

use crate::outcome::Outcome;
use crate::table::{self, Column, Group};

/// Each with how a figure may compare to the bound. The longer come first.
const OPERATORS: [(&str, &[Ordering]); 7] = [
    (">=", &[Greater, Equal]),
    ("<=", &[Less, Equal]),
    ("==", &[Equal]),
    ("!=", &[Less, Greater]),
    (">", &[Greater]),
    ("<", &[Less]),
    ("=", &[Equal]),
];

#[derive(Clone)]
pub struct Requirement {
    pub column: &'static Column,
    allowed: &'static [Ordering],
    bound: String,
    text: String,
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, rest) = text.split_at(text.find(['<', '>', '=', '!']).unwrap_or(text.len()));
        let operator = OPERATORS
            .iter()
            .find_map(|(it, allowed)| Some((*allowed, rest.strip_prefix(it)?.trim())));
        let (allowed, bound) = operator
            .ok_or("expected a column, a comparison and a value, in quotes: 'waves_per_simd>=8'")?;
        let column = table::COLUMNS.iter().find(|it| it.name.eq_ignore_ascii_case(name.trim()));
        let column = column.ok_or_else(|| {
            format!("the column must be one of {}", Vec::from_iter(table::names()).join(", "))
        })?;
        if column.group == Group::Text {
            if allowed.contains(&Less) != allowed.contains(&Greater) {
                return Err(format!("{} is text, which only == and != compare", column.name));
            }
        } else if !bound.parse().is_ok_and(f64::is_finite) {
            return Err(format!("{} is a number, and {bound:?} is not", column.name));
        }
        Ok(Self { column, allowed, bound: bound.into(), text: text.trim().into() })
    }
}

impl Requirement {
    /// How a shader that compiled breaks it, if it does.
    pub fn breach(&self, outcome: &Outcome) -> Option<String> {
        outcome.compiled()?;
        let value = (self.column.cell)(outcome);
        let ordering = match value.as_str() {
            Some(text) => Some(text.to_lowercase().cmp(&self.bound.to_lowercase())),
            None => value.as_f64().and_then(|figure| figure.partial_cmp(&self.bound.parse().ok()?)),
        };
        let found = if value.is_null() { "not known".into() } else { table::cell_text(&value) };
        let (title, name, text) = (outcome.full_title(), self.column.name, &self.text);
        (!ordering.is_some_and(|it| self.allowed.contains(&it)))
            .then(|| format!("{title}: {name} is {found}, but {text} is required"))
    }
}
