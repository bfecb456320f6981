//! The attribute ring, to which NGG workgroups store their parameters from gfx11.
//!
//! Each running workgroup has a slot. In it, 32 vertices at a time have their first parameters side
//! by side, then their second, and so on: a swizzled buffer of 16-byte elements.

use amdgpu::product::Product;
use amdgpu::registers::*;

use crate::draw::partition::Partition;
use crate::draw::shaded::{GARBAGE, Shaded};
use crate::memory::Span;
use crate::workers::Machine;
use crate::{Fault, Result};

const SWIZZLED_VERTICES: usize = 32;
const PARAMETER_BYTES: usize = 16;
/// What a workgroup's offset counts, and how many of those its SGPR has room for.
const OFFSET_UNIT: u64 = 512;
const OFFSET_LIMIT: u64 = 1 << 15;
/// What the registers count, of a base and of the attribute ring's size.
const RING_UNIT: u64 = 1 << 16;
/// What they count of the sizes of gfx12's other rings.
const SMALL_RING_UNIT: u64 = 32;

pub(super) struct AttributeRing {
    address: u64,
    parameters: usize,
    slot_bytes: u64,
    pub partition: Partition,
}

pub(super) struct Slot<'m> {
    span: Span<'m>,
    parameters: usize,
    /// As the workgroup is told it.
    pub offset: u32,
}

impl AttributeRing {
    /// Nothing on a chip whose parameters are exported.
    pub fn new(
        registers: &RegisterFile,
        machine: Machine,
        threads: usize,
        parameters: usize,
    ) -> Result<Option<Self>> {
        if !SPI_ATTRIBUTE_RING_BASE.exists(registers.map()) {
            return Ok(None);
        }
        let engines = u64::from(Product::of(machine.target()).shader_engines);
        let mapped = |base: Register, bytes: u64| {
            let address = u64::from(registers.get(base)) * RING_UNIT;
            match machine.memory.span(address, bytes) {
                _ if bytes == 0 => Err(Fault::hang(format_args!("the ring of {base} is empty"))),
                span => span.map(|_| address).map_err(|fault| fault.at(base)),
            }
        };
        // Positions and primitives pass through these where no shader sees them.
        for (base, size) in [
            (GE_POS_RING_BASE, GE_POS_RING_SIZE::MEM_SIZE),
            (GE_PRIM_RING_BASE, GE_PRIM_RING_SIZE::MEM_SIZE),
        ] {
            if base.exists(registers.map()) {
                mapped(
                    base,
                    u64::from(registers.field(size)) * SMALL_RING_UNIT * engines * engines,
                )?;
            }
        }
        let units = u64::from(registers.field(SPI_ATTRIBUTE_RING_SIZE::MEM_SIZE)) + 1;
        let bytes = units * RING_UNIT * engines;
        let address = mapped(SPI_ATTRIBUTE_RING_BASE, bytes)?;
        let slot_bytes =
            (threads.next_multiple_of(SWIZZLED_VERTICES) * parameters * PARAMETER_BYTES) as u64;
        if slot_bytes > units * RING_UNIT {
            return Err(Fault::hang("the attribute ring has no room for a workgroup"));
        }
        let reached = bytes.min(OFFSET_LIMIT * OFFSET_UNIT);
        let partition = Partition::new(machine, "attribute", reached, slot_bytes, OFFSET_UNIT)?;
        Ok(Some(Self { address, parameters, slot_bytes, partition }))
    }

    /// Strict mode spoils what the last workgroup has left there.
    pub fn claim<'m>(&self, machine: Machine<'m>, index: u32) -> Result<Slot<'m>> {
        let offset = self.partition.offset(index);
        let span = machine.memory.span(self.address + offset, self.slot_bytes)?;
        if machine.is_strict() {
            for at in (0..self.slot_bytes).step_by(OFFSET_UNIT as usize) {
                span.write(at, bytemuck::cast_slice(&[GARBAGE; OFFSET_UNIT as usize / 4]))?;
            }
        }
        Ok(Slot { span, parameters: self.parameters, offset: (offset / OFFSET_UNIT) as u32 })
    }
}

impl Slot<'_> {
    /// Gives the vertices from `first` on, which are this workgroup's, their parameters.
    pub fn read_parameters(&self, shaded: &mut Shaded, first: usize) -> Result<()> {
        for thread in 0..shaded.vertex_count - first {
            let (row, column) = (thread / SWIZZLED_VERTICES, thread % SWIZZLED_VERTICES);
            for parameter in 0..self.parameters {
                let element = (row * self.parameters + parameter) * SWIZZLED_VERTICES + column;
                let words = self.span.load((element * PARAMETER_BYTES) as u64)?;
                shaded.set_parameter(first + thread, parameter, words);
            }
        }
        Ok(())
    }
}
