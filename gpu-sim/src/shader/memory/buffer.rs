//! Buffer instructions: addressing and range checks by a descriptor, and format conversion.

use amdgpu::Generation;
use amdgpu::descriptor::{Bounds, BufferDescriptor};
use amdgpu::format::{Channel, DataFormat, NumberFormat, Swizzle, XYZW};
use amdgpu::isa::{Buffer, Data, Format, Inst, Opcode, OpcodeFlags};

use super::{
    Access, Bypass, Direction, MAX_DWORDS, Size, Space, Transfer, insert_half, lds, swizzled,
};
use crate::lanes::{LANES, Lanes, fill, mask_where, per_lane, vectorized};
use crate::shader::registers::{Registers, Row, Scalar, Slot, Value, join, lane_fill};
use crate::shader::steps::{Machine, Steps};
use crate::shader::strict::check_scratch;
use crate::texel::Codec;
use crate::{Fault, Result};

type V = BufferDescriptor;

/// What is in range.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Check {
    Nothing,
    Everything,
    /// An index below the number of records.
    Index,
    /// That, and an offset below the stride.
    IndexAndOffset,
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
struct Addressing {
    descriptor: Slot,
    index: Option<Row>,
    offset: Option<Row>,
    soffset: Scalar,
    immediate: u32,
    generation: Generation,
}

impl Addressing {
    fn of(inst: &Inst, fields: Buffer, generation: Generation) -> Self {
        let vaddr = Row::of(inst.srcs[1]);
        Self {
            descriptor: Slot::of(inst.srcs[0]),
            index: fields.idxen.then_some(vaddr),
            offset: fields.offen.then_some(vaddr.plus(fields.idxen.into())),
            soffset: Scalar::of(inst.srcs[2]),
            immediate: fields.offset.into(),
            generation,
        }
    }

    /// Each lane's offset within its element.
    #[inline(always)]
    fn offsets(&self, registers: &Registers) -> Lanes {
        let lanes = self.offset.map_or(&[0; LANES], |row| &registers[row]);
        fill(|lane| lanes[lane].wrapping_add(self.immediate))
    }

    /// Before gfx10 the instruction and the stride say how a buffer is checked: a raw one by the
    /// byte, an indexed one by the element, and scratch not at all.
    #[inline(always)]
    fn check(&self, words: &[u32; 4], stride: u32) -> Check {
        let adds_lane = V::ADD_TID_ENABLE.is_set(words);
        let is_bound = V::format_field(self.generation).is_set(words);
        match self.generation {
            _ if !is_bound && !adds_lane => Check::Nothing,
            Generation::Gfx10 => match Bounds::ALL[V::OOB_SELECT_GFX10.get(words) as usize] {
                Bounds::IndexAndOffset => Check::IndexAndOffset,
                Bounds::Index => Check::Index,
                Bounds::Disabled if V::NUM_RECORDS.is_set(words) => Check::Everything,
                Bounds::Disabled => Check::Nothing,
                Bounds::Raw if V::SWIZZLE_ENABLE.is_set(words) => Check::Address,
                Bounds::Raw => Check::Offset,
            },
            Generation::Gfx8 if !V::SWIZZLE_ENABLE.is_set(words) => Check::Address,
            _ if self.index.is_some() && stride != 0 => Check::Index,
            _ if self.index.is_none() && !adds_lane => Check::Offset,
            _ => Check::Everything,
        }
    }

    /// Bytes are checked for each dword unless the data is `whole`.
    #[inline(always)]
    fn access(&self, registers: &Registers, size: Size, whole: bool) -> Access {
        let words = registers.tuple::<4>(self.descriptor);
        let (records, soffset) = (V::NUM_RECORDS.get(&words), self.soffset.read(registers));
        let base = join(words[0], V::BASE_ADDRESS_HI.get(&words)) + u64::from(soffset);
        let adds_lane = V::ADD_TID_ENABLE.is_set(&words);
        let widens = adds_lane && !whole && self.generation < Generation::Gfx10;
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
            Check::Offset => access.in_range = fitting(offsets, exec, room, size, whole),
            Check::Address | Check::Everything => {}
        }

