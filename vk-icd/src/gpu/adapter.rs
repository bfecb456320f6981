//! Which GPU the driver uses: `VERMILION_DEVICE`, `VERMILION_TARGET` and `VERMILION_WAVE`.

use std::env;
use std::sync::Arc;

use amdgpu::Target;
use ash::vk;

use super::kernel::{Card, Kernel};
use super::simulated::Simulated;
use super::{Chip, Gpu, draws};
use crate::Result;

type Choice<T> = std::result::Result<T, String>;

pub enum Adapter {
    Simulated(Box<Chip>),
    Kernel(Arc<Card>, Box<Chip>),
}

impl Adapter {
    pub fn from_environment() -> Result<Self> {
        chosen_target().and_then(Self::chosen).map_err(|message| {
            log::error!("{message}");
            vk::Result::ERROR_INCOMPATIBLE_DRIVER
        })
    }

    fn chosen(target: Target) -> Choice<Self> {
        choose("VERMILION_DEVICE", |name| match name {
            "" | "simulator" => Ok(Self::Simulated(Simulated::chip(target).into())),
            "amdgpu" if draws(&target) => {
                let card = Card::find(&target)?;
                let chip = Chip { target, ..card.chip };
                log::warn!("the amdgpu device has never run on silicon, and may hang the GPU");
                Ok(Self::Kernel(card, chip.into()))
            }
            "amdgpu" => Err(format!("it drives only the chips that draw, not {}", target.name)),
            _ => Err("the devices are `simulator` and `amdgpu`".into()),
        })
    }

    pub fn chip(&self) -> &Chip {
        match self {
            Self::Simulated(chip) | Self::Kernel(_, chip) => chip,
        }
    }

    /// Whether its memory can be exported and imported.
    pub fn shares_memory(&self) -> bool {
        matches!(self, Self::Simulated(_))
    }

    /// Also gives the words of `VERMILION_DEBUG` that are not the simulator's.
    pub fn open(&self) -> Result<(Arc<dyn Gpu>, Vec<String>)> {
        let (options, others) = gpu_sim::Options::from_environment();
        let gpu: Arc<dyn Gpu> = match self {
            Self::Simulated(chip) => {
                Arc::new(Simulated::open(gpu_sim::Options { target: chip.target, ..options }))
            }
            Self::Kernel(card, _) => Arc::new(Kernel::open(card.clone())?),
        };
        Ok((gpu, others))
    }
}

fn chosen_target() -> Choice<Target> {
    let chip = choose("VERMILION_TARGET", |name| match name {
        "" => Ok(Target::GFX900),
        _ => Target::by_name(name).ok_or_else(|| {
            format!("the targets are {}", Target::ALL.map(|target| target.name).join(", "))
        }),
    })?;
    choose("VERMILION_WAVE", |size| match size {
        "" => Ok(chip),
        _ => size.parse().ok().and_then(|size| chip.with_wave_size(size)).ok_or_else(|| {
            let sizes = if chip.with_wave_size(32).is_some() { "32 or 64" } else { "64" };
            format!("the waves of {} have {sizes} lanes", chip.name)
        }),
    })
}

/// Interprets a variable, which is empty if it is not set. A refusal quotes it.
fn choose<T>(variable: &str, interpret: impl FnOnce(&str) -> Choice<T>) -> Choice<T> {
    let value = env::var_os(variable).unwrap_or_default();
    let value = value.to_string_lossy();
    interpret(&value).map_err(|reason| format!("{variable}={value}: {reason}"))
}
