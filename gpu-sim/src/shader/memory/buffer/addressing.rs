//! Each lane's address in a buffer, and whether the descriptor has it in range.

use amdgpu::Generation;
use amdgpu::descriptor::{Bounds, BufferDescriptor};
use amdgpu::isa::{Buffer, Inst};

use crate::lanes::{LANES, Lanes, fill, mask_where, vectorized};
use crate::shader::checks::check_scratch;
use crate::shader::port::{Access, MAX_DWORDS, Size, swizzled};
use crate::shader::registers::{Registers, Row, Scalar, Slot, join};
use crate::shader::steps::Machine;
use crate::shader::strict::check_scratch_sum;
use crate::{Fault, Result};

type V = BufferDescriptor;

/// The values of `SWIZZLE_ENABLE` by the size of the elements that take turns. Only the first
/// exists before gfx11.
const BY_DWORDS: u32 = 1;
const BY_QUADS: u32 = 3;
const QUAD_BYTES: u32 = 16;

/// What is in range.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Check {
    Nothing,
    Everything,
    /// An index below the number of records.
    Index,
    /// That, and an offset below the stride.
    IndexAndOffset,
    /// Likewise, but all the offset's bytes.
    IndexAndBytes,
    /// An offset whose bytes lie below the number of records.
    Offset,
    /// The same, with the index counted in.
    Address,
}

/// For each dword, the lanes whose data up to it lies in the first `room` bytes.
#[inline(always)]
fn fitting(offsets: &Lanes, lanes: u64, room: u32, size: Size, whole: bool) -> [u64; MAX_DWORDS] {
    let up_to = |bytes: usize| match room.checked_sub(bytes as u32) {
        Some(last) => lanes & mask_where(|lane| offsets[lane] <= last),
        None => 0,
    };
    match up_to(size.total()) {
        all if all == lanes || whole => [all; MAX_DWORDS],
        _ => std::array::from_fn(|dword| up_to((dword + 1) * size.bytes)),
    }
}

#[derive(Clone, Copy)]
pub(super) struct Addressing {
    pub descriptor: Slot,
    index: Option<Row>,
    offset: Option<Row>,
    soffset: Scalar,
    immediate: u32,
    pub generation: Generation,
}

impl Addressing {
    pub fn of(inst: &Inst, fields: Buffer, generation: Generation) -> Self {
        let vaddr = Row::of(inst.srcs[1]);
        Self {
            descriptor: Slot::of(inst.srcs[0]),
            index: fields.idxen.then_some(vaddr),
            offset: fields.offen.then_some(vaddr.plus(fields.idxen.into())),
            soffset: Scalar::of(inst.srcs[2]),
            immediate: fields.offset,
            generation,
        }
    }

    /// Each lane's offset within its element.
    #[inline(always)]
    fn offsets(&self, registers: &Registers) -> Lanes {
        let lanes = self.offset.map_or(&[0; LANES], |row| &registers[row]);
        fill(|lane| lanes[lane].wrapping_add(self.immediate))
    }

    /// From gfx11 an access without an index is never swizzled. ACO counts on that on gfx12, where its
    /// descriptor of constants has the sign of their address in this field.
    #[inline(always)]
    fn swizzling(&self, words: &[u32; 4]) -> u32 {
        let has_index = self.index.is_some() || V::ADD_TID_ENABLE.is_set(words);
        let needs_index = match self.generation {
            Generation::Gfx8 | Generation::Gfx9 | Generation::Gfx10_1 | Generation::Gfx10_3 => {
                false
            }
            Generation::Gfx11 | Generation::Gfx11_5 | Generation::Gfx12 => true,
        };
        if needs_index && !has_index { 0 } else { V::swizzle_field(self.generation).get(words) }
    }

