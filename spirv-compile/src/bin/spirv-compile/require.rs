//! `--require`: a budget that every shader must keep.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::str::FromStr;

use serde_json::Value;

use crate::outcome::Outcome;
use crate::table::{self, Column, Group};

const OPERATOR_SIGNS: [char; 4] = ['<', '>', '=', '!'];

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
        let (name, rest) = text.split_at(text.find(OPERATOR_SIGNS).unwrap_or(text.len()));
        let operator = OPERATORS
            .iter()
            .find_map(|(it, allowed)| Some((*allowed, rest.strip_prefix(it)?.trim())))
            // Otherwise every shader would meet `stage!==vert`.
            .filter(|(_, bound)| !bound.starts_with(OPERATOR_SIGNS));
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
        let found = if value.is_null() { "not known".into() } else { table::cell_text(&value) };
        let (title, name, text) = (outcome.full_title(), self.column.name, &self.text);
        (!self.is_met_by(&value))
            .then(|| format!("{title}: {name} is {found}, but {text} is required"))
    }

    /// What is not known meets none.
    fn is_met_by(&self, value: &Value) -> bool {
        let ordering = match value.as_str() {
            Some(text) => Some(text.to_lowercase().cmp(&self.bound.to_lowercase())),
            None => value.as_f64().and_then(|figure| figure.partial_cmp(&self.bound.parse().ok()?)),
        };
        ordering.is_some_and(|it| self.allowed.contains(&it))
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    #[test]
    fn a_condition_means_what_it_says_however_it_is_spaced() {
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..5000 {
            let column = table::COLUMNS.choose(&mut random).unwrap();
            let [figure, bound] = [(); 2].map(|()| random.random_range(-2..3));
            let meanings = [
                ("==", figure == bound),
                ("=", figure == bound),
                ("!=", figure != bound),
                ("<", figure < bound),
                ("<=", figure <= bound),
                (">", figure > bound),
                (">=", figure >= bound),
            ];
            let (operator, holds) = *meanings.choose(&mut random).unwrap();
            let [a, b, c, d] = [(); 4].map(|()| " ".repeat(random.random_range(0..3)));
            let name =
                if random.random() { column.name.into() } else { column.name.to_uppercase() };
            let text = format!("{a}{name}{b}{operator}{c}{bound}{d}");
            let is_text = column.group == Group::Text;
            let value = if is_text { figure.to_string().into() } else { Value::from(figure) };
            let is_valid = !is_text || !operator.starts_with(['<', '>']);
            let read = text.parse::<Requirement>().ok();
            let found =
                read.map(|it| (it.column.name, it.is_met_by(&value), it.is_met_by(&Value::Null)));
            assert_eq!(found, is_valid.then_some((column.name, holds, false)), "{text:?}");
        }
    }

    #[test]
    fn any_text_is_refused_or_has_one_comparison_and_a_bound_that_can_be_met() {
        let pieces = Vec::from_iter("<|>|=|!|=| |8|-|.|e|1e999|nan|vert|İ|\0|vgprs".split('|'));
        let (mut random, mut accepted) = (SmallRng::seed_from_u64(2), 0);
        for _ in 0..20_000 {
            let mut text = String::from(*["stage", "vgprs", ""].choose(&mut random).unwrap());
            text.extend(
                (0..random.random_range(0..5)).map(|_| *pieces.choose(&mut random).unwrap()),
            );
            let Ok(read) = text.parse::<Requirement>() else { continue };
            accepted += 1;
            let comparison = text.chars().skip_while(|it| !OPERATOR_SIGNS.contains(it));
            let comparison =
                String::from_iter(comparison.take_while(|it| OPERATOR_SIGNS.contains(it)));
            assert!(OPERATORS.contains(&(&*comparison, read.allowed)), "{text:?}");
            let bound = match read.column.group {
                Group::Text => Value::from(&*read.bound),
                _ => Value::from(read.bound.parse::<f64>().unwrap()),
            };
            assert_eq!(read.is_met_by(&bound), read.allowed.contains(&Equal), "{text:?}");
        }
        assert!(accepted > 100, "{accepted}");
    }
}
