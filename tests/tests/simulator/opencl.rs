//! The outside witness: OpenCL C kernels, built by clang for each chip and for the host, must give the
//! same words on both.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use amdgpu::isa::{self, Fields, Format, Opcode};
use amdgpu::registers::gfx10;
use amdgpu::{Generation, Target};
use gpu_sim::memory::Memory;
use gpu_sim::shader::{ComputeUnit, Options, Programs, Shader, Wave};
use object::{Object, ObjectSection, ObjectSegment, ObjectSymbol};
use rand::prelude::*;
use vermilion_tests::environment;

use crate::llvm;

// As in `kernels/shape.h`.
const GROUP_SIZE: usize = 128;
const GROUPS: usize = 4;
const ITEMS: usize = GROUP_SIZE * GROUPS;
const WORDS: usize = 32 * ITEMS;

// Where things are in the GPU's memory.
const CODE: u64 = 0x1_0000_0000;
const ARGUMENTS: u64 = 0x2_0000_0000;
/// The input crosses a multiple of 4 GiB, so that addresses carry.
const INPUT: u64 = 0x3_ffff_f000;
const OUTPUT: u64 = 0x5_0000_0000;
/// Gfx8 reaches it by a 32-bit offset.
const SCRATCH: u64 = 0x6000_0000;

fn sources() -> PathBuf {
    environment::repository().join("tests/tests/simulator/kernels")
}

/// What the kernels, and the host's model of them, must know of the chip.
fn definitions(target: Target) -> [String; 2] {
    [format!("-DGFX={}", 8 + target.generation as u32), format!("-DWAVE={}", target.wave_size)]
}

fn clang(file: &str, target: Target) -> Option<Command> {
    environment::tool("ld.lld-22")?;
    let mut command = Command::new(environment::tool("clang-22")?);
    command.args(["-w", "-cl-std=CL2.0"]).args(definitions(target)).arg(sources().join(file));
    Some(command)
}

/// Noise, with edge values of each type in a third of the words.
static INPUT_BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    const EDGES: [u32; 20] = [
        0,
        1,
        2,
        31,
        0xffff,
        0x8000,
        0x7fff_ffff,
        0x007f_ffff,
        0x0080_0000,
        0x0100_0001,
        0x3f80_0000,
        0x3f00_0000,
        0x4020_0000,
        0x7f7f_ffff,
        0x7f80_0000,
        0x7fc0_0000,
        0x7ff0_0000,
        0x0010_0000,
        0x7c00_3c00,
        0x0001_03ff,
    ];
    let mut random = SmallRng::seed_from_u64(3);
    let mut word = || match random.random_range(0..6) {
        0 => *EDGES.choose(&mut random).unwrap(),
        1 => EDGES.choose(&mut random).unwrap() ^ 1 << 31,
        _ => random.random(),
    };
    (0..WORDS).flat_map(|_| word().to_le_bytes()).collect()
});

fn build_for_host(file: &str, target: Target, folder: &Path) -> Option<PathBuf> {
    let (kernels, program) = (folder.join("kernels.o"), folder.join("host"));
    llvm::run(clang(file, target)?.args(["-O0", "-fPIC", "-c", "-o"]).arg(&kernels), &[]);
    let mut link = Command::new(environment::tool("clang-22")?);
    link.args(["-w", "-rdynamic"])
        .args(definitions(target))
        .arg(sources().join("host.c"))
        .arg(kernels);
    llvm::run(link.args(["-lm", "-o"]).arg(&program), &[]);
    Some(program)
}

fn build_for_gpu(file: &str, target: Target, flags: &[&str], folder: &Path) -> Option<Vec<u8>> {
    let (mut clang, elf) = (clang(file, target)?, folder.join("kernels.so"));
    let xnack = if target.generation == Generation::Gfx9 { ":xnack-" } else { "" };
    clang.args([
        "--target=amdgcn-amd-amdhsa",
        &format!("-mcpu={}{xnack}", target.name),
        if target.wave_size == 64 { "-mwavefrontsize64" } else { "-mno-wavefrontsize64" },
        "-nogpulib",
    ]);
    clang.arg("-cl-fp32-correctly-rounded-divide-sqrt").args(flags);
    llvm::run(clang.arg("-o").arg(&elf), &[]);
    Some(std::fs::read(elf).unwrap())
}

/// What LLVM's kernel descriptor asks of a launch.
struct Kernel {
    shader: Shader,
    lds_bytes: usize,
    user_sgprs: Vec<u32>,
    rsrc2: u32,
}

