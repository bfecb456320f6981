//! What strict mode makes of the texels that an image instruction has touched.
//!
//! The texture unit works straight on memory. Afterwards its accesses go in the journal, and loads
//! and stores through the unit's L1, which must then hold what they found. It need not where a load races
//! with a store of its own workgroup: nothing could have made that store visible, and the load gets the old texel.

use amdgpu::isa::{Opcode, OpcodeFlags};

use super::cache::{Bypass, Path};
use super::global::Port;
use crate::lanes::lanes_of;
use crate::ordering::{Agent, Kind};
use crate::texture::{OldTexel, Touched, Trace};
use crate::{Fault, Result};

const MAX_TEXEL_BYTES: usize = 16;

pub fn follow(port: &mut Port, opcode: Opcode, bypass: Bypass) -> Result<Vec<OldTexel>> {
    let mut old_texels = Vec::new();
    let Port { memory, caches: Some(caches), texturing, journal, .. } = port else {
        return Ok(old_texels);
    };
    let Trace { address: base, element_bytes, touched } = &texturing.unit.trace;
    let (base, size) = (*base, *element_bytes as usize);
    let kind = match opcode {
        _ if opcode.has(OpcodeFlags::ATOMIC) => Kind::CoherentWrite,
        _ if opcode.has(OpcodeFlags::STORE) => Kind::of_store(bypass.first),
        _ if bypass.first || journal.has_invalidated => Kind::of_load(bypass.first),
        _ => Kind::ImageRead,
    };
    let passes_by_all = bypass.first && (bypass.gl1 || !caches.has_gl1());

    for &Touched { ref offsets, lanes, changed } in touched {
        if journal.is_on() {
            journal.note_lanes(kind, base, offsets, changed.unwrap_or(lanes), size as u64);
        }
        // The helper lanes of a pixel wave load what their neighbours may have written, to no effect.
        if opcode.has(OpcodeFlags::SAMPLER) || journal.agent == Agent::Pixel && changed.is_none() {
            continue;
        }
        let surface = memory.span_from(base)?;
        for lane in lanes_of(lanes) {
            let offset = u64::from(offsets[lane]);
            let (address, mut actual, mut cached) = (base + offset, [0; MAX_TEXEL_BYTES], [0; _]);
            surface.read(offset, &mut actual[..size])?;
            if opcode.has(OpcodeFlags::ATOMIC) {
                caches.before_atomic(address, size);
                caches.note_texel_write(address);
            } else if opcode.has(OpcodeFlags::STORE) {
                caches.follow_image_store(address, &actual[..size]);
                caches.note_texel_write(address);
            } else {
                caches.read(Path::Vector, bypass, memory, address, &mut cached[..size])?;
                if passes_by_all || cached == actual {
                    continue;
                }
                if !caches.is_texel_raced_on(address) {
                    let detail = format_args!("a vector cache holds an old texel for {address:#x}");
                    return Err(Fault::rule("stale-image", detail));
                }
                old_texels.push(OldTexel { lane, dwords: bytemuck::cast(cached) });
            }
        }
    }
    Ok(old_texels)
}