    /// Before gfx10 the instruction and the stride say how a buffer is checked: a raw one by the
    /// byte, an indexed one by the element, and scratch not at all.
    #[inline(always)]
    fn check(&self, words: &[u32; 4], stride: u32) -> Check {
        let adds_lane = V::ADD_TID_ENABLE.is_set(words);
        let bounds = || Bounds::ALL[V::OOB_SELECT_GFX10.get(words) as usize];
        let is_bound = V::format_field(self.generation).is_set(words);
        match self.generation {
            _ if !is_bound && !adds_lane => Check::Nothing,
            Generation::Gfx11 | Generation::Gfx11_5 | Generation::Gfx12 => match bounds() {
                Bounds::IndexAndOffset => Check::IndexAndBytes,
                Bounds::Index => Check::Index,
                Bounds::Disabled if V::NUM_RECORDS.is_set(words) => Check::Everything,
                Bounds::Disabled => Check::Nothing,
                Bounds::Raw if self.swizzling(words) != 0 && stride != 0 => Check::IndexAndBytes,
                Bounds::Raw => Check::Offset,
            },
            Generation::Gfx10_1 | Generation::Gfx10_3 => match bounds() {
                Bounds::IndexAndOffset => Check::IndexAndOffset,
                Bounds::Index => Check::Index,
                Bounds::Disabled if V::NUM_RECORDS.is_set(words) => Check::Everything,
                Bounds::Disabled => Check::Nothing,
                Bounds::Raw if V::SWIZZLE_ENABLE.is_set(words) => Check::Address,
                Bounds::Raw => Check::Offset,
            },
            Generation::Gfx8 if !V::SWIZZLE_ENABLE.is_set(words) => Check::Address,
            Generation::Gfx8 | Generation::Gfx9 => match self.index {
                Some(_) if stride != 0 => Check::Index,
                None if !adds_lane => Check::Offset,
                _ => Check::Everything,
            },
        }
    }

    /// Bytes are checked for each dword unless the data is `whole`.
    #[inline(always)]
    fn access(&self, registers: &Registers, soffset: u32, size: Size, whole: bool) -> Access {
        let words = registers.tuple::<4>(self.descriptor);
        let records = V::NUM_RECORDS.get(&words);
        let base = join(words[0], V::BASE_ADDRESS_HI.get(&words)) + u64::from(soffset);
        let adds_lane = V::ADD_TID_ENABLE.is_set(&words);
        let widens = match self.generation {
            Generation::Gfx8 | Generation::Gfx9 => adds_lane && !whole,
            Generation::Gfx10_1
            | Generation::Gfx10_3
            | Generation::Gfx11
            | Generation::Gfx11_5
            | Generation::Gfx12 => false,
        };
        let more_stride = if widens { V::DATA_FORMAT.get(&words) << V::STRIDE.width } else { 0 };
        let stride = V::STRIDE.get(&words) | more_stride;
        let mut access = Access::new(base, self.offsets(registers), registers.exec());
        let (offsets, exec) = (&mut access.offsets, access.exec);
        let indices = self.index.map_or(&[0; LANES], |row| &registers[row]);
        let index =
            |lane: usize| indices[lane].wrapping_add(if adds_lane { lane as u32 } else { 0 });
        let room = records.saturating_sub(soffset);

        let check = self.check(&words, stride);
        match check {
            Check::Nothing => access.in_range = [0; MAX_DWORDS],
            Check::Index => {
                access.in_range = [exec & mask_where(|lane| index(lane) < records); MAX_DWORDS]
            }
            Check::IndexAndOffset => {
                let inside = mask_where(|lane| (index(lane) < records) & (offsets[lane] < stride));
                access.in_range = [exec & inside; MAX_DWORDS];
            }
            Check::IndexAndBytes => {
                let lanes = exec & mask_where(|lane| index(lane) < records);
                access.in_range = fitting(offsets, lanes, stride, size, whole);
            }
            Check::Offset => access.in_range = fitting(offsets, exec, room, size, whole),
            Check::Address | Check::Everything => {}
        }

        let (swizzling, interleaved) = (self.swizzling(&words), 8 << V::INDEX_STRIDE.get(&words));
        let within = interleaved - 1;
        if swizzling == BY_QUADS {
            *offsets = fill(|lane| {
                let (index, offset) = (index(lane), offsets[lane]);
                let quad = (offset / QUAD_BYTES).wrapping_mul(interleaved) | index & within;
                let group = (index & !within).wrapping_mul(stride);
                group.wrapping_add(quad.wrapping_mul(QUAD_BYTES) | (offset % QUAD_BYTES))
            });
        } else if swizzling == BY_DWORDS {
            access.pitch = 4 * interleaved;
            *offsets = fill(|lane| {
                let group = (index(lane) & !within).wrapping_mul(stride);
                group.wrapping_add(swizzled(offsets[lane], index(lane) & within, interleaved))
            });
        } else if self.index.is_some() || adds_lane {
            *offsets = fill(|lane| index(lane).wrapping_mul(stride).wrapping_add(offsets[lane]));
        }
        if check == Check::Address {
            // An index so large that its address wraps is out of range too.
            let most = records.checked_div(stride).unwrap_or(u32::MAX);
            let lanes = exec & mask_where(|lane| index(lane) <= most);
            access.in_range = fitting(offsets, lanes, room, size, whole);
        }
        access
    }

