//! Instruction selection keeps meaning. Random trees of operations go straight to the back end,
//! unsimplified, and the simulator must store what the constant folder computes.
//!
//! `SELECTION_SEEDS=FIRST..END` runs other programs.

mod arithmetic;
mod lanes;
mod memory;
mod program;

use aco_like_backend::{Binary, HardwareStage, Keep, Launch, Switches, compile};
use amdgpu::Target;
use amdgpu::descriptor::BufferDescriptor;
use amdgpu::isa::{Opcode, Reg};
use gpu_sim::memory::Memory;
use gpu_sim::shader::{ComputeUnit, Options, Programs, Shader, Stage, Wave};

use memory::{INPUT_ADDRESS, LDS_BYTES, OUTPUT_ADDRESS};
use program::Program;

const CODE_ADDRESS: u64 = 0x10_0000;

/// What only some chips have, and only a rare pattern gives.
const RARE: [Opcode; 10] = {
    use Opcode::*;
    [
        v_dot4_u32_u8,
        v_dot4_i32_i8,
        v_dot2_u32_u16,
        v_dot2_i32_i16,
        v_fma_mix_f32,
        v_fmac_f32,
        v_fmaak_f32,
        v_xor3_b32,
        v_permlanex16_b32,
        flat_load_dword,
    ]
};

fn launch(target: Target) -> Launch {
    let arguments = [Reg::sgpr(0), Reg::sgpr(4), Reg::sgpr(8), Reg::vgpr(0)];
    Launch {
        target,
        stage: HardwareStage::Compute,
        arguments: arguments.map(Some).into(),
        scratch_base: Reg::sgpr(10),
        scratch_wave_offset: Reg::sgpr(12),
        initial_sgprs: 13,
        initial_vgprs: 1,
        interpolants: 0,
        seams: Default::default(),
    }
}

/// The bytes that the program stores.
fn run(program: &Program, target: Target, binary: &Binary) -> anyhow::Result<Vec<u8>> {
    let mut output = vec![0; program.expected.len()];
    let mut memory = Memory::default();
    memory.map_bytes(CODE_ADDRESS, bytemuck::cast_slice(&binary.words))?;
    memory.map_bytes(INPUT_ADDRESS, &program.input)?;
    memory.map_bytes(OUTPUT_ADDRESS, &output)?;

    let mut unit = ComputeUnit::new(Options { strict: true, target, ..Options::default() });
    let mut wave = Wave::default();
    let shader = Shader {
        stage: Stage::Compute,
        address: CODE_ADDRESS,
        vgprs: binary.resources.vgprs,
        sgprs: binary.resources.sgprs,
        shared_vgprs: binary.resources.shared_vgprs,
        float_mode: binary.float_mode,
        dx10_clamp: true,
        ieee_mode: false,
        scratch_bytes: 0,
        has_export_memory: false,
        border_table: 0,
        ..Shader::default()
    };
    unit.start(&mut wave, &shader);
    let buffers = [(INPUT_ADDRESS, program.input.len()), (OUTPUT_ADDRESS, output.len())];
    for (sgprs, (address, bytes)) in wave.sgprs_mut().chunks_mut(4).zip(buffers) {
        sgprs.copy_from_slice(
            &BufferDescriptor::raw(address, bytes as u32).to_words(target.generation),
        );
    }
    wave.sgprs_mut()[8..10].copy_from_slice(&bytemuck::cast::<u64, [u32; 2]>(INPUT_ADDRESS));
    (0..64).for_each(|lane| wave.vgpr_mut(0)[lane] = lane as u32);
    wave.set_exec(program.exec);
    unit.run(&mut wave, &memory, &Programs::default(), &mut [0; LDS_BYTES as usize / 4])?;
    memory.read(OUTPUT_ADDRESS, &mut output)?;
    Ok(output)
}

/// Strikes the opcodes that it runs from `unseen`.
fn check(seed: u64, unseen: &mut Vec<Opcode>) -> Result<(), String> {
    let target = Target::DISTINCT[seed as usize % Target::DISTINCT.len()];
    let program = Program::generate(seed, target.wave_size);
    let switches = Switches { validate: true, no_combining: seed % 7 == 3, ..Switches::default() };
    let keep = Keep { listing: true, ..Keep::default() };
    let code = compile(&program.shader, &launch(target), switches, keep)
        .map_err(|error| format!("seed {seed}: {error}\n{}", program.shader))?;
    unseen.retain(|&opcode| code.listing.iter().all(|it| it.inst.opcode != opcode));
    let problem = match run(&program, target, &code) {
        Ok(output) => match program.first_difference(&output) {
            Some(difference) => difference,
            None => return Ok(()),
        },
        Err(error) => error.to_string(),
    };
    let listing = code.listing.iter().map(|it| format!("{}\n", it.inst.display(&target)));
    Err(format!(
        "seed {seed}, {}: {problem}\n{}\n{}",
        target.name,
        program.shader,
        listing.collect::<String>()
    ))
}

#[test]
fn random_trees_compute_what_the_folder_does() {
    let range = std::env::var("SELECTION_SEEDS").unwrap_or("0..10000".into());
    let (first, end) = range.split_once("..").expect("a range of seeds");
    let seeds = first.parse().expect("a first seed")..end.parse().expect("an end");
    let mut unseen = Vec::from(RARE);
    let failures: Vec<String> = seeds.filter_map(|seed| check(seed, &mut unseen).err()).collect();
    if let Some(shortest) = failures.iter().min_by_key(|failure| failure.len()) {
        let summaries: Vec<_> =
            failures.iter().take(20).filter_map(|it| it.lines().next()).collect();
        panic!("{} programs fail:\n{}\n\n{shortest}", failures.len(), summaries.join("\n"));
    }
    assert!(
        unseen.is_empty() || std::env::var_os("SELECTION_SEEDS").is_some(),
        "no program has {unseen:?}"
    );
}
