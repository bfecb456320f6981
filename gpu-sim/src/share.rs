//! The global data share (GDS), and the other counters that the geometry stages of all draws share.

use crate::{Fault, Result};

const GDS_DWORDS: usize = 1024;
const ORDERED_ID_MASK: u32 = 0xfff;
/// `GDS_STRMOUT_DWORDS_WRITTEN_0` to `GDS_GS_3`.
pub(crate) const GEOMETRY_REGISTERS: usize = 8;

pub struct GlobalShare {
    pub(crate) memory: [u32; GDS_DWORDS],
    /// What gfx11's `ds_add_gs_reg_rtn` changes.
    pub(crate) registers: [u32; GEOMETRY_REGISTERS],
    /// Before gfx11: how many dwords each stream output buffer holds.
    pub(crate) stream_offsets: [u32; 4],
    /// The id of the next ordered workgroup, and that of the one whose turn it is.
    next_id: u32,
    turn: u32,
}

impl Default for GlobalShare {
    fn default() -> Self {
        Self { memory: [0; _], registers: [0; _], stream_offsets: [0; _], next_id: 0, turn: 0 }
    }
}

impl GlobalShare {
    pub(crate) fn restart_ids(&mut self, first: u32) {
        (self.next_id, self.turn) = (first, first);
    }

    pub(crate) fn number_workgroup(&mut self) -> u32 {
        let id = self.next_id;
        self.next_id = (id + 1) & ORDERED_ID_MASK;
        id
    }

    /// Ordered workgroups run one at a time, so one that would have to wait waits for ever.
    pub(crate) fn take_turn(&mut self, id: u32, releases: bool) -> Result<()> {
        if id & ORDERED_ID_MASK != self.turn || self.is_released() {
            return Err(Fault::hang(format_args!("the turn of ordered id {id} does not come")));
        }
        self.turn = (self.turn + u32::from(releases)) & ORDERED_ID_MASK;
        Ok(())
    }

    /// Whether every workgroup that has been numbered has had its turn.
    pub(crate) fn is_released(&self) -> bool {
        self.turn == self.next_id
    }
}
