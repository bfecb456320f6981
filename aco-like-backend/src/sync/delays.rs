//! Announces dependent arithmetic with `s_delay_alu`, from gfx11. A wave that waits for a result
//! unannounced stalls the whole vector ALU, where other waves could have used it.
//!
//! Only speed is at stake, so one walk in the order of the code runs a clock. The scalar unit's own
//! stalls are not announced: they last one cycle, and the announcement would take a dword.

use amdgpu::isa::{
    AluDelay, Delay, DependencyWait, Fields, Format, Opcode, OpcodeFlags, OperandType, Reg,
};
use amdgpu::{Target, timing};

use crate::ir::{Inst, Op, insert_all};

/// How far back an announcement can name a vector instruction, a transcendental, and a scalar one.
const VECTOR_REACH: u32 = 4;
const TRANSCENDENTAL_REACH: u32 = 3;
const SCALAR_CYCLES: u32 = 3;
/// A stall of fewer cycles is not worth an announcement.
const SHORTEST_STALL: u32 = 2;

#[derive(Clone, Copy, Default)]
enum Unit {
    #[default]
    Scalar,
    Vector,
    Transcendental,
}

/// The last write of a register.
#[derive(Clone, Copy, Default)]
struct Write {
    /// The cycle from which it can be read.
    done: u32,
    /// How many instructions of its unit had gone before.
    number: u16,
    unit: Unit,
}

pub struct Delays {
    target: Target,
    clock: u32,
    /// When all vector instructions so far are done.
    all_done: u32,
    /// By unit. Transcendentals count as vector instructions too.
    issued: [u16; 3],
    writes: [Write; Reg::COUNT],
    added: Vec<(usize, Inst)>,
}

impl Delays {
    pub fn new(target: Target) -> Self {
        let writes = [Write::default(); Reg::COUNT];
        Self { target, clock: 0, all_done: 0, issued: [0; 3], writes, added: Vec::new() }
    }

    pub fn announce(&mut self, insts: &mut Vec<Inst>) {
        // The last announcement, if it has room for a second, and how many instructions have followed.
        let mut open: Option<(Delay, u8)> = None;
        for (at, inst) in insts.iter().enumerate() {
            if let Some(delay) = self.run(inst) {
                let announce = |delays: AluDelay| Fields::Imm(delays.to_imm());
                open = match (open, self.added.last_mut()) {
                    (Some((first, skip)), Some((_, last))) => {
                        last.fields = announce(AluDelay { first, skip, second: delay });
                        None
                    }
                    _ => {
                        let fields = announce(AluDelay { first: delay, ..AluDelay::default() });
                        let added = Inst::new(Opcode::s_delay_alu, &[], &[]).with_fields(fields);
                        self.added.push((at, Inst { line: inst.line, ..added }));
                        Some((delay, 0))
                    }
                };
            }
            open = open.and_then(|(first, skip)| Some((first, skip + self.length(inst)?)));
            open = open.filter(|&(_, skip)| skip <= AluDelay::MAX_SKIP);
        }
        insert_all(insts, &mut self.added);
    }

    /// How many instructions it is encoded as, if that is known.
    fn length(&self, inst: &Inst) -> Option<u8> {
        match inst.op {
            Op::Machine(_) => Some(1),
            Op::Wait(wait) => Some(wait.instructions(&self.target).count() as u8),
            Op::Drain(_) => Some(0),
            _ => None,
        }
    }

    /// Takes the clock over an instruction. Gives the longest wait that it should announce.
    #[inline]
    fn run(&mut self, inst: &Inst) -> Option<Delay> {
        let opcode = inst.opcode()?;
        let format = opcode.format();
        let delay = if format.is_valu() { self.await_sources(inst, opcode) } else { None };
        let drains = match inst.fields {
            Fields::Imm(imm) if opcode == Opcode::s_waitcnt_depctr => {
                DependencyWait::from_imm(imm).va_vdst == 0
            }
            _ => format.is_vmem() || matches!(format, Format::Ds | Format::Exp),
        };
        if drains {
            self.clock = self.clock.max(self.all_done);
        }
        self.clock += timing::issue_cycles(opcode, &self.target);

        let done = self.clock + timing::result_cycles(opcode, &self.target);
        let unit = match format.is_valu() {
            true if opcode.has(OpcodeFlags::TRANSCENDENTAL) => Unit::Transcendental,
            true => Unit::Vector,
            false => Unit::Scalar,
        };
        let write = Write { done, number: self.issued[unit as usize], unit };
        inst.defs.iter().for_each(|def| self.writes[def.registers()].fill(write));
        if format.is_valu() {
            self.all_done = self.all_done.max(done);
            for counted in &mut self.issued[Unit::Vector as usize..=unit as usize] {
                *counted = counted.wrapping_add(1);
            }
        }
        delay
    }

    #[inline]
    fn await_sources(&mut self, inst: &Inst, opcode: Opcode) -> Option<Delay> {
        // A comparison's mask is forwarded at once.
        let has_mask = opcode.info().srcs.last() == Some(&OperandType::Mask);
        let data = inst.srcs[..inst.srcs.len() - usize::from(has_mask)].iter();
        let writes = data.filter(|src| src.is_register()).map(|src| self.writes[src.reg().index()]);
        let latest = writes.max_by_key(|write| write.done)?;
        let stall = latest.done.checked_sub(self.clock)?;
        self.clock = latest.done;
        let back = u32::from(self.issued[latest.unit as usize].wrapping_sub(latest.number));
        match latest.unit {
            _ if stall < SHORTEST_STALL => None,
            Unit::Scalar => Some(Delay::ScalarCycles(stall.min(SCALAR_CYCLES) as u8)),
            Unit::Vector => (back <= VECTOR_REACH).then_some(Delay::Vector(back as u8)),
            Unit::Transcendental => {
                (back <= TRANSCENDENTAL_REACH).then_some(Delay::Transcendental(back as u8))
            }
        }
    }
}
