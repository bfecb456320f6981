//! `--target`, `--wave` and `--list-targets`.

use std::ffi::OsStr;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use spirv_compile::state_file::StateFile;
use spirv_compile::{Options, Target};

const WAVE_SIZES: [u32; 2] = [32, 64];

#[derive(Clone, clap::Args)]
pub struct Targets {
    /// The chips to compile for, by any name that --list-targets shows [default: gfx900]
    #[arg(long = "target", value_name = "CHIP", value_delimiter = ',')]
    #[arg(value_parser = ChipParser, hide_possible_values = true)]
    chips: Vec<Target>,
    /// Lanes in a wave; 32,64 compiles both [default: 64]
    #[arg(long = "wave", value_name = "LANES", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(["32", "64"]).try_map(|it| it.parse::<u32>()))]
    wave_sizes: Vec<u32>,
}

/// Names that look alike are chips that are not, so none is suggested.
fn chip_named(name: &str) -> Result<Target, String> {
    Target::by_name(name).ok_or_else(|| format!("no chip has that name\n\n{}", list().trim_end()))
}

/// Takes any name, and gives the shells' completions one for each chip.
#[derive(Clone)]
struct ChipParser;

impl TypedValueParser for ChipParser {
    type Value = Target;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<Target, clap::Error> {
        chip_named.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Target::all().map(|chip| PossibleValue::new(chip.name))))
    }
}

impl Targets {
    pub fn are_given(&self) -> bool {
        !self.chips.is_empty() || !self.wave_sizes.is_empty()
    }

    pub fn are_several(&self) -> bool {
        self.chips.windows(2).any(|two| two[0] != two[1])
            || self.wave_sizes.windows(2).any(|two| two[0] != two[1])
    }

    /// Each chip in each of the wave sizes. One that runs none of them keeps its own, so that a
    /// table can show wave32 beside older chips.
    pub fn resolve(&self, state: Option<&StateFile>) -> Result<Vec<Target>> {
        let default = [state.and_then(StateFile::chip).unwrap_or(Options::default().target)];
        let chips = if self.chips.is_empty() { &default[..] } else { &self.chips };
        let from_file = state.and_then(|state| state.wave);
        let sizes =
            if self.wave_sizes.is_empty() { from_file.as_slice() } else { &self.wave_sizes };
        // A file's wave size gives way to a chip that the command line asks for.
        let is_only_a_wish = self.wave_sizes.is_empty() && !self.chips.is_empty();
        ensure!(
            is_only_a_wish || !chips.iter().all(|chip| runs_none_of(chip, sizes)),
            "{} runs only wave64; wave32 needs an RDNA chip, such as --target gfx1030",
            chips[0].name
        );
        let mut targets = Vec::new();
        for &chip in chips {
            let sized = sizes.iter().filter_map(|&lanes| chip.with_wave_size(lanes));
            let own = sized.clone().next().is_none().then_some(chip);
            for target in sized.chain(own) {
                if !targets.contains(&target) {
                    targets.push(target);
                }
            }
        }
        Ok(targets)
    }

    /// What asks for just one of them, for each.
    pub fn each(&self, state: Option<&StateFile>) -> Vec<Self> {
        let alone = |target: Target| Self {
            chips: self.chips.iter().copied().filter(|it| it.name == target.name).collect(),
            wave_sizes: Vec::from_iter(self.wave_sizes.first().map(|_| target.wave_size)),
        };
        self.resolve(state).into_iter().flatten().map(alone).collect()
    }

    pub fn without_the_wave_size(&self) -> impl Iterator<Item = &Target> {
        self.chips.iter().filter(|chip| runs_none_of(chip, &self.wave_sizes))
    }
}

fn runs_none_of(chip: &Target, wave_sizes: &[u32]) -> bool {
    !wave_sizes.is_empty() && wave_sizes.iter().all(|&lanes| chip.with_wave_size(lanes).is_none())
}

/// The chip's name, and the wave size unless it is 64.
pub fn label(target: &Target) -> String {
    match target.wave_size {
        64 => target.name.into(),
        lanes => format!("{} wave{lanes}", target.name),
    }
}

pub fn list() -> String {
    let line = |name: &str, waves: &str, aliases: &str| format!("{name:<9}{waves:<7}{aliases}\n");
    let mut text = line("target", "wave", "also named");
    for chip in Target::ALL {
        let sizes = WAVE_SIZES.iter().filter(|&&lanes| chip.with_wave_size(lanes).is_some());
        let sizes = Vec::from_iter(sizes.map(u32::to_string));
        text += &line(chip.name, &sizes.join(","), &chip.aliases.join(" "));
    }
    text
}