        if V::SWIZZLE_ENABLE.is_set(&words) {
            let interleaved = 8 << V::INDEX_STRIDE.get(&words);
            let within = interleaved - 1;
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

    fn locate(&self, machine: &Machine, size: Size, whole: bool) -> Result<Access> {
        if self.generation == Generation::Gfx8 {
            let words = machine.registers.tuple::<4>(self.descriptor);
            if V::SWIZZLE_ENABLE.is_set(&words) && V::ELEMENT_SIZE_GFX8.get(&words) != 1 {
                return Err(Fault::unsupported("swizzling of other elements than dwords"));
            }
        }
        if machine.port.is_strict() {
            self.check_scratch(machine, size)?;
        }
        Ok(vectorized(
            #[inline(always)]
            || self.access(machine.registers, size, whole),
        ))
    }

    /// The wave's offset in the scratch ring is either in `soffset` or already in the descriptor.
    fn check_scratch(&self, machine: &Machine, size: Size) -> Result<()> {
        let registers = &*machine.registers;
        let words = registers.tuple::<4>(self.descriptor);
        let by_lane = V::SWIZZLE_ENABLE.is_set(&words) && V::ADD_TID_ENABLE.is_set(&words);
        if !by_lane || V::STRIDE.get(&words) != 0 {
            return Ok(());
        }
        let soffset = self.soffset.read(registers);
        let frame = soffset.checked_sub(machine.state.scratch_offset).unwrap_or(soffset);
        let further =
            u64::from(frame) / u64::from(machine.state.target().wave_size) + size.total() as u64;
        check_scratch(machine.state, &self.offsets(registers), registers.exec(), further)
    }
}

pub fn translate(steps: &mut Steps, inst: &Inst, fields: Buffer) -> Result<()> {
    let (addressing, info) =
        (Addressing::of(inst, fields, steps.target.generation), inst.opcode.info());
    let bypass = Bypass { first: fields.glc, gl1: fields.dlc };
    let access = move |steps: &mut Steps, transfer: Transfer| {
        steps.push(move |machine| {
            let access = addressing.locate(machine, transfer.size, false)?;
            transfer.run(machine, Space::Memory, &access)
        });
    };
    match (inst.opcode, info.data) {
        (Opcode::buffer_gl1_inv, _) => steps.push(|machine| {
            machine.port.caches.iter_mut().for_each(|caches| caches.invalidate_gl1());
            Ok(())
        }),
        (Opcode::buffer_wbinvl1 | Opcode::buffer_wbinvl1_vol | Opcode::buffer_gl0_inv, _) => steps
            .push(|machine| {
                machine.port.caches.iter_mut().for_each(|caches| caches.vector.invalidate());
                Ok(())
            }),
        (Opcode::buffer_load_dword, _) if fields.lds => {
            let (row, size) = (steps.temporaries(1), Size::of_bytes(4));
            let transfer = |direction| Transfer { direction, size, bypass };
            access(steps, transfer(Direction::Load(row)));
            let addresses = lds::lane_addresses(steps);
            lds::access(steps, transfer(Direction::Store(row)), addresses, fields.offset.into());
        }
        _ if fields.lds => {
            return Err(Fault::unsupported("a transfer to LDS other than of a dword"));
        }
        (opcode, _) if opcode.has(OpcodeFlags::D16) && !steps.target.has_d16 => {
            return Err(Fault::unsupported("unpacked 16-bit data"));
        }
        (_, Data::Channels(channels)) => formatted(steps, inst, fields, channels.into()),
        _ => Transfer::translate(steps, inst, inst.srcs[3], bypass, access)?,
    }
    if fields.tfe && inst.opcode.has(OpcodeFlags::LOAD) {
        // All that is mapped is resident.
        steps.copy(Row::of(inst.defs[0]).plus(info.defs[0].dwords() as usize), Value::ZERO);
    }
    Ok(())
}

/// A load or store that converts.
#[derive(Clone, Copy)]
struct Conversion {
    addressing: Addressing,
    /// MTBUF's formats, which stand in for the descriptor's.
    formats: Option<(u8, u8)>,
    data: Row,
    channels: usize,
    /// Two channels share a register.
    halves: bool,
    bypass: Bypass,
}

fn formatted(steps: &mut Steps, inst: &Inst, fields: Buffer, channels: usize) {
    let loads = inst.opcode.has(OpcodeFlags::LOAD);
    let register = Row::of(if loads { inst.defs[0] } else { inst.srcs[3] });
    let upper = inst.opcode.has(OpcodeFlags::HIGH_HALF);
    let conversion = Conversion {
        addressing: Addressing::of(inst, fields, steps.target.generation),
        formats: (inst.opcode.format() == Format::Mtbuf)
            .then_some((fields.data_format, fields.number_format)),
        data: if upper { steps.temporaries(1) } else { register },
        channels,
        halves: inst.opcode.has(OpcodeFlags::D16),
        bypass: Bypass { first: fields.glc, gl1: fields.dlc },
    };
    if loads {
        steps.push(move |machine| conversion.load(machine));
        if upper {
            insert_half(steps, register, conversion.data.into(), 16);
        }
    } else {
        if upper {
            steps.unary(conversion.data, register.into(), |value: u32| value >> 16);
        }
        steps.push(move |machine| conversion.store(machine));
    }
}

impl Conversion {
    /// Nothing, if the buffer is unbound.
    fn format(&self, registers: &Registers) -> Result<Option<(Codec, Swizzle)>> {
        let words = registers.tuple::<4>(self.addressing.descriptor);
        let (data, number, swizzle) = match self.formats {
            Some((data, number)) => (data.into(), number.into(), XYZW),
            None => {
                let descriptor =
                    V::from_words(&words, self.addressing.generation).map_err(Fault::invalid)?;
                (descriptor.data_format.bits(), descriptor.number_format.bits(), descriptor.swizzle)
            }
        };
        if data == DataFormat::Invalid.bits() {
            return Ok(None);
        }
        let formats = DataFormat::from_bits(data).zip(NumberFormat::from_bits(number));
        match formats.and_then(|(data, number)| Codec::new(data, number)) {
            Some(codec) => Ok(Some((codec, swizzle))),
            None => {
                Err(Fault::invalid(format_args!("buffer format {data}, number format {number}")))
            }
        }
    }