impl Kernel {
    fn read(memory: &Memory, address: u64, target: Target) -> Self {
        let words: [u32; 16] = memory.load(address).unwrap();
        let [lds_bytes, private_bytes, _, _, entry, ..] = words;
        let [.., rsrc1, rsrc2, properties, _] = words;
        let scratch_descriptor = amdgpu::descriptor::BufferDescriptor {
            address: SCRATCH,
            num_records: u32::MAX,
            swizzle_enable: true,
            index_stride: (target.wave_size / 8).ilog2(),
            add_tid: true,
            ..Default::default()
        };
        let pointer = |address: u64| vec![address as u32, (address >> 32) as u32];
        let offered = [
            scratch_descriptor.to_words(target.generation).to_vec(),
            pointer(0), // The dispatch packet, the queue and the dispatch's number are not used.
            pointer(0),
            pointer(ARGUMENTS),
            pointer(0),
            pointer(SCRATCH),
            vec![private_bytes],
        ];
        let wanted = offered.into_iter().enumerate().filter(|(bit, _)| properties >> bit & 1 != 0);
        let shader = Shader {
            address: address.wrapping_add_signed((entry as i32).into()),
            vgprs: target.vgpr_encoding_granule * ((rsrc1 & 63) + 1),
            sgprs: 8 * ((rsrc1 >> 6 & 15) + 1),
            float_mode: (rsrc1 >> 12) as u8,
            dx10_clamp: rsrc1 >> 21 & 1 != 0,
            ieee_mode: rsrc1 >> 23 & 1 != 0,
            // Gfx8 places scratch in steps of 256 bytes.
            scratch_bytes: (target.wave_size * private_bytes).next_multiple_of(256),
            wgp_mode: gfx10::WGP_MODE.is_set(rsrc1),
            unordered_samples: target.has_gl1 && !gfx10::MEM_ORDERED.is_set(rsrc1),
            ..Shader::default()
        };
        let user_sgprs = wanted.flat_map(|(_, words)| words).collect();
        Self { shader, lds_bytes: lds_bytes as usize, user_sgprs, rsrc2 }
    }

    fn dispatch(&self, memory: &Memory, options: Options) -> gpu_sim::Result<()> {
        let programs = Programs::default();
        let lanes = options.target.wave_size as usize;
        let mut waves: Vec<_> = (0..GROUP_SIZE / lanes).map(|_| Wave::default()).collect();
        let mut lds = vec![0; self.lds_bytes.div_ceil(4)];
        for group in 0..GROUPS {
            let mut unit = ComputeUnit::new(options);
            unit.clear_lds(&mut lds);
            for (index, wave) in waves.iter_mut().enumerate() {
                let scratch_offset = index as u32 * self.shader.scratch_bytes;
                // The group's x, y and z, and the scratch offset, by their bits of RSRC2.
                let system = [(7, group as u32), (8, 0), (9, 0), (0, scratch_offset)];
                let system = system.iter().filter(|(bit, _)| self.rsrc2 >> bit & 1 != 0);
                let sgprs = self.user_sgprs.iter().chain(system.map(|(_, value)| value));
                unit.start(wave, &self.shader);
                wave.sgprs_mut().iter_mut().zip(sgprs).for_each(|(sgpr, value)| *sgpr = *value);
                *wave.vgpr_mut(0) = std::array::from_fn(|lane| (lanes * index + lane) as u32);
                (1..=self.rsrc2 as usize >> 11 & 3).for_each(|axis| wave.vgpr_mut(axis).fill(0));
                wave.set_scratch_offset(scratch_offset);
            }
            unit.run_group(&mut waves, memory, &programs, &mut lds)?;
        }
        Ok(())
    }
}

fn load(elf: &object::File) -> Memory {
    let mut memory = Memory::default();
    let end = elf.segments().map(|segment| segment.address() + segment.size()).max().unwrap();
    memory.map_bytes(CODE, &vec![0; end as usize]).unwrap();
    for segment in elf.segments() {
        memory.write(CODE + segment.address(), segment.data().unwrap()).unwrap();
    }
    // Code for gfx8 finds the upper halves of the two apertures among the hidden arguments.
    let mut arguments = [0; 34];
    (arguments[0], arguments[1], arguments[26]) = (INPUT, OUTPUT, 0x2000_0000_1000_0000);
    memory.map_bytes(ARGUMENTS, bytemuck::cast_slice(&arguments)).unwrap();
    memory.map_bytes(INPUT, &INPUT_BYTES).unwrap();
    memory.map_bytes(SCRATCH, &[0xa5; 1 << 20]).unwrap();
    memory
}

