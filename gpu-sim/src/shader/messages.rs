//! What a hull or geometry wave has told the chip with `s_sendmsg`.

use amdgpu::isa::message;

use crate::statistics::STREAMS;
use crate::{Fault, Result};

/// The bits that tell one message from another.
pub const KIND: u16 = 0xf;
/// Far more than a vertex and a cut for each that all lanes together may emit.
const MAX_MESSAGES: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Emit {
    pub lanes: u64,
    pub emits: bool,
    /// It ends the strip, after any vertex.
    pub cuts: bool,
}

#[derive(Default)]
pub struct Messages {
    pub emits: [Vec<Emit>; STREAMS],
    /// M0 of each `HS_TESSFACTOR`.
    pub uniform_levels: Vec<u32>,
    /// The wave that the messages of a geometry shader name.
    id: Option<u32>,
    is_done: bool,
}

impl Messages {
    pub(super) fn reset(&mut self) {
        self.emits.iter_mut().for_each(Vec::clear);
        self.uniform_levels.clear();
        (self.id, self.is_done) = (None, false);
    }

    /// `imm` is a `GS` or a `GS_DONE`.
    pub(super) fn send_geometry(&mut self, imm: u16, m0: u32, lanes: u64) -> Result<()> {
        let id = m0 & 0xff;
        if self.is_done || self.id.replace(id).is_some_and(|earlier| earlier != id) {
            return Err(Fault::hang("a message follows GS_DONE, or names another wave"));
        }
        self.is_done = imm & KIND == message::GS_DONE;
        let (emits, cuts) = (imm & message::GS_EMIT != 0, imm & message::GS_CUT != 0);
        let stream = &mut self.emits[usize::from(imm >> message::GS_STREAM_SHIFT) % STREAMS];
        if stream.len() == MAX_MESSAGES {
            return Err(Fault::hang("a geometry wave sends messages without end"));
        }
        if lanes != 0 && (emits || cuts) {
            stream.push(Emit { lanes, emits, cuts });
        }
        Ok(())
    }

    pub(super) fn send_uniform_level(&mut self, m0: u32) {
        // A second is enough to be refused.
        self.uniform_levels.truncate(1);
        self.uniform_levels.push(m0);
    }

    /// The chip waits for the `GS_DONE` of each wave that has geometry lanes.
    pub(crate) fn check_geometry_wave(&self, id: u32) -> Result<()> {
        match self.is_done && self.id == Some(id) {
            true => Ok(()),
            false => Err(Fault::hang("a geometry wave ends with no GS_DONE that has its id in M0")),
        }
    }
}
