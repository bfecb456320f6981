//! Writes a shader as text. Values are numbered in order, so equal code prints the same.

use std::fmt::{self, Display, Formatter};

use super::fields::{BLANK_VARIABLE, Fields, Word, blank_data};
use crate::{Data, FloatMode, Info, Op, Properties, Shader, Type, Value, fold};

/// Deeper code is indented no further, which keeps the text linear in the shader.
const MAX_INDENT: usize = 32;
/// Integers beyond this, either way, are written in hexadecimal.
const MAX_DECIMAL: i64 = 65536;

impl Display for Shader {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write_header(self, out)?;
        let mut names = vec![None; self.value_count()];
        for (name, value) in self.body.iter().filter(|&&it| self[it].ty != Type::VOID).enumerate() {
            names[value.index()] = Some(name);
        }
        let mut depth = 0usize;
        for &value in &self.body {
            let op = self[value].op;
            depth = depth.saturating_sub(matches!(op, Op::Else | Op::EndIf | Op::EndLoop).into());
            write!(out, "{:1$}", "", 2 * depth.min(MAX_INDENT))?;
            write_instruction(self, value, &names, out)?;
            depth += usize::from(matches!(op, Op::If | Op::Else | Op::Loop));
        }
        Ok(())
    }
}

fn write_header(shader: &Shader, out: &mut Formatter<'_>) -> fmt::Result {
    let info = &shader.info;
    writeln!(out, "shader {}{}", info.stage.write(), changed(info.clone(), Info::new(info.stage)))?;
    for bits in
        [16, 32, 64].into_iter().filter(|&bits| info.float_mode(bits) != FloatMode::default())
    {
        writeln!(out, "float_mode {bits}{}", changed(info.float_mode(bits), FloatMode::default()))?;
    }
    for &variable in &shader.variables {
        writeln!(out, "variable{}", changed(variable, BLANK_VARIABLE))?;
    }
    for it in &shader.assumptions {
        writeln!(
            out,
            "assume {} {}{}",
            it.max,
            it.op.write(),
            changed(it.data, blank_data(it.op))
        )?;
    }
    for row in shader.constant_data.chunks(32) {
        let digits: String = row.iter().map(|byte| format!("{byte:02x}")).collect();
        writeln!(out, "constant_data {digits}")?;
    }
    Ok(())
}

/// The fields in which `value` differs from `blank`, each after a space.
fn changed<T: Fields>(mut value: T, mut blank: T) -> String {
    let pairs = value.fields().into_iter().zip(blank.fields());
    pairs
        .filter(|((_, field), (_, blank))| field.write() != blank.write())
        .map(|((name, field), _)| format!(" {name}={}", field.write()))
        .collect()
}

fn write_instruction(
    shader: &Shader,
    value: Value,
    names: &[Option<usize>],
    out: &mut Formatter<'_>,
) -> fmt::Result {
    let (inst, args) = (&shader[value], shader.args(value));
    if let Some(name) = names[value.index()] {
        write!(out, "%{name}:{} = ", inst.ty.write())?;
    }
    out.write_str(inst.op.info().name)?;
    let present = args.iter().rposition(|&arg| arg != Value::NONE).map_or(0, |last| last + 1);
    for (index, &arg) in args[..present].iter().enumerate() {
        out.write_str(if index == 0 { " " } else { ", " })?;
        let source = &shader[arg];
        match (source.data, names[arg.index()]) {
            (_, Some(name)) => write!(out, "%{name}")?,
            (Data::Constant(bits), _) => {
                let is_float =
                    inst.op.is(Properties::FLOAT) && !(index == 1 && inst.op.takes_count());
                write_constant(bits, source.ty, is_float, out)?;
            }
            _ if source.op == Op::Undef => write!(out, "undef:{}", source.ty.write())?,
            _ if arg == Value::NONE => out.write_str("_")?,
            _ => write!(out, "%missing{}", arg.0)?,
        }
    }
    out.write_str(&changed(inst.data, blank_data(inst.op)))?;
    if !inst.flags.is_empty() {
        write!(out, " flags={}", inst.flags.write())?;
    }
    if let Some(location) =
        (inst.line.0 as usize).checked_sub(1).and_then(|at| shader.locations.get(at))
    {
        write!(out, " ; line {}", location.line)?;
    }
    writeln!(out)
}

fn write_constant(bits: u64, ty: Type, is_float: bool, out: &mut Formatter<'_>) -> fmt::Result {
    if ty == Type::BOOL {
        return write!(out, "{}", bits != 0);
    }
    let (float, signed) = (fold::decode_float(bits, ty.bits), fold::sign_extend(bits, ty.bits));
    let short = format!("{:?}", float as f32);
    let reads_back =
        |text: &str| text.parse().is_ok_and(|it| fold::encode_float(it, ty.bits) == bits);
    if is_float && float.is_finite() {
        out.write_str(&if reads_back(&short) { short } else { format!("{float:?}") })?;
    } else if (-MAX_DECIMAL..=MAX_DECIMAL).contains(&signed) {
        write!(out, "{signed}")?;
    } else {
        write!(out, "{bits:#x}")?;
    }
    if ty == Type::B32 { Ok(()) } else { write!(out, ":{}", ty.write()) }
}
