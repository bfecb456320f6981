//! Each lowering fires where it should and not where it must not, and gives the right values.
//!
//! A case is a `# title`, some rules and the body of a compute shader that follows `prelude.comp`.
//! Its assembly must keep the rules, and on the strict simulator of every chip it must store what
//! the interpreter makes of the unoptimised shader. A line of assembly matches if it holds each of
//! a rule's words.
//!
//! | Line | Means |
//! | --- | --- |
//! | `@ TARGET LANES` | The rules are for this chip and wave size, and not gfx900 |
//! | `+ WORDS` | Some line matches |
//! | `- WORDS` | None does |
//! | `<= N WORDS` | At most N do |
//! | `> TEXT` | A declaration |
//! | `! REASON` | It is not interpreted, and checks its own results |

mod random_halves;

use amdgpu::Target;
use anyhow::{Result, ensure};
use ash::vk;
use half::f16;
use nir::interpret::{self, Buffer, Resources, Texture};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use spirv_compile::{Options, Source};
use vermilion_tests::shaders::glsl;
use vermilion_tests::vulkan::{self, Compute, Gpu, ImageInfo, Resource};

use crate::{checked, compile};

const LANES: usize = 160;
const PICTURE_SIDE: u32 = 8;
/// `u`, `s` and `t`.
const PUSH: [u32; 4] = [0xffff_fffe, 0x1234_5678, 5, 7];

struct Case<'a> {
    title: &'a str,
    target: Target,
    /// Words, and how many lines may match them.
    rules: Vec<(&'a str, std::ops::RangeInclusive<usize>)>,
    source: String,
    is_interpreted: bool,
}

impl<'a> Case<'a> {
    fn parse(text: &'a str) -> Self {
        let (title, lines) = text.split_once('\n').expect("a case has a title");
        let (mut rules, mut declarations, mut body) = (Vec::new(), String::new(), String::new());
        let (mut is_interpreted, mut target) = (true, Target::GFX900);
        for line in lines.lines() {
            match line.split_once(' ') {
                Some(("@", rest)) => {
                    let (name, lanes) = rest.split_once(' ').expect("lanes follow the name");
                    let chip = Target::by_name(name).expect("a known chip");
                    target = chip.with_wave_size(lanes.parse().expect("a number")).unwrap();
                }
                Some(("+", words)) => rules.push((words, 1..=usize::MAX)),
                Some(("-", words)) => rules.push((words, 0..=0)),
                Some(("<=", rest)) => {
                    let (most, words) = rest.split_once(' ').expect("words follow the number");
                    rules.push((words, 0..=most.parse().expect("a number")));
                }
                Some((">", declaration)) => declarations += declaration,
                Some(("!", _)) => is_interpreted = false,
                _ => body += line,
            }
        }
        if !declarations.contains("local_size") {
            declarations += " layout(local_size_x = 64) in;";
        }
        let source =
            format!("{}{declarations}\nvoid main() {{ {body} }}", include_str!("prelude.comp"));
        Self { title, target, rules, source, is_interpreted }
    }

    fn check_assembly(&self, spirv: &[u32]) -> Result<()> {
        let assembly = compile(spirv, &options(self.target)).listings.assembly;
        let code = || assembly.lines().filter_map(|line| line.split(';').next());
        for (words, allowed) in &self.rules {
            let found =
                code().filter(|line| words.split(' ').all(|word| line.contains(word))).count();
            ensure!(allowed.contains(&found), "{found} lines match `{words}`:\n{assembly}");
        }
        Ok(())
    }
}

fn options(target: Target) -> Options<'static> {
    let mut options = checked();
    options.target = target;
    options
}

/// The three buffers and the picture.
struct Inputs {
    buffers: [Vec<u32>; 3],
    texels: Vec<[u32; 4]>,
}