    pub fn locate(&self, machine: &Machine, size: Size, whole: bool) -> Result<Access> {
        match self.generation {
            Generation::Gfx8 => {
                let words = machine.registers.tuple::<4>(self.descriptor);
                if V::SWIZZLE_ENABLE.is_set(&words) && V::ELEMENT_SIZE_GFX8.get(&words) != 1 {
                    return Err(Fault::unsupported("swizzling of other elements than dwords"));
                }
            }
            Generation::Gfx9 | Generation::Gfx10_1 | Generation::Gfx10_3 => {}
            Generation::Gfx11 | Generation::Gfx11_5 | Generation::Gfx12 => {
                self.check_elements(machine.registers, size)?
            }
        }
        let access_at = |soffset| {
            vectorized(
                #[inline(always)]
                || self.access(machine.registers, soffset, size, whole),
            )
        };
        let soffset = self.soffset.read(machine.registers);
        let access = access_at(soffset);
        if machine.port.is_strict() {
            self.check_scratch(machine, size)?;
            let (in_range, dwords) = (&access.in_range[..size.dwords], size.dwords);
            // Whether the chip's range check counts `soffset` is disputed, so nothing may hang on it.
            if soffset != 0
                && in_range[dwords - 1] != access.exec
                && *in_range != access_at(0).in_range[..dwords]
            {
                return Err(Fault::rule("soffset-range", "only `soffset` puts it out of range"));
            }
        }
        Ok(access)
    }

    fn check_elements(&self, registers: &Registers, size: Size) -> Result<()> {
        match self.swizzling(&registers.tuple(self.descriptor)) {
            0 | BY_DWORDS => Ok(()),
            BY_QUADS => {
                let (offsets, last) = (self.offsets(registers), QUAD_BYTES - size.total() as u32);
                match mask_where(|lane| offsets[lane] % QUAD_BYTES > last) & registers.exec() {
                    0 => Ok(()),
                    _ => Err(Fault::invalid("an access across two swizzled elements")),
                }
            }
            _ => Err(Fault::unsupported("swizzling of pairs of dwords")),
        }
    }

    /// The wave's offset in the scratch ring is either in `soffset` or already in the descriptor.
    fn check_scratch(&self, machine: &Machine, size: Size) -> Result<()> {
        let registers = &*machine.registers;
        let words = registers.tuple::<4>(self.descriptor);
        let by_lane = self.swizzling(&words) != 0 && V::ADD_TID_ENABLE.is_set(&words);
        if !by_lane || V::STRIDE.get(&words) != 0 {
            return Ok(());
        }
        let adds_in_32_bits = match self.generation {
            Generation::Gfx8 => false,
            Generation::Gfx9
            | Generation::Gfx10_1
            | Generation::Gfx10_3
            | Generation::Gfx11
            | Generation::Gfx11_5
            | Generation::Gfx12 => true,
        };
        if let Some(row) = self.offset.filter(|_| !adds_in_32_bits) {
            check_scratch_sum(&registers[row], self.immediate.into(), registers.exec())?;
        }
        let soffset = self.soffset.read(registers);
        let frame = soffset.checked_sub(machine.state.scratch_offset).unwrap_or(soffset);
        let further =
            u64::from(frame) / u64::from(machine.state.target().wave_size) + size.total() as u64;
        check_scratch(machine.state, &self.offsets(registers), registers.exec(), further)
    }
}
