//! An estimate of how long machine code takes. It reads only the words, so it can judge any
//! compiler's output. The figures are typical ones, not measured on a chip.
//!
//! One wave is followed through the code from top to bottom, into every arm of every branch. An
//! instruction takes its issue time, and `s_waitcnt` stalls until enough events have completed.
//! On RDNA an instruction also waits for the results of the arithmetic before it.
//! What lies between a backward branch and its target counts [`LOOP_TRIPS`] times.

use std::collections::VecDeque;

use crate::isa::{
    self, DecodeError, Fields, Format, Inst, Opcode, OpcodeFlags, OperandType, Reg, WaitCount,
};
use crate::{Generation, Target};

pub const LOOP_TRIPS: f64 = 8.0;
/// Deeper loops weigh no more, so that one nest does not drown all else.
const DEEPEST_WEIGHED_LOOP: i32 = 3;

/// On GCN a wave's turn comes every fourth cycle, and a full-rate instruction takes that long for 64
/// lanes. RDNA issues every cycle, and does 32 lanes in one.
const TURN: u32 = 4;

fn is_rdna(target: &Target) -> bool {
    target.generation >= Generation::Gfx10
}

/// The cycles of a scalar instruction and of a full-rate vector one.
#[inline]
fn turns(target: &Target) -> (u32, u32) {
    if is_rdna(target) { (1, target.wave_size / 32) } else { (TURN, TURN) }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Estimate {
    /// Cycles from start to end, for one wave alone.
    pub latency: u64,
    /// Cycles that a SIMD spends on each wave when it holds as many as fit.
    pub inverse_throughput: u64,
}

/// The cycles before the wave can issue its next instruction.
pub fn issue_cycles(opcode: Opcode, target: &Target) -> u32 {
    use Opcode::*;
    let info = opcode.info();
    let (scalar, vector) = turns(target);
    if !info.format.is_valu() {
        return if info.format == Format::Exp { 4 * vector } else { scalar };
    }
    let has = |ty| info.defs.contains(&ty) || info.srcs.contains(&ty);
    let turns = match opcode {
        _ if has(OperandType::F64) => {
            if opcode.has(OpcodeFlags::TRANSCENDENTAL) || info.srcs.len() > 2 || is_rdna(target) {
                16
            } else {
                8
            }
        }
        _ if opcode.has(OpcodeFlags::TRANSCENDENTAL) => 4,
        v_mul_lo_u32 | v_mul_hi_u32 | v_mul_hi_i32 | v_mad_u64_u32 | v_mad_i64_i32 => 4,
        v_fma_f32 if !target.has_fast_fma => 4,
        _ if has(OperandType::I64) => 2,
        _ => 1,
    };
    turns * vector
}

/// The cycles after its issue ends until the next instruction can use an arithmetic result. GCN's
/// turns hide them.
#[inline]
pub fn result_cycles(opcode: Opcode, target: &Target) -> u32 {
    match opcode.format() {
        _ if !is_rdna(target) => 0,
        _ if opcode.has(OpcodeFlags::TRANSCENDENTAL) => 6,
        format if format.is_valu() => 4,
        format => format.is_salu().into(),
    }
}

/// The cycles from issue until its counter drops; zero if it has none.
pub fn completion_cycles(opcode: Opcode) -> u32 {
    match opcode.format() {
        Format::Smem => 60,
        Format::Ds => 40,
        Format::Exp => 16,
        format if format.is_vmem() => 320,
        _ => 0,
    }
}

#[derive(Clone, Copy)]
enum Unit {
    Vector,
    Scalar,
    VectorMemory,
    Lds,
    Export,
}

/// The unit that an instruction keeps from the SIMD's other waves, and for how many cycles. The
/// memory units and the exporter serve all the SIMDs of a compute unit.
fn occupation(opcode: Opcode, target: &Target) -> Option<(Unit, u32)> {
    let (scalar, vector) = turns(target);
    Some(match opcode.format() {
        Format::Sopp => return None,
        Format::Ds => (Unit::Lds, 2 * vector),
        Format::Exp => (Unit::Export, 4 * vector),
        format if format.is_vmem() => (Unit::VectorMemory, 4 * vector),
        format if format.is_valu() => (Unit::Vector, issue_cycles(opcode, target)),
        _ => (Unit::Scalar, scalar),
    })
}

/// `words` holds instructions only.
pub fn estimate(
    words: &[u32],
    target: &Target,
    waves_per_simd: u32,
) -> Result<Estimate, DecodeError> {
    let mut insts = Vec::new();
    let mut at = 0;
    while at < words.len() {
        let (inst, length) = isa::decode(&words[at..], target)?;
        insts.push((at, inst));
        at += length;
    }
    let mut wave = Wave { clock: 0, counters: Default::default(), ready: [0; Reg::COUNT] };
    let (mut latency, mut busy) = (0.0, [0.0; Unit::Export as usize + 1]);
    for ((_, inst), weight) in insts.iter().zip(weights(&insts, words.len())) {
        latency += weight * wave.run(inst, target) as f64;
        if let Some((unit, cycles)) = occupation(inst.opcode, target) {
            busy[unit as usize] += weight * f64::from(cycles);
        }
    }
    let overlapped = latency / f64::from(waves_per_simd.max(1));
    let inverse_throughput = busy.into_iter().fold(overlapped, f64::max);
    Ok(Estimate { latency: latency as u64, inverse_throughput: inverse_throughput.ceil() as u64 })
}

/// How often each instruction runs. Backward branches to one place are one loop.
fn weights(insts: &[(usize, Inst)], words: usize) -> Vec<f64> {
    let mut loop_ends = vec![None; words];
    for &(at, inst) in insts.iter().filter(|(_, inst)| inst.opcode.has(OpcodeFlags::BRANCH)) {
        if let Fields::Imm(offset) = inst.fields
            && let Some(start) = (at + 1).checked_add_signed((offset as i16).into())
            && start <= at
        {
            loop_ends[start] = Some(at);
        }
    }
    let mut open: Vec<usize> = Vec::new();
    let weight = |&(at, _): &(usize, Inst)| {
        while open.pop_if(|end| *end < at).is_some() {}
        open.extend(loop_ends[at]);
        LOOP_TRIPS.powi((open.len() as i32).min(DEEPEST_WEIGHED_LOOP))
    };
    insts.iter().map(weight).collect()
}

struct Wave {
    clock: u64,
    /// When each outstanding event completes, oldest first: on vmcnt, expcnt, lgkmcnt and vscnt.
    counters: [VecDeque<u64>; 4],
    /// When each register's arithmetic result can be read.
    ready: [u64; Reg::COUNT],
}

impl Wave {
    /// Gives the cycles that it took.
    fn run(&mut self, inst: &Inst, target: &Target) -> u64 {
        let (start, opcode) = (self.clock, inst.opcode);
        let read = inst.srcs.iter().flat_map(|src| src.registers());
        self.clock = read.map(|index| self.ready[index]).fold(start, u64::max);
        self.clock += u64::from(issue_cycles(opcode, target));
        for def in inst.defs {
            self.ready[def.registers()].fill(self.clock + u64::from(result_cycles(opcode, target)));
        }
        if let Some(WaitCount { vm, exp, lgkm, vs }) = WaitCount::of(inst, target) {
            for (events, allowed) in self.counters.iter_mut().zip([vm, exp, lgkm, vs]) {
                let finished = events.drain(..events.len().saturating_sub(allowed.into()));
                self.clock = finished.fold(self.clock, u64::max);
            }
        } else if let (Opcode::s_nop, Fields::Imm(extra)) = (opcode, inst.fields) {
            self.clock += u64::from(extra) * u64::from(turns(target).0);
        }
        let counter = match opcode.format() {
            Format::Exp => Some(1),
            Format::Smem | Format::Ds => Some(2),
            _ if inst.counts_as_store(target) => Some(3),
            format => format.is_vmem().then_some(0),
        };
        if let Some(counter) = counter {
            self.counters[counter].push_back(self.clock + u64::from(completion_cycles(opcode)));
        }
        self.clock - start
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ADD: u32 = 0x0200_0100; // v_add_f32 v0, s0, v0
    const RCP: u32 = 0x7e00_4500; // v_rcp_f32 v0, v0
    const LOAD: [u32; 2] = [0xe050_0000, 0x8000_0100]; // buffer_load_dword v1, off, s[0:3], 0
    const WAIT: u32 = 0xbf8c_0f70; // s_waitcnt vmcnt(0)

    fn latency(words: &[u32]) -> u64 {
        estimate(words, &Target::GFX900, 10).unwrap().latency
    }

    #[test]
    fn work_under_a_load_is_free() {
        let hidden = latency(&[LOAD[0], LOAD[1], ADD, RCP, WAIT]);
        assert_eq!(hidden, 324);
        assert_eq!(latency(&[LOAD[0], LOAD[1], WAIT, ADD, RCP]), hidden + 4 + 16);
    }

    #[test]
    fn rdna_waits_for_a_result_unless_other_work_fills_the_gap() {
        let (chained, independent) = (0x0600_0000, 0x0602_0400); // v0 = s0 + v0; v1 = s0 + v2
        let latency = |words: &[u32]| estimate(words, &Target::GFX1030_WAVE32, 1).unwrap().latency;
        assert_eq!(latency(&[chained, chained]), 6);
        assert_eq!(latency(&[chained, independent, independent, chained]), 6);
    }

    #[test]
    fn a_loop_counts_eight_times() {
        let back_to_second = 0xbf85_fffe; // s_cbranch_scc1 -2
        assert_eq!(latency(&[ADD, ADD, back_to_second, ADD]), 4 + 8 * 8 + 4);
    }

    #[test]
    fn more_waves_hide_latency_until_a_unit_is_full() {
        let code = [&LOAD[..], &[WAIT], &[ADD; 20]].concat();
        let cycles = |waves| estimate(&code, &Target::GFX900, waves).unwrap().inverse_throughput;
        assert_eq!([cycles(1), cycles(2), cycles(10)], [404, 202, 80]);
    }
}
