//! The texture unit: every image instruction, for a whole wave at a time.
//!
//! An instruction passes through stages that each fill arrays of 64 lanes: `address` splits the
//! operands, `lod` finds the level of detail, `axis` turns a coordinate into texels and a weight,
//! and `filter` fetches and combines them; `packed` does the last two at once for common textures.
//! Lanes outside EXEC go through every stage as well, with whatever their registers hold; only
//! stores and atomics look at the mask.

mod address;
mod axis;
mod blocks;
mod cube;
mod filter;
mod lod;
mod packed;
mod sample;
mod storage;
mod trace;
mod view;

use amdgpu::Target;
use amdgpu::descriptor::ImageDescriptor;
use amdgpu::isa::{self, Data, Opcode, OpcodeFlags};

use crate::lanes::{LANES, Lanes, fill, vectorized};
use crate::memory::{Memory, Span};
use crate::{Fault, Result};
use address::Address;
use blocks::BlockCache;
pub use trace::{OldTexel, Touched, Trace};
use view::{Texture, Views};

/// One image instruction with its operands.
pub struct Request<'a> {
    pub target: &'a Target,
    pub opcode: Opcode,
    pub fields: isa::Image,
    pub resource: [u32; 8],
    pub sampler: [u32; 4],
    pub exec: u64,
    /// The VGPRs from the first of the address onwards. `dim`, or before gfx10 the
    /// descriptor, decides how many are read.
    pub address: &'a [Lanes],
    /// The VGPRs from the first of the stored data onwards.
    pub data: &'a [Lanes],
    /// The address of the table of border colours.
    pub border_table: u64,
}

/// How many registers an instruction read its address from, and how many it returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Used {
    pub address_dwords: usize,
    pub result_dwords: usize,
}

/// Room for four components and the residency code.
pub type Results = [Lanes; 5];

/// Four components for each lane, as the bits of floats or integers.
type Texels = [Lanes; 4];

const NO_TEXELS: Texels = [[0; LANES]; 4];

/// Multiplying by this mixes all bits of a key into the highest.
const GOLDEN_RATIO: u32 = 0x9e37_79b9;

/// Its caches are keyed by content, so they never go stale.
#[derive(Default)]
pub struct TextureUnit {
    views: Views,
    blocks: BlockCache,
    /// A 16-bit address, widened.
    widened: Vec<Lanes>,
    /// Of the last instruction.
    pub trace: Trace,
}

impl TextureUnit {
    /// Fills `results` for all lanes; the caller keeps those in EXEC. `is_traced` is asked about
    /// the surface's memory.
    pub fn execute(
        &mut self,
        memory: &Memory,
        request: &Request,
        results: &mut Results,
        is_traced: impl FnOnce(Span) -> bool,
    ) -> Result<Used> {
        self.run(memory, request, &[], results, is_traced)
    }

    /// Repeats a load, in which some lanes find `old_texels` in place of memory's.
    pub fn load_again(
        &mut self,
        memory: &Memory,
        request: &Request,
        old_texels: &[OldTexel],
        results: &mut Results,
    ) -> Result<Used> {
        self.run(memory, request, old_texels, results, |_| false)
    }

    #[inline(always)]
    fn run(
        &mut self,
        memory: &Memory,
        request: &Request,
        old_texels: &[OldTexel],
        results: &mut Results,
        is_traced: impl FnOnce(Span) -> bool,
    ) -> Result<Used> {
        self.trace.touched.clear();
        let result_dwords = request.result_dwords();
        if ImageDescriptor::is_null(&request.resource, request.target.generation) {
            results[..result_dwords].fill([0; LANES]);
            return Ok(Used { address_dwords: 1, result_dwords });
        }
        let view = self.views.get(&request.resource, request.target)?;
        let address = Address::read(request, view.descriptor.image_type, &mut self.widened)?;
        if request.opcode == Opcode::image_get_resinfo {
            request.select(&view.sizes(address.coordinates[0]), results);
        } else {
            let mut texture = Texture::new(view, memory, &mut self.blocks)?;
            texture.old_texels = old_texels;
            if is_traced(texture.elements.span) {
                self.trace.address = texture.elements.span.address();
                self.trace.element_bytes = texture.elements.bytes;
                texture.touched = Some(&mut self.trace.touched);
            }
            match request.opcode.info().data {
                Data::Atomic(op) => storage::atomic(&mut texture, request, &address, op, results)?,
                _ if request.has(OpcodeFlags::STORE) => {
                    storage::store(&mut texture, request, &address)?
                }
                _ if request.has(OpcodeFlags::SAMPLER) => {
                    sample::execute(&mut texture, memory, request, &address, results)?;
                }
                _ => storage::load(&mut texture, request, &address, results),
            }
            texture.outcome?;
        }
        if request.fields.d16 && result_dwords > 0 {
            pack_halves(view.codec, request.components(), results);
        }
        if request.reports_residency() && result_dwords > 0 {
            // Every texel of a mapped surface is resident.
            results[result_dwords - 1] = [0; LANES];
        }
        Ok(Used { address_dwords: address.dwords, result_dwords })
    }
}

impl Request<'_> {
    fn has(&self, flags: OpcodeFlags) -> bool {
        self.opcode.has(flags)
    }

    fn reports_residency(&self) -> bool {
        self.fields.tfe || self.fields.lwe
    }

    /// The components that `dmask` enables, of which there is always one.
    fn enabled(&self) -> impl Iterator<Item = usize> + use<> {
        let dmask = (self.fields.dmask & 0xf).max(1);
        (0..4).filter(move |component| dmask >> component & 1 != 0)
    }

    fn components(&self) -> usize {
        if self.has(OpcodeFlags::GATHER) { 4 } else { self.enabled().count() }
    }

    fn result_dwords(&self) -> usize {
        let dwords = match self.opcode.info().data {
            Data::Atomic(_) if !self.fields.cache.glc() => return 0,
            Data::Atomic(isa::AtomicOp::CompareSwap | isa::AtomicOp::FCompareSwap) => {
                self.components().div_ceil(2)
            }
            _ if self.has(OpcodeFlags::STORE) => return 0,
            _ if self.fields.d16 => self.components().div_ceil(2),
            _ => self.components(),
        };
        dwords + usize::from(self.reports_residency())
    }

    /// Returns the enabled components, as they are.
    fn select(&self, components: &Texels, results: &mut Results) {
        for (result, component) in results.iter_mut().zip(self.enabled()) {
            *result = components[component];
        }
    }
}

fn pack_halves(codec: crate::texel::Codec, components: usize, results: &mut Results) {
    results[components] = [0; LANES];
    for pair in 0..components.div_ceil(2) {
        let [low, high] = [&results[2 * pair], &results[2 * pair + 1]];
        results[pair] = vectorized(
            #[inline(always)]
            || {
                fill(
                    #[inline(always)]
                    |lane| {
                        u32::from(codec.narrow(low[lane]))
                            | u32::from(codec.narrow(high[lane])) << 16
                    },
                )
            },
        );
    }
}

/// The first `count` of the registers that an operand starts.
fn registers(operand: &[Lanes], count: usize) -> Result<&[Lanes]> {
    operand.get(..count).ok_or_else(|| {
        Fault::invalid(format_args!("an image operand of {count} dwords runs past the last VGPR"))
    })
}

#[cfg(test)]
mod tests;
