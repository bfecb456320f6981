//! The flags with which a tool chooses a target.

use amdgpu::Target;
use anyhow::{Context, Result};

#[derive(clap::Args)]
pub struct Chip {
    #[arg(long, default_value = Target::GFX900.name)]
    target: String,
    /// The lanes of a wave.
    #[arg(long, default_value_t = 64)]
    wave: u32,
}

impl Chip {
    pub fn target(&self) -> Result<Target> {
        let target = Target::by_name(&self.target).context("there is no such target")?;
        target.with_wave_size(self.wave).context("the target has no such waves")
    }
}