    fn load(&self, machine: &mut Machine) -> Result<()> {
        let mut results = [[0; LANES]; 4];
        if let Some((codec, swizzle)) = self.format(machine.registers)? {
            let size = Size::of_bytes(codec.bytes() as usize);
            let access = self.addressing.locate(machine, size, true)?;
            let mut values = [[0; LANES]; 4];
            machine.port.load(&access, size, self.bypass, &mut results[..size.dwords])?;
            codec.decode_lanes(&results, &mut values);
            for (result, channel) in results.iter_mut().zip(swizzle).take(self.channels) {
                *result = match channel.index() {
                    Some(index) => {
                        per_lane(|lane| values[index][lane] & lane_fill(access.in_range[0], lane))
                    }
                    None => [if channel == Channel::One { codec.one() } else { 0 }; LANES],
                };
            }
            if self.halves {
                let half = |channel: usize, lane: usize| match results[..self.channels].get(channel)
                {
                    Some(values) => u32::from(codec.narrow(values[lane])),
                    None => 0,
                };
                let pairs =
                    [0, 2].map(|low| fill(|lane| half(low, lane) | half(low + 1, lane) << 16));
                results[..2].copy_from_slice(&pairs);
            }
        }
        let dwords = if self.halves { self.channels.div_ceil(2) } else { self.channels };
        machine.registers.merge_all(self.data, &results[..dwords]);
        Ok(())
    }

    fn store(&self, machine: &mut Machine) -> Result<()> {
        let Some((codec, swizzle)) = self.format(machine.registers)? else { return Ok(()) };
        let registers = &*machine.registers;
        let mut values = [[0; LANES]; 4];
        for (register, channel) in swizzle.into_iter().enumerate().take(self.channels).rev() {
            let Some(index) = channel.index() else { continue };
            values[index] = if self.halves {
                let pairs = &registers[self.data.plus(register / 2)];
                fill(|lane| codec.widen((pairs[lane] >> (16 * (register % 2))) as u16))
            } else {
                registers[self.data.plus(register)]
            };
        }
        let mut raw = [[0; LANES]; 4];
        codec.encode_lanes(values.each_ref(), &mut raw);
        let size = Size::of_bytes(codec.bytes() as usize);
        let access = self.addressing.locate(machine, size, true)?;
        machine.port.store(&access, size, &raw[..size.dwords])
    }
}
