//! Reads what the printer writes. Nothing is simplified, and nothing but the syntax is checked.

use rustc_hash::FxHashMap;

use super::fields::{BLANK_VARIABLE, Fields, Word, blank_data};
use crate::{Assumption, Data, Info, Inst, Op, Shader, Stage, Type, Value, fold};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

pub fn parse(text: &str) -> Result<Shader, ParseError> {
    let mut parser =
        Parser { shader: Shader::new(Info::new(Stage::Compute)), names: FxHashMap::default() };
    let at = |line: usize| move |message| ParseError { line: line + 1, message };
    // Arguments wait until every name is known, since header phis use later ones.
    let mut instructions = Vec::new();
    for (line, text) in text.lines().enumerate() {
        let code = text.split(';').next().unwrap_or(text);
        let words: Vec<&str> =
            code.split([' ', '\t', ',']).filter(|word| !word.is_empty()).collect();
        if !parser.declaration(&words).map_err(at(line))? {
            instructions.push((line, parser.instruction(&words).map_err(at(line))?));
        }
    }
    for (line, (value, words)) in instructions {
        parser.arguments(value, &words).map_err(at(line))?;
    }
    Ok(parser.shader)
}

struct Parser<'a> {
    shader: Shader,
    names: FxHashMap<&'a str, Value>,
}

fn read<T: Word>(mut blank: T, text: &str) -> Result<T, String> {
    blank.read(text).map(|()| blank).ok_or_else(|| format!("cannot read `{text}`"))
}

fn read_fields<T: Fields>(mut blank: T, words: &[&str]) -> Result<T, String> {
    for word in words {
        let read = word.split_once('=').and_then(|(name, text)| {
            blank.fields().into_iter().find(|field| field.0 == name)?.1.read(text)
        });
        read.ok_or_else(|| format!("cannot read the field `{word}`"))?;
    }
    Ok(blank)
}

impl<'a> Parser<'a> {
    /// Reads a line that is no instruction, or else returns false.
    fn declaration(&mut self, words: &[&str]) -> Result<bool, String> {
        let shader = &mut self.shader;
        match *words {
            [] => {}
            ["shader", stage, ref fields @ ..] => {
                shader.info = read_fields(Info::new(read(Stage::Compute, stage)?), fields)?;
            }
            ["float_mode", bits, ref fields @ ..] => {
                let mode =
                    &mut shader.info.float_modes[usize::from(read(Type::VOID, bits)?.bits / 32)];
                *mode = read_fields(*mode, fields)?;
            }
            ["variable", ref fields @ ..] => {
                shader.variables.push(read_fields(BLANK_VARIABLE, fields)?)
            }
            ["assume", max, op, ref fields @ ..] => {
                let op = read(Op::None, op)?;
                let data = read_fields(blank_data(op), fields)?;
                shader.assumptions.push(Assumption { op, data, max: read(0, max)? });
            }
            ["constant_data", digits] => {
                for start in (0..digits.len()).step_by(2) {
                    let byte =
                        digits.get(start..start + 2).and_then(|it| u8::from_str_radix(it, 16).ok());
                    shader.constant_data.push(byte.ok_or("constant data is not hexadecimal")?);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Appends an instruction, and returns it with the words of its arguments.
    fn instruction(&mut self, words: &[&'a str]) -> Result<(Value, Vec<&'a str>), String> {
        let (name, ty, words) = match *words {
            [result, "=", ref rest @ ..] => {
                let (name, ty) = result.split_once(':').ok_or("the result has no type")?;
                (Some(name), read(Type::VOID, ty)?, rest)
            }
            _ => (None, Type::VOID, words),
        };
        let (op, rest) = words.split_first().ok_or("the operation is missing")?;
        let mut inst = Inst::new(read(Op::None, op)?, ty, Data::None);
        let (mut args, mut fields) = (Vec::new(), Vec::new());
        for &word in rest {
            match word.split_once('=') {
                Some(("flags", flags)) => inst.flags = read(inst.flags, flags)?,
                Some(_) => fields.push(word),
                None => args.push(word),
            }
        }
        inst.data = read_fields(blank_data(inst.op), &fields)?;
        let value = self.shader.create(inst, &[]);
        self.shader.body.push(value);
        match name {
            Some(name) if self.names.insert(name, value).is_some() => {
                Err(format!("`{name}` is defined twice"))
            }
            _ => Ok((value, args)),
        }
    }

    fn arguments(&mut self, value: Value, words: &[&'a str]) -> Result<(), String> {
        let mut args = Vec::new();
        for &word in words {
            args.push(self.argument(word).ok_or_else(|| format!("`{word}` is no value"))?);
        }
        let arity = self.shader[value].op.info().arity.map_or(0, usize::from);
        args.resize(arity.max(args.len()), Value::NONE);
        self.shader.set_args(value, &args);
        Ok(())
    }

    fn argument(&mut self, word: &'a str) -> Option<Value> {
        if let Some(&known) = self.names.get(word) {
            return Some(known);
        }
        let (text, ty) = word.split_once(':').unwrap_or((word, "32"));
        let ty = read(Type::VOID, ty).ok()?;
        let constant =
            |ty: Type, bits: u64| Inst::new(Op::Const, ty, Data::Constant(bits & ty.mask()));
        let inst = match text {
            "_" => return Some(Value::NONE),
            "undef" => Inst::new(Op::Undef, ty, Data::None),
            "true" | "false" => constant(Type::BOOL, (text == "true").into()),
            _ => match (text.strip_prefix("0x"), text.parse::<i64>()) {
                (Some(digits), _) => constant(ty, u64::from_str_radix(digits, 16).ok()?),
                (_, Ok(integer)) => constant(ty, integer as u64),
                _ => constant(ty, fold::encode_float(text.parse().ok()?, ty.bits)),
            },
        };
        let value = self.shader.create(inst, &[]);
        self.names.insert(word, value);
        Some(value)
    }
}
