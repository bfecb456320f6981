//! What a compile keeps so that its code can be explained: in a listing, a table or a page.

mod numbering;
mod printable;
mod quotes;

use aco_like_backend::{Listed, RegisterUsage};
use amdgpu::Target;
use amdgpu::timing::{self, Estimate};

pub use self::numbering::line_numbers;
pub use self::printable::{needs_escape, printable};
pub use self::quotes::{DebugInfo, Place, Quotes};
pub use crate::assembly::branch_target;
use crate::{Stage, Statistics};

#[derive(Clone, Debug)]
pub struct Findings {
    pub target: Target,
    pub entry: String,
    pub symbol: String,
    pub stage: Stage,
    pub statistics: Statistics,
    /// As [`Shader::code`](crate::Shader::code).
    pub code: Vec<u32>,
    pub listing: Vec<Listed>,
    pub usage: RegisterUsage,
    pub debug: DebugInfo,
}

impl Findings {
    pub fn quotes(&self) -> Quotes<'_> {
        Quotes::new(&self.debug, &self.listing)
    }

    pub fn assembly(&self) -> String {
        crate::assembly::write(self)
    }

    pub fn estimate(&self) -> Option<Estimate> {
        let Statistics { code_bytes, waves_per_simd, .. } = self.statistics;
        timing::estimate(&self.code[..code_bytes as usize / 4], &self.target, waves_per_simd).ok()
    }
}
