//! Exports, and the stores to the attribute ring that stand in for those of parameters.

use amdgpu::isa::Opcode::*;
use amdgpu::isa::{Buffer, Export, Fields};
use nir::{Access, Storage, Value};

use super::Selector;
use super::address::memory_use;
use super::dpp::{ALL_ROWS, dpp, quad};
use crate::ir::{Inst, Operand};

const PARAMETER_BYTES: u32 = 16;
const EVEN_LANES: u64 = u64::MAX / 3;

type Channels = [Operand; 4];

impl Selector<'_> {
    pub(super) fn export(&mut self, value: Value) -> Operand {
        // The first of two sources waits for the second.
        if self.shader[value].data.export().target == Export::DUAL_SOURCE0 {
            self.first_source = Some(value);
        } else if let Some(first) = self.first_source.take() {
            let sources = [first, value].map(|export| self.channels(export));
            let [even, odd] = self.exchange_sources(sources);
            self.push_export(first, even);
            self.push_export(value, odd);
        } else {
            let channels = self.channels(value);
            self.push_export(value, channels);
        }
        Operand::NONE
    }

    fn channels(&mut self, export: Value) -> Channels {
        std::array::from_fn(|index| match self.args(export)[index] {
            channel if self.is_undefined(channel) => Operand::NONE,
            channel => self.vgprs(channel),
        })
    }

    fn push_export(&mut self, export: Value, channels: Channels) {
        let nir::Export { target, compressed, done, valid_mask } =
            self.shader[export].data.export();
        let written = (0..).zip(channels).filter(|(_, channel)| *channel != Operand::NONE);
        let enable = written
            .map(|(index, _)| if compressed { 0b11 << (2 * index) } else { 1 << index })
            .sum();
        let fields = Export { target, enable, compressed, done, valid_mask, row: false };
        self.program.push(Inst::new(exp, &[], &channels).with_fields(Fields::Export(fields)));
    }

    /// From gfx11 one export has both sources of each even lane, in that lane and the next, and the
    /// other those of each odd lane. A dead lane carries its neighbour's, so all lanes are on. No
    /// lane that was off holds a value any more.
    fn exchange_sources(&mut self, [first, second]: [Channels; 2]) -> [Channels; 2] {
        let (is_even, neighbour) =
            (self.lanes_of(EVEN_LANES), dpp(quad([1, 0, 3, 2]), ALL_ROWS, true));
        let saved = self.enable_all_lanes();
        let mut exports = [[Operand::NONE; 4]; 2];
        for (channel, sources) in (0..).zip(first.into_iter().zip(second)) {
            let (first, second) = match sources {
                (Operand::NONE, Operand::NONE) => continue,
                (Operand::NONE, only) | (only, Operand::NONE) => (only, only),
                both => both,
            };
            let [all] = self.working_vgprs(2 * (channel + 1));
            let [even, odd] = [0, 1].map(|export| all.part(2 * channel + export, 1));
            self.write(v_mov_b32, even, &[second]).fields = neighbour;
            self.write(v_mov_b32, odd, &[first]).fields = neighbour;
            self.write(v_cndmask_b32, even, &[even, first, is_even]);
            self.write(v_cndmask_b32, odd, &[second, odd, is_even]);
            (exports[0][usize::from(channel)], exports[1][usize::from(channel)]) = (even, odd);
        }
        self.restore_lanes(saved);
        exports
    }

    /// Pixel waves on any shader engine may read it, so it goes through to L2.
    pub(super) fn store_parameter(&mut self, value: Value) -> Operand {
        let args = self.args(value);
        let operands =
            [self.sgprs(args[0]), self.vgprs(args[1]), self.sgprs(args[2]), self.vgprs(args[3])];
        let offset = self.shader[value].data.index() * PARAMETER_BYTES;
        let fields = Fields::Buffer(Buffer { offset, idxen: true, ..Buffer::default() });
        let store = Inst::new(buffer_store_dwordx4, &[], &operands).with_fields(fields);
        self.program.push(store).memory = memory_use(Storage::BUFFER, Access::COHERENT);
        Operand::NONE
    }
}