/// The chip's approximations are good to one ulp. Near a zero of a sine the host's own argument
/// is not exact.
fn agree(kernel: &str, ours: u32, host: u32) -> bool {
    let close =
        || ours.abs_diff(host) <= 1 || (f32::from_bits(ours) - f32::from_bits(host)).abs() < 1e-12;
    ours == host || kernel.starts_with("inexact") && close()
}

fn compare(
    name: &str,
    kernel: &Kernel,
    memory: &mut Memory,
    options: Options,
    expected: &[u32],
) -> Result<(), String> {
    memory.map_bytes(OUTPUT, &[0; 4 * WORDS]).unwrap();
    kernel.dispatch(memory, options).map_err(|fault| format!("{name}: {fault}"))?;
    let mut results = vec![0; WORDS];
    memory.read(OUTPUT, bytemuck::cast_slice_mut(&mut results)).unwrap();
    let Some(word) = (0..WORDS).find(|&word| !agree(name, results[word], expected[word])) else {
        return Ok(());
    };
    let (slot, item) = (word / ITEMS, word % ITEMS);
    let inputs = [0, 1, 2]
        .map(|input| memory.load::<u32>(INPUT + 4 * (input * ITEMS + item) as u64).unwrap());
    let (ours, host) = (results[word], expected[word]);
    Err(format!(
        "{name}: result {slot} of item {item}, from {inputs:x?}, is {ours:#x}, not {host:#x}"
    ))
}

/// What a build of the kernels held.
struct Coverage {
    kernels: usize,
    instructions: Vec<isa::Inst>,
}

impl Coverage {
    fn assert_has(&self, opcodes: &[Opcode]) {
        let used: HashSet<_> = self.instructions.iter().map(|inst| inst.opcode).collect();
        let missing: Vec<_> = opcodes.iter().filter(|opcode| !used.contains(opcode)).collect();
        assert!(missing.is_empty(), "clang no longer uses {missing:?}");
    }
}

/// Runs each kernel of a file, in strict mode and outside it.
fn witness(file: &str, target: Target, flags: &[&str]) -> Option<Coverage> {
    let folder = tempfile::tempdir().unwrap();
    let host = build_for_host(file, target, folder.path())?;
    let bytes = build_for_gpu(file, target, flags, folder.path())?;
    let elf = object::File::parse(&*bytes).unwrap();
    let mut memory = load(&elf);
    let (mut kernels, mut failures) = (0, Vec::new());
    for symbol in elf.dynamic_symbols() {
        let Some(name) = symbol.name().unwrap().strip_suffix(".kd") else { continue };
        let expected = llvm::words(&llvm::run(Command::new(&host).arg(name), &INPUT_BYTES));
        assert!(expected.iter().any(|word| *word != 0), "{name} has no results");
        let kernel = Kernel::read(&memory, CODE + symbol.address(), target);
        let run = |strict| {
            let options = Options { strict, target, ..Options::default() };
            compare(name, &kernel, &mut memory, options, &expected)
        };
        failures.extend([true, false].into_iter().try_for_each(run).err());
        kernels += 1;
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));

    let text = llvm::words(elf.section_by_name(".text").unwrap().data().unwrap());
    let (mut rest, mut instructions) = (&text[..], Vec::new());
    while !rest.is_empty() {
        let (inst, dwords) = isa::decode(rest, &target).unwrap();
        instructions.push(inst);
        rest = &rest[dwords..];
    }
    Some(Coverage { kernels, instructions })
}

#[test]
fn optimised_kernels_agree_with_the_host() {
    use Format::*;
    let Some(coverage) = witness("all.cl", Target::GFX900, &["-O2"]) else { return };
    assert!(coverage.kernels >= 40);
    let has = |test: &dyn Fn(&isa::Inst) -> bool| coverage.instructions.iter().any(test);
    for format in [
        Sop1, Sop2, Sopk, Sopc, Sopp, Smem, Vop1, Vop2, Vopc, Vop3, Vop3p, Ds, Mubuf, Mtbuf, Flat,
        Global,
    ] {
        assert!(has(&|inst| inst.opcode.format() == format), "no kernel has {format:?}");
    }
    assert!(has(&|inst| matches!(inst.fields, Fields::Sdwa(_))));
    assert!(has(&|inst| matches!(inst.fields, Fields::Dpp(_))));
    coverage.assert_has(&[
        Opcode::s_barrier,
        Opcode::s_set_gpr_idx_on,
        Opcode::s_swappc_b64,
        Opcode::v_div_fmas_f64,
    ]);
}

