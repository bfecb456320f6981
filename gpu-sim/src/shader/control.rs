//! The scalar instructions that act on the wave's state and do not end a block: waits, hardware
//! registers and indexing.

use std::sync::LazyLock;
use std::time::Instant;

use amdgpu::isa::{Inst, Opcode, WaitCount, hwreg, message};

use super::declared::Stage;
use super::messages::KIND;
use super::mode::{HardwareField, Mode};
use super::registers::{PRIVATE_APERTURE, SHARED_APERTURE, Scalar, Slot};
use super::scalar::relative_move;
use super::steps::{Machine, Steps};
use crate::{Fault, Result, TIMESTAMP_FREQUENCY};

/// The hardware register that holds bits 48 to 63 of the private and the shared aperture.
const SH_MEM_BASES: u16 = 15;

/// Every clock that a shader can read.
pub fn clock() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    (START.elapsed().as_secs_f64() * TIMESTAMP_FREQUENCY as f64) as u64
}

pub fn translate(steps: &mut Steps, inst: &Inst, imm: u16) -> Result<()> {
    use Opcode::*;
    // M0 holds the index in its low byte, and in bits 12 to 15 the operands that it applies to.
    let set_index = |steps: &mut Steps, index: Scalar| {
        steps.update(move |r| r[Slot::M0] = r.m0() & !0xff | index.read(r) & 0xff);
    };
    let set_operands = |steps: &mut Steps, operands: Scalar| {
        steps.update(move |r| r[Slot::M0] = r.m0() & !0xf000 | (operands.read(r) & 0xf) << 12);
    };
    match inst.opcode {
        // Every access completes at once, and waves have no priorities.
        s_nop | s_waitcnt | s_sleep | s_wakeup | s_setprio | s_icache_inv | s_incperflevel
        | s_decperflevel | s_ttracedata | s_ttracedata_imm | s_clause | s_inst_prefetch
        | s_version | s_waitcnt_depctr | s_waitcnt_vmcnt | s_waitcnt_expcnt | s_waitcnt_lgkmcnt => {
        }
        s_delay_alu | s_wait_loadcnt | s_wait_samplecnt | s_wait_bvhcnt | s_wait_expcnt
        | s_wait_dscnt | s_wait_kmcnt | s_wait_loadcnt_dscnt => {}
        // The waves that this one overlaps have ended before it starts.
        s_wait_event => {}
        s_barrier_wait if imm == u16::MAX => {}
        s_sendmsg if steps.target.starts_with_scratch_base && imm == message::DEALLOC_VGPRS => {}
        s_sendmsg if steps.target.starts_with_scratch_base && imm == message::HS_TESSFACTOR => {
            send(steps, Stage::Hull, |machine| {
                machine.state.messages.send_uniform_level(machine.registers.m0());
                Ok(())
            });
        }
        s_sendmsg
            if !steps.target.starts_with_scratch_base
                && matches!(imm & KIND, message::GS | message::GS_DONE) =>
        {
            send(steps, Stage::Geometry, move |machine| {
                let (m0, exec) = (machine.registers.m0(), machine.registers.exec());
                machine.state.messages.send_geometry(imm, m0, exec)
            });
        }
        s_sendmsg_rtn_b64 if imm == message::GET_REALTIME => {
            let dst = Slot::of(inst.defs[0]);
            steps.update(move |registers| registers.set_pair(dst, clock()));
        }
        s_getreg_b32 if let Some((shift, mask)) = cycle_bits(steps, HardwareField::new(imm)) => {
            let (field, dst) = (HardwareField::new(imm), Slot::of(inst.defs[0]));
            steps.update(move |r| r[dst] = field.get((clock() >> shift) as u32 & mask));
        }
        s_waitcnt_vscnt | s_wait_storecnt | s_wait_storecnt_dscnt | s_wait_idle => {
            if let Some(wait) = WaitCount::of(inst, steps.target).filter(|_| steps.strict) {
                steps.on_caches(move |caches| caches.wait_for_stores(wait.vs));
            }
        }
        s_sendmsg if steps.target.has_ngg && imm == message::GS_ALLOC_REQ => {
            steps.push(|machine| {
                machine.state.exports.request(machine.registers.m0());
                Ok(())
            })
        }
        // The waves that overlap this one start only when it has ended.
        s_sendmsg if steps.target.has_pixel_packers && imm == message::ORDERED_PS_DONE => {}
        s_setreg_b32 | s_setreg_imm32_b32
            if steps.target.has_pixel_packers
                && HardwareField::new(imm).register == hwreg::POPS_PACKER =>
        {
            join_packer(steps, HardwareField::new(imm), Scalar::of(inst.srcs[0]));
        }
        s_setreg_b32 | s_setreg_imm32_b32 => {
            let (field, value) = (HardwareField::new(imm), Scalar::of(inst.srcs[0]));
            let dst = scratch_register(steps, field)?;
            if steps.target.starts_with_scratch_base {
                return Err(Fault::invalid("only a trap handler may set the scratch base"));
            }
            steps.update(move |r| r[dst] = field.set(r[dst], value.read(r)));
        }
        s_code_end => return Err(Fault::invalid("the wave ran into the padding after its code")),
        s_movreld_b32 | s_movreld_b64 => relative_move(steps, inst),
        s_set_gpr_idx_on => {
            set_index(steps, Scalar::of(inst.srcs[0]));
            set_operands(steps, Scalar::of(inst.srcs[1]));
            steps.mode = steps.mode.with(Mode::INDEXING, true);
        }
        s_set_gpr_idx_idx => set_index(steps, Scalar::of(inst.srcs[0])),
        s_set_gpr_idx_mode => set_operands(steps, Scalar::constant(imm.into())),
        s_set_gpr_idx_off => steps.mode = steps.mode.with(Mode::INDEXING, false),
        s_getreg_b32 => {
            let (field, dst) = (HardwareField::new(imm), Slot::of(inst.defs[0]));
            let value = match field.register {
                hwreg::MODE => Scalar::constant(steps.mode.0),
                SH_MEM_BASES if steps.target.has_global_memory => {
                    Scalar::constant((PRIVATE_APERTURE >> 48 | SHARED_APERTURE >> 32) as u32)
                }
                _ => Scalar::register(scratch_register(steps, field)?),
            };
            steps.update(move |registers| registers[dst] = field.get(value.read(registers)));
        }
        s_trap => return Err(Fault::invalid("a trap, with no handler")),
        opcode => return Err(Fault::unsupported(opcode)),
    }
    Ok(())
}

