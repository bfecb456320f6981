//! `nir` text in, a snapshot of the instructions out.
//!
//! A case is a `# title` and some lines. It may use the arguments below, and may start with header
//! lines, such as `target gfx906`. Its last value is kept alive.

use amdgpu::Target;
use amdgpu::isa::{Fields, Flat, Opcode, Reg};
use nir::Divergence;

use super::image::SAMPLING;
use super::{Selector, float_mode};
use crate::ir::{Block, Inst, Program};
use crate::{HardwareStage, Launch, Switches};

/// Names and types. The uniform ones come first.
const ARGUMENTS: [(&str, &str); 15] = [
    ("image", "32x8"),
    ("buffer", "32x4"),
    ("u", "64"),
    ("s", "32"),
    ("t", "32"),
    ("a", "32"),
    ("b", "32"),
    ("c", "32"),
    ("d", "32"),
    ("h", "16"),
    ("i", "16"),
    ("p", "16x2"),
    ("q", "16x2"),
    ("x", "64"),
    ("y", "64"),
];
const UNIFORM_ARGUMENTS: usize = 5;

/// Marks the store that keeps a case's result alive, which is left out.
const SINK_OFFSET: i32 = 2048;

fn shader(lines: &[&str]) -> nir::Shader {
    let is_header =
        |line: &&&str| line.starts_with("float_mode") || line.starts_with("constant_data");
    let size = if lines.contains(&"whole-waves") { 128 } else { 100 };
    let mut text = vec![format!("shader compute size_x={size} scratch_bytes=4096")];
    text.extend(lines.iter().filter(is_header).map(|line| line.to_string()));
    text.extend(ARGUMENTS.iter().enumerate().map(|(index, (name, ty))| {
        let kind = if index < UNIFORM_ARGUMENTS { "uniform" } else { "lane" };
        format!("%{name}:{ty} = {kind}_argument index={index}")
    }));
    let is_code = |line: &&&str| {
        !is_header(line)
            && !line.starts_with("target")
            && !["no-combining", "whole-waves"].contains(line)
    };
    text.extend(lines.iter().filter(is_code).map(|line| line.to_string()));
    if let Some((name, _)) = lines.last().and_then(|line| line.strip_prefix('%')?.split_once(':')) {
        text.push(format!("store _, 0, %{name} space=scratch offset={SINK_OFFSET}"));
    }
    let text = text.join("\n");
    nir::parse(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"))
}

pub fn launch(target: Target) -> Launch {
    let register =
        |index| if index < UNIFORM_ARGUMENTS { Reg::sgpr } else { Reg::vgpr }(8 * index as u32);
    Launch {
        target,
        stage: HardwareStage::Compute,
        arguments: (0..ARGUMENTS.len()).map(|index| Some(register(index))).collect(),
        scratch_base: Reg::sgpr(0),
        scratch_wave_offset: Reg::sgpr(0),
        initial_sgprs: 0,
        initial_vgprs: 0,
        interpolants: 0,
        seams: Default::default(),
    }
}

fn selected(lines: &[&str]) -> String {
    let shader = shader(lines);
    let target = lines.iter().find_map(|line| Target::by_name(line.strip_prefix("target ")?));
    let launch = launch(target.unwrap_or(Target::GFX900));
    let switches =
        Switches { no_combining: lines.contains(&"no-combining"), ..Switches::default() };
    let divergence = Divergence::analyze(&shader);
    let mut selector = Selector::new(&shader, &divergence, &launch, switches);
    let vectors = selector.receive_arguments(&launch);
    selector.program.push(vectors);
    match shader.body.iter().try_for_each(|&value| selector.instruction(value)) {
        Ok(()) => listing(&selector.finish()),
        Err(error) => format!("error: {error}\n"),
    }
}

/// The text form of the case's own instructions, with the arguments by name and the other
/// temporaries numbered in order.
fn listing(program: &Program) -> String {
    let [scalars, vectors, insts @ ..] = &program.blocks[0].insts[..] else {
        panic!("a program starts with its arguments");
    };
    let is_sink = |it: &Inst| matches!(it.fields, Fields::Flat(Flat { offset: SINK_OFFSET.., .. }));
    let end = insts.iter().position(is_sink).unwrap_or(insts.len());
    let mut insts_shown = insts[..end].to_vec();
    if let Some(sink) = insts.get(end) {
        insts_shown.retain(|inst| inst.defs.first() != Some(&sink.srcs[1]));
    }

    let mut names = vec![String::new(); program.temp_count()];
    for def in scalars.defs.iter().chain(&vectors.defs) {
        names[def.temp().unwrap().index()] = ARGUMENTS[def.reg().index() % 256 / 8].0.into();
    }
    let temps = insts_shown.iter().flat_map(|inst| &inst.defs).filter_map(|def| def.temp());
    temps.enumerate().for_each(|(number, temp)| names[temp.index()] = number.to_string());
    let renamed = |after_percent: &str| {
        let (number, rest) = after_percent.split_at(after_percent.find([':', '[']).unwrap());
        format!("%{}{rest}", names[number.parse::<usize>().unwrap()])
    };

    let text = program.display_block(&Block { insts: insts_shown, ..Block::default() }).to_string();
    let mut pieces = text.strip_suffix("    end\n").unwrap().split('%');
    pieces.next().map(String::from).into_iter().chain(pieces.map(renamed)).collect()
}

/// The title and the lines of each.
fn cases(file: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    file.split("# ").skip(1).map(|text| {
        let mut lines = text.trim().lines();
        (lines.next().unwrap(), lines.collect())
    })
}

macro_rules! families {
    ($($name:ident)*) => {
        pub fn shaders() -> impl Iterator<Item = nir::Shader> {
            let files = [$(include_str!(concat!(stringify!($name), ".nir"))),*];
            files.into_iter().flat_map(cases).map(|(_, lines)| shader(&lines))
        }

        $(#[test]
        fn $name() {
            let text = include_str!(concat!(stringify!($name), ".nir"));
            let listings = cases(text).map(|(title, lines)| format!("# {title}\n{}", selected(&lines)));
            insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(Vec::from_iter(listings).join("\n"));
            });
        })*
    };
}

families!(floats integers booleans memory lanes);

#[test]
fn only_single_denormals_flush_by_default() {
    let mode =
        |header: &str| float_mode(&nir::parse(&format!("shader compute\n{header}")).unwrap().info);
    assert_eq!(mode(""), 0xc0);
    assert_eq!(mode("float_mode 32 denormals=preserve rounding=towardzero"), 0xf3);
    assert_eq!(mode("float_mode 16 denormals=flush rounding=towardzero"), 0x0c);
}

#[test]
fn every_sampling_opcode_is_among_those_searched() {
    for (index, opcode) in Opcode::ALL.iter().enumerate() {
        let samples =
            ["image_sample", "image_gather4"].iter().any(|it| opcode.name().starts_with(it));
        let is_coarse = opcode.name().contains("_cd");
        assert!(!samples || is_coarse || SAMPLING.contains(&index), "{opcode}");
    }
}