const FLAT_SCRATCH: [&str; 4] = ["-Xclang", "-target-feature", "-Xclang", "+enable-flat-scratch"];
const DPP_SCANS: [&str; 2] = ["-mllvm", "-amdgpu-atomic-optimizer-strategy=DPP"];

#[test]
fn kernels_with_flat_scratch_and_dpp_scans_agree_with_the_host() {
    let flags = [&["-O1"][..], &FLAT_SCRATCH, &DPP_SCANS].concat();
    let Some(coverage) = witness("all.cl", Target::GFX900, &flags) else {
        return;
    };
    coverage.assert_has(&[Opcode::scratch_load_dword, Opcode::scratch_store_dwordx4]);
}

#[test]
fn kernels_that_flush_denormals_agree_with_the_host() {
    let Some(coverage) = witness("flushed.cl", Target::GFX900, &["-O2", "-cl-denorms-are-zero"])
    else {
        return;
    };
    coverage.assert_has(&[Opcode::v_mad_f32, Opcode::v_mad_mix_f32, Opcode::s_setreg_imm32_b32]);
}

#[test]
fn gfx906_kernels_agree_with_the_host() {
    use Opcode::*;
    let Some(coverage) = witness("gfx906.cl", Target::GFX906, &["-O2"]) else { return };
    coverage.assert_has(&[v_fmac_f32, v_fma_mix_f32, v_xnor_b32, v_dot2_f32_f16, v_dot4_i32_i8]);
}

#[test]
fn gfx803_kernels_agree_with_the_host() {
    use Opcode::*;
    // For this chip clang would flush denormal singles.
    let flags = [&["-O2", "-Xclang", "-fdenormal-fp-math-f32=ieee"][..], &DPP_SCANS].concat();
    let Some(coverage) = witness("all.cl", Target::GFX803, &flags) else { return };
    assert!(coverage.kernels >= 40);
    coverage.assert_has(&[
        flat_load_dword,
        v_movrels_b32,
        v_movreld_b32,
        buffer_store_dword,
        v_fma_f16,
    ]);
    witness("flushed.cl", Target::GFX803, &["-O2", "-cl-denorms-are-zero"]);
}

fn witness_rdna(target: Target, flags: &[&str]) -> Option<Coverage> {
    use Opcode::*;
    let coverage = witness("all.cl", target, &[&["-O2"], flags].concat())?;
    assert!(coverage.kernels >= 40);
    coverage.assert_has(&[
        s_waitcnt_vscnt,
        buffer_gl0_inv,
        s_clause,
        v_movrels_b32,
        v_permlanex16_b32,
    ]);
    let has = |test: &dyn Fn(&isa::Inst) -> bool| coverage.instructions.iter().any(test);
    assert!(has(&|inst| matches!(inst.fields, Fields::Dpp8(_))));
    assert!(has(&|inst| matches!(inst.fields, Fields::Vop3(_)) && inst.literal().is_some()));
    Some(coverage)
}

#[test]
fn gfx1030_kernels_agree_with_the_host_in_wave64() {
    let flags = [&FLAT_SCRATCH[..], &DPP_SCANS].concat();
    let Some(coverage) = witness_rdna(Target::GFX1030, &flags) else { return };
    coverage.assert_has(&[Opcode::scratch_load_dword, Opcode::s_and_saveexec_b64]);
    witness("gfx906.cl", Target::GFX1030, &["-O2"]).unwrap().assert_has(&[Opcode::v_dot2c_f32_f16]);
}

#[test]
fn gfx1030_kernels_agree_with_the_host_in_wave32() {
    let Some(coverage) = witness_rdna(Target::GFX1030_WAVE32, &DPP_SCANS) else { return };
    coverage.assert_has(&[Opcode::buffer_store_dword, Opcode::s_and_saveexec_b32]);
    let flushed = witness("flushed.cl", Target::GFX1030_WAVE32, &["-O2", "-cl-denorms-are-zero"]);
    flushed.unwrap().assert_has(&[Opcode::s_denorm_mode]);
}
