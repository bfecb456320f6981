//! Which GPU the driver uses: `VERMILION_DEVICE`.

use std::env;
use std::sync::Arc;

use ash::vk;

use super::kernel::{Card, Kernel};
use super::simulated::Simulated;
use super::{Chip, Gpu};
use crate::Result;

pub enum Adapter {
    Simulated,
    Kernel(Arc<Card>),
}

impl Adapter {
    pub fn from_environment() -> Result<Self> {
        let choice = env::var_os("VERMILION_DEVICE").unwrap_or_default();
        let chosen = match choice.to_str() {
            Some("" | "simulator") => Ok(Self::Simulated),
            Some("amdgpu") => Card::find().map(Self::Kernel),
            _ => Err("the devices are `simulator` and `amdgpu`".into()),
        };
        chosen.map_err(|reason| {
            log::error!("VERMILION_DEVICE={}: {reason}", choice.display());
            vk::Result::ERROR_INCOMPATIBLE_DRIVER
        })
    }

    pub fn chip(&self) -> Chip {
        match self {
            Self::Simulated => Simulated::CHIP,
            Self::Kernel(card) => card.chip,
        }
    }

    /// Also gives the words of `VERMILION_DEBUG` that are not the simulator's.
    pub fn open(&self) -> Result<(Arc<dyn Gpu>, Vec<String>)> {
        let (options, others) = gpu_sim::Options::from_environment();
        let gpu: Arc<dyn Gpu> = match self {
            Self::Simulated => Arc::new(Simulated::open(options)?),
            Self::Kernel(card) => Arc::new(Kernel::open(card.clone())?),
        };
        Ok((gpu, others))
    }
}
