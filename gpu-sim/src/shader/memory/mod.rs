//! Memory instructions. Each format works out its lanes' addresses, an `Access`, and a
//! [`transfer`] then moves the data in the same way for all.
//!
//! Every access completes at once. It is strict mode that insists on the waits.

mod buffer;
mod flat;
mod gds;
mod image;
mod lds;
mod ray;
mod scalar;
mod shuffle;
mod transfer;

use amdgpu::isa::{Fields, Inst, Opcode, OpcodeFlags};

use super::steps::Steps;
use crate::{Fault, Result};

pub fn translate(steps: &mut Steps, inst: &Inst) -> Result<()> {
    use Opcode::*;
    match inst.opcode {
        // Stores are written through, and a compute unit needs to forget nothing for its own sake.
        global_wb => {}
        global_inv | global_wbinv if inst.fields.cache_bits().scope() == 0 => {}
        global_inv | global_wbinv | buffer_wbinvl1 | buffer_wbinvl1_vol | buffer_gl0_inv => {
            steps.on_caches(|caches| caches.vector.invalidate());
            steps.push(|machine| {
                machine.port.journal.has_invalidated = true;
                Ok(())
            });
        }
        buffer_gl1_inv => steps.on_caches(|caches| caches.invalidate_gl1()),
        _ => return access(steps, inst),
    }
    Ok(())
}

fn access(steps: &mut Steps, inst: &Inst) -> Result<()> {
    match inst.fields {
        Fields::Image(fields) if inst.opcode.has(OpcodeFlags::RAY) => {
            ray::intersect(steps, inst, fields)
        }
        Fields::Ds(fields) if inst.opcode.has(OpcodeFlags::RAY) => ray::stack(steps, inst, fields),
        Fields::Smem(fields) => scalar::translate(steps, inst, fields),
        Fields::Ds(fields) if fields.gds => gds::translate(steps, inst, fields),
        Fields::Ds(fields) => lds::translate(steps, inst, fields),
        Fields::Buffer(fields) => buffer::translate(steps, inst, fields),
        Fields::Flat(fields) => flat::translate(steps, inst, fields),
        Fields::Image(fields) => image::translate(steps, inst, fields),
        _ => Err(Fault::unsupported(inst.opcode)),
    }
}
