//! An estimate of how long machine code takes. It reads only the words, so it can judge any
//! compiler's output. The figures are typical ones, not measured on a chip.
//!
//! One wave is followed through the code from top to bottom, into every arm of every branch. An
//! instruction takes its issue time, and `s_waitcnt` stalls until enough events have completed.
//! On RDNA an instruction also waits for the results of the arithmetic before it.
//! What lies between a backward branch and its target counts [`LOOP_TRIPS`] times.

mod cycles;
mod stalls;

use std::collections::VecDeque;

use cycles::{Unit, occupation, turns};
pub use cycles::{completion_cycles, issue_cycles, result_cycles};
pub use stalls::{Stall, busy_cycles, stalls};

use crate::Target;
use crate::isa::{self, DecodeError, Fields, Format, Inst, Opcode, OpcodeFlags, Reg, WaitCount};

pub const LOOP_TRIPS: f64 = 8.0;
/// Deeper loops weigh no more, so that one nest does not drown all else.
const DEEPEST_WEIGHED_LOOP: i32 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Estimate {
    /// Cycles from start to end, for one wave alone.
    pub latency: u64,
    /// Cycles that a SIMD spends on each wave when it holds as many as fit.
    pub inverse_throughput: u64,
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
    let mut wave = Wave::default();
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
    /// When each outstanding event completes, oldest first: for each counter of a [`WaitCount`].
    counters: [VecDeque<u64>; 6],
    /// When each register's arithmetic result can be read.
    ready: [u64; Reg::COUNT],
}

impl Default for Wave {
    fn default() -> Self {
        Self { clock: 0, counters: Default::default(), ready: [0; Reg::COUNT] }
    }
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
        let wait = match inst.fields {
            Fields::Vinterp(fields) => Some(WaitCount { exp: fields.wait_exp, ..WaitCount::NONE }),
            _ => WaitCount::of(inst, target),
        };
        if let Some(WaitCount { vm, exp, lgkm, vs, sample, km, .. }) = wait {
            for (events, allowed) in self.counters.iter_mut().zip([vm, exp, lgkm, vs, sample, km]) {
                let finished = events.drain(..events.len().saturating_sub(allowed.into()));
                self.clock = finished.fold(self.clock, u64::max);
            }
        } else if let (Opcode::s_nop, Fields::Imm(extra)) = (opcode, inst.fields) {
            self.clock += u64::from(extra) * u64::from(turns(target).0);
        }
        let counter = match opcode.format() {
            Format::Exp | Format::Ldsdir => Some(1),
            _ if opcode.on(target).format == Format::Vsample => Some(4),
            Format::Smem if target.has_split_counters => Some(5),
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