/// A message that only one stage has.
fn send(
    steps: &mut Steps,
    stage: Stage,
    note: impl Fn(&mut Machine) -> Result<()> + Send + Sync + 'static,
) {
    steps.push(move |machine| match machine.state.shader.stage {
        actual if actual == stage => note(machine),
        actual => Err(Fault::invalid(format_args!("a {stage:?} message from a {actual:?} wave"))),
    });
}

/// `POPS_PACKER` holds a bit that turns ordering on, and then a packer, whose exiting wave can be read.
fn join_packer(steps: &mut Steps, field: HardwareField, value: Scalar) {
    steps.push(move |machine| {
        let value = field.set(0, value.read(machine.registers));
        match machine.state.ordered {
            Some(wave) if value == wave.packer << 1 | 1 => {
                machine.registers[Slot::EXITING_WAVE] = wave.id;
                Ok(())
            }
            _ => {
                Err(Fault::invalid(format_args!("POPS_PACKER = {value} is not the wave's packer")))
            }
        }
    });
}

/// The bits of the clock that a hardware register holds, as a shift and a mask.
fn cycle_bits(steps: &Steps, field: HardwareField) -> Option<(u32, u32)> {
    use amdgpu::Generation::*;
    match (field.register, steps.target.generation) {
        (hwreg::SHADER_CYCLES, Gfx10_3 | Gfx11 | Gfx11_5) => Some((0, (1 << 20) - 1)),
        (hwreg::SHADER_CYCLES, Gfx12) => Some((0, u32::MAX)),
        (hwreg::SHADER_CYCLES_HI, Gfx12) => Some((32, u32::MAX)),
        _ => None,
    }
}

/// The half of gfx10's scratch base that a hardware register is. No others are modelled.
fn scratch_register(steps: &Steps, field: HardwareField) -> Result<Slot> {
    match field.register {
        number @ (hwreg::FLAT_SCRATCH_LO | hwreg::FLAT_SCRATCH_HI)
            if !steps.target.has_flat_scratch_sgprs =>
        {
            Ok(Slot::SCRATCH_BASE.plus((number - hwreg::FLAT_SCRATCH_LO).into()))
        }
        other => Err(Fault::unsupported(format_args!("hardware register {other}"))),
    }
}
