//! What a wave has handed to the fixed-function units.

use amdgpu::isa::Export;

use super::registers::lane_fill;
use crate::lanes::{LANES, Lanes, fill, has_lane};
use crate::{Fault, Result};

const TARGETS: usize = 64;
/// Of the narrowest waves, in the largest workgroup.
const ROWS: u32 = 8;
/// From gfx11, the first of the two that take the sources of a blend.
pub const DUAL_SOURCE_EXPORT: u8 = 21;

/// What was exported to one target.
#[derive(Clone)]
#[repr(C, align(64))]
pub struct Exported {
    /// Compressed data is in the first two.
    pub channels: [Lanes; 4],
    /// The lanes that exported.
    pub exec: u64,
    /// A bit for each channel.
    pub enable: u8,
    pub compressed: bool,
}

/// The `GS_ALLOC_REQ` messages that a wave has sent.
#[derive(Clone, Copy, Default)]
pub struct Requests {
    pub count: u32,
    /// That of the last.
    pub m0: u32,
    pub follows_export: bool,
}

pub struct Exports {
    pub requests: Requests,
    targets: Vec<Exported>,
    /// A bit for each target that this wave has written.
    written: u64,
    /// EXEC at the last export with `vm`.
    pub valid_mask: Option<u64>,
    /// From gfx11, what it has exported in the name of each wave of a mesh workgroup.
    rows: Vec<Self>,
}

impl Default for Exports {
    fn default() -> Self {
        let empty = Exported { channels: [[0; LANES]; 4], exec: 0, enable: 0, compressed: false };
        let requests = Requests::default();
        Self {
            requests,
            targets: vec![empty; TARGETS],
            written: 0,
            valid_mask: None,
            rows: Vec::new(),
        }
    }
}

impl Exports {
    pub fn reset(&mut self) {
        self.written = 0;
        self.valid_mask = None;
        self.requests = Requests::default();
        self.rows.iter_mut().for_each(Self::reset);
    }

    pub(super) fn row_mut(&mut self, row: u32) -> Result<&mut Self> {
        if row >= ROWS {
            return Err(Fault::hang(format_args!("an export to row {row}")));
        }
        self.rows.resize_with(self.rows.len().max(row as usize + 1), Self::default);
        Ok(&mut self.rows[row as usize])
    }

    pub(crate) fn row(&self, row: usize) -> Option<&Self> {
        self.rows.get(row).filter(|it| !it.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.written == 0 && self.rows.iter().all(Self::is_empty)
    }

    pub fn request(&mut self, m0: u32) {
        let count = self.requests.count.saturating_add(1);
        self.requests = Requests { count, m0, follows_export: !self.is_empty() };
    }

    #[inline]
    pub fn get(&self, target: u8) -> Option<&Exported> {
        self.targets.get(usize::from(target)).filter(|_| has_lane(self.written, target.into()))
    }

    /// Gives each lane the values of another.
    pub fn spread(&mut self, sources: &Lanes<usize>) {
        // Each of these two has both colours of every other lane, in that lane and the next.
        let dual = usize::from(DUAL_SOURCE_EXPORT);
        let pair = [0, 1].map(|parity| self.targets[dual + parity].channels);
        for target in crate::lanes::lanes_of(self.written) {
            for (channel, values) in self.targets[target].channels.iter_mut().enumerate() {
                let old = *values;
                *values = fill(|lane| match target.wrapping_sub(dual) {
                    parity @ 0..2 => {
                        let source = sources[lane & !1 | parity];
                        pair[source % 2][channel][source & !1 | (lane % 2)]
                    }
                    _ => old[sources[lane]],
                });
            }
        }
    }

    #[inline(always)]
    pub fn record(&mut self, fields: Export, sources: [Option<&Lanes>; 4], exec: u64) {
        let exported = &mut self.targets[usize::from(fields.target)];
        let again = has_lane(self.written, fields.target.into());
        self.written |= 1 << fields.target;
        for (channel, source) in exported.channels.iter_mut().zip(sources) {
            match source {
                Some(new) if again => {
                    let old = *channel;
                    *channel = fill(|i| old[i] ^ (old[i] ^ new[i]) & lane_fill(exec, i));
                }
                Some(new) => *channel = *new,
                None => {}
            }
        }
        exported.exec = exec | if again { exported.exec } else { 0 };
        exported.enable = fields.enable | if again { exported.enable } else { 0 };
        exported.compressed = fields.compressed;
    }
}