impl Inputs {
    fn new() -> Self {
        let mut rng = SmallRng::seed_from_u64(1);
        let quarters = |rng: &mut SmallRng| {
            f32::from(rng.random_range(1..24i8)) / if rng.random() { 4.0 } else { -4.0 }
        };
        let mut lanes = Vec::new();
        for lane in 0..LANES {
            lanes.extend(rng.random::<[u32; 4]>());
            let [x, y, z, p, halves @ ..] = [(); 8].map(|()| quarters(&mut rng));
            let odd = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.5, x][lane % 5];
            lanes.extend([x, y, z, odd].map(f32::to_bits));
            lanes.extend(bytemuck::cast::<_, [u32; 2]>(
                halves.map(|it| f16::from_f32(it).to_bits()),
            ));
            lanes.extend(bytemuck::cast::<_, [u32; 2]>(f64::from(p)));
        }
        let words = (0..4 * LANES).map(|_| rng.random()).collect();
        let texel = |_| [(); 4].map(|()| quarters(&mut rng).to_bits());
        let texels = (0..PICTURE_SIDE * PICTURE_SIDE).map(texel).collect();
        Self { buffers: [lanes, vec![0; 4 + 4 * LANES], words], texels }
    }

    fn interpreted(&self, target: Target, spirv: &[u32]) -> Result<Vec<u32>> {
        let [shader, _] =
            spirv_compile::debug_nir(&Source::new(bytemuck::cast_slice(spirv)), &options(target))?;
        let buffer = |(binding, words): (u32, &Vec<u32>)| Buffer {
            binding: (0, binding, 0),
            bytes: bytemuck::cast_slice(words).to_vec(),
        };
        let levels = vec![self.texels.clone()];
        let mut resources = Resources {
            buffers: (0..).zip(&self.buffers).map(buffer).collect(),
            textures: vec![Texture {
                binding: (0, 3, 0),
                width: PICTURE_SIDE,
                height: PICTURE_SIDE,
                levels,
            }],
            push_constants: bytemuck::cast_slice(&PUSH).to_vec(),
            ..Resources::default()
        };
        interpret::dispatch(&shader, [1; 3], &mut resources)?;
        Ok(resources.buffers[1]
            .bytes
            .as_chunks()
            .0
            .iter()
            .map(|&word| u32::from_le_bytes(word))
            .collect())
    }

    fn simulated(&self, gpu: &Gpu, spirv: &[u32]) -> Result<Vec<u32>> {
        let buffers =
            self.buffers.iter().map(|words| gpu.buffer(words)).collect::<Result<Vec<_>>>()?;
        let format = vk::Format::R32G32B32A32_SFLOAT;
        let picture =
            gpu.image(ImageInfo::new(format, [PICTURE_SIDE; 2], vk::ImageUsageFlags::SAMPLED))?;
        picture.write(self.texels.as_flattened())?;
        let sampler = gpu.sampler(vk::Filter::NEAREST)?;
        let resources = Vec::from_iter(
            buffers.iter().map(Resource::Storage).chain([Resource::Sampled(&picture, *sampler)]),
        );
        gpu.run(&Compute { spirv, resources: &resources, push: &PUSH, ..Compute::default() })?;
        Ok(buffers[1].words())
    }

    fn check_results(&self, gpu: &Gpu, target: Target, case: &Case, spirv: &[u32]) -> Result<()> {
        let found = self.simulated(gpu, spirv)?;
        let expected =
            if case.is_interpreted { self.interpreted(target, spirv)? } else { Vec::new() };
        ensure!(found[0] == 0, "the shader's own check failed");
        for (at, (found, expected)) in found.into_iter().zip(expected).enumerate() {
            ensure!(found == expected, "word {at} is {found:#x}, not {expected:#x}");
        }
        Ok(())
    }
}

fn check_all(cases: &str) -> Option<()> {
    let (inputs, mut failures) = (Inputs::new(), Vec::new());
    for case in cases.split("\n\n").map(Case::parse) {
        let spirv = glsl("comp", &case.source)?;
        if let Err(error) = case.check_assembly(&spirv) {
            failures.push(format!("{}: {error:#}", case.title));
        }
        for target in Target::DISTINCT {
            let gpu = Gpu::open_with(vulkan::Options { target, ..Default::default() })?;
            if let Err(error) = inputs.check_results(&gpu, target, &case, &spirv) {
                failures.push(format!("{} on {}: {error:#}", case.title, gpu.label()));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Some(())
}

#[test]
fn floats() {
    check_all(include_str!("floats.txt"));
}

#[test]
fn halves() {
    check_all(include_str!("halves.txt"));
}

/// `HALVES_SEEDS` asks for another number of them.
#[test]
fn random_halves() {
    let seeds = std::env::var("HALVES_SEEDS").map_or(24, |it| it.parse().unwrap());
    check_all(&Vec::from_iter((0..seeds).map(random_halves::case)).join("\n\n"));
}

#[test]
fn integers() {
    check_all(include_str!("integers.txt"));
}

#[test]
fn lanes() {
    check_all(include_str!("lanes.txt"));
}

#[test]
fn memory() {
    check_all(include_str!("memory.txt"));
}

#[test]
fn chips() {
    check_all(include_str!("chips.txt"));
}
