//! Specialization constants, from `--spec ID=VALUE` and from a state file.

use std::str::FromStr;

use anyhow::{Context, Result, anyhow};
use spirv_compile::reflection::{Numeric, SpecializationConstant};
use spirv_compile::state_file::StateFile;
use spirv_compile::{Source, Stage};

#[derive(Clone, Debug)]
pub struct Specialization {
    pub id: u32,
    value: Literal,
    text: String,
}

#[derive(Clone, Copy, Debug)]
enum Literal {
    Boolean(bool),
    Integer(i128),
    /// Written in hexadecimal: the very bits, whatever the type.
    Bits(u64),
    Float(f64),
}

impl FromStr for Specialization {
    type Err = &'static str;

    fn from_str(argument: &str) -> Result<Self, Self::Err> {
        let (id, text) = argument.split_once('=').ok_or("expected ID=VALUE, such as 0=64")?;
        let id = id.parse().map_err(|_| "the ID must be the constant's SpecId, a number")?;
        let bits = text.strip_prefix("0x").and_then(|digits| u64::from_str_radix(digits, 16).ok());
        let value = (bits.map(Literal::Bits))
            .or(text.parse().ok().map(Literal::Boolean))
            .or(text.parse().ok().map(Literal::Integer))
            .or(text.parse().ok().map(Literal::Float))
            .ok_or("the VALUE must be an integer, a float, true or false")?;
        Ok(Self { id, value, text: text.into() })
    }
}

pub fn of_stage(state: &StateFile, stage: Stage) -> Result<Vec<Specialization>> {
    let parse =
        |text: String| text.parse().map_err(|problem| anyhow!("specialization {text}: {problem}"));
    state.stage(stage).into_iter().flat_map(|table| table.specialization()).map(parse).collect()
}

/// Each id with the bits of its value, in the type that the module gives it. The last of an id wins,
/// and the arguments come after the file, and that after those that the source has.
pub fn resolve(
    arguments: &[Specialization],
    state: Option<&StateFile>,
    source: &Source,
) -> Result<Vec<(u32, u64)>> {
    let from_file = state.zip(source.stage).map(|(state, stage)| of_stage(state, stage));
    let given = &[&from_file.transpose()?.unwrap_or_default(), arguments].concat();
    if given.is_empty() {
        return Ok(source.specialization.to_vec());
    }
    let declared = declared_constants(given, source)?;
    let mut resolved = std::collections::BTreeMap::from_iter(source.specialization.iter().copied());
    for Specialization { id, value, text } in given {
        let Some(constant) = declared.iter().find(|constant| constant.id == *id) else {
            // As in Vulkan this is no error, so that one setting serves a whole folder.
            continue;
        };
        let bits = value.bits(constant.numeric, constant.bits).with_context(|| {
            format!(
                "specialization constant {id} is {}, which cannot hold {text}",
                type_name(constant.numeric, constant.bits)
            )
        })?;
        resolved.insert(*id, bits);
    }
    Ok(resolved.into_iter().collect())
}

/// A module may be invalid with its defaults, such as an array of no elements. Then the values are
/// tried as they look.
fn declared_constants(
    given: &[Specialization],
    source: &Source,
) -> Result<Vec<SpecializationConstant>> {
    let reflection = spirv_compile::reflect(source).or_else(|_| {
        let as_it_looks = |given: &Specialization| {
            let bits =
                given.value.bits(Numeric::Signed, 64).or(given.value.bits(Numeric::Float, 32));
            (given.id, bits.or(given.value.bits(Numeric::Unsigned, 1)).unwrap_or(0))
        };
        let guesses: Vec<_> = given.iter().map(as_it_looks).collect();
        let mut source = *source;
        source.specialization = &guesses;
        spirv_compile::reflect(&source)
    })?;
    Ok(reflection.specialization_constants)
}

pub fn type_name(numeric: Numeric, bits: u8) -> String {
    match numeric {
        _ if bits == 1 => "bool".into(),
        Numeric::Float => format!("f{bits}"),
        Numeric::Signed => format!("i{bits}"),
        Numeric::Unsigned => format!("u{bits}"),
    }
}

impl Literal {
    /// `None` if the type cannot hold it.
    fn bits(self, numeric: Numeric, size: u8) -> Option<u64> {
        let mask = u64::MAX >> (64 - size);
        match (self, numeric) {
            (Self::Boolean(value), _) => (size == 1).then_some(value.into()),
            // Vulkan takes any bits but zeros as true.
            (Self::Bits(bits), _) if size == 1 => Some((bits != 0).into()),
            (Self::Bits(bits), _) => (bits <= mask).then_some(bits),
            (Self::Integer(value), _) if size == 1 => {
                matches!(value, 0 | 1).then_some(value as u64)
            }
            (Self::Integer(value), Numeric::Float) => Self::Float(value as f64).bits(numeric, size),
            (Self::Integer(value), _) => {
                let least = if numeric == Numeric::Signed { -1 << (size - 1) } else { 0 };
                (least..=least + i128::from(mask)).contains(&value).then_some(value as u64 & mask)
            }
            (Self::Float(value), Numeric::Float) => match size {
                16 => Some(half::f16::from_f64(value).to_bits().into()),
                32 => Some((value as f32).to_bits().into()),
                64 => Some(value.to_bits()),
                _ => None,
            },
            (Self::Float(_), _) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_takes_its_constants_type() {
        let bits = |text: &str, numeric, size| {
            format!("0={text}").parse::<Specialization>().unwrap().value.bits(numeric, size)
        };
        assert_eq!(bits("2", Numeric::Float, 32), Some(0x4000_0000));
        assert_eq!(bits("0.5", Numeric::Float, 16), Some(0x3800));
        assert_eq!(bits("-128", Numeric::Signed, 8), Some(0x80));
        assert_eq!(bits("0xff", Numeric::Signed, 8), Some(0xff));
        assert_eq!(bits("true", Numeric::Unsigned, 1), Some(1));
        assert_eq!(bits("18446744073709551615", Numeric::Unsigned, 64), Some(u64::MAX));
        for (text, numeric) in [
            ("128", Numeric::Signed),
            ("-1", Numeric::Unsigned),
            ("1.5", Numeric::Signed),
            ("true", Numeric::Signed),
        ] {
            assert_eq!(bits(text, numeric, 8), None, "{text}");
        }
    }
}
