//! A terse listing: arguments by name, other temporaries numbered in order, and only the fields
//! that are set.

use std::fmt::Write;

use amdgpu::isa::{Fields, Flat};

use crate::ir::{Bank, Inst, Kind, Op, Operand, Program};

/// Marks the store that keeps a case's result alive, which is left out.
pub const SINK_OFFSET: i16 = 2048;

pub fn listing(program: &Program, arguments: &[&str]) -> String {
    let [scalars, vectors, insts @ ..] = &program.blocks[0].insts[..] else {
        panic!("a program starts with its arguments");
    };
    let mut names = vec![String::new(); program.temp_count()];
    for def in scalars.defs.iter().chain(&vectors.defs) {
        names[def.temp().unwrap().index()] = arguments[def.reg.index() % 256 / 8].to_owned();
    }
    let is_sink =
        |inst: &Inst| matches!(inst.fields, Fields::Flat(Flat { offset: SINK_OFFSET.., .. }));
    let end = insts.iter().position(is_sink).unwrap_or(insts.len());
    let sink_address = insts.get(end).map(|sink| sink.srcs[1]);
    let (mut text, mut count) = (String::new(), 0);
    for inst in insts[..end]
        .iter()
        .filter(|inst| inst.defs.first().copied() != sink_address || inst.defs.is_empty())
    {
        for def in &inst.defs {
            if let Some(temp) = def.temp() {
                names[temp.index()] =
                    format!("{}{count}", if def.bank == Bank::Vector { 'v' } else { 's' });
                count += 1;
            }
        }
        let name = inst.opcode().map_or_else(|| format!("{:?}", inst.op), |it| it.to_string());
        let operands = inst.defs.iter().chain(&inst.srcs).map(|&it| operand(it, program, &names));
        let tied =
            if inst.tied.is_some() && matches!(inst.op, Op::Machine(_)) { " tied" } else { "" };
        let line = format!(
            "{name} {}{}{tied}",
            operands.collect::<Vec<_>>().join(", "),
            fields(inst.fields)
        );
        writeln!(text, "{}", line.trim_end()).unwrap();
    }
    text
}

fn operand(operand: Operand, program: &Program, names: &[String]) -> String {
    match (operand.kind, operand.constant_bits()) {
        (Kind::Temp(temp), _) if operand.dwords == program.class(temp).dwords => {
            names[temp.index()].clone()
        }
        (Kind::Temp(temp), _) => format!("{}.{}", names[temp.index()], operand.offset),
        (Kind::Literal(crate::ir::Bits(bits)), _) => format!("{bits:#x}"),
        (_, Some(bits)) if (-16..=64).contains(&(bits as i32)) => (bits as i32).to_string(),
        (_, Some(bits)) => format!("{:?}", f32::from_bits(bits)),
        (Kind::WaveVgpr(index), _) => format!("w{index}"),
        (Kind::Fixed, _) => (if operand == Operand::M0 { "m0" } else { "exec" }).into(),
        _ => "_".into(),
    }
}

fn fields(fields: Fields) -> String {
    let text = format!("{fields:?}");
    let Some((_, members)) = text.split_once("{ ") else {
        return if fields == Fields::None { String::new() } else { format!(" {text}") };
    };
    let members = members
        .trim_end_matches(" })")
        .replace(", Dword]", "]")
        .replace(", Word", ",Word")
        .replace(", Byte", ",Byte");
    let is_set = |member: &&str| {
        ![": 0", ": false", ": None", ": Dword", ": Pad", "_mask: 15"]
            .iter()
            .any(|unset| member.ends_with(unset))
    };
    members
        .split(", ")
        .filter(is_set)
        .map(|it| format!(" {}", it.replace(": true", "").replace(": ", ":")))
        .collect()
}
