//! Results that are used, and sources that are overwritten, before their `s_waitcnt`.
//!
//! Every counted instruction is an event that stays outstanding until a wait proves it complete.
//! Events of one kind complete in order, so a counter of at most `n` proves all but the last `n` of
//! each kind. Scalar and flat memory complete in any order, so only zero proves anything of them.

use amdgpu::isa::{Export, Fields, Format, Inst, Opcode, OpcodeFlags, WaitCount};

use super::usage::{EXEC, RegisterSet, Usage};
use crate::lanes::LANES;
use crate::shader::TARGET;
use crate::shader::registers::{Registers, Scalar};
use crate::{Fault, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    VectorMemory,
    FlatMemory,
    FlatLds,
    Lds,
    ScalarMemory,
    PixelExport,
    PositionExport,
    ParameterExport,
}

const KINDS: usize = Kind::ParameterExport as usize + 1;

impl Kind {
    fn of(inst: &Inst) -> &'static [Self] {
        match (inst.opcode.format(), inst.fields) {
            (Format::Flat, _) => &[Self::FlatMemory, Self::FlatLds],
            // Cache invalidation is not relied on to count.
            (format, _) if format.is_vmem() && !inst.opcode.has(OpcodeFlags::CONTROL) => {
                &[Self::VectorMemory]
            }
            (Format::Ds, _) => &[Self::Lds],
            (Format::Smem, _) => &[Self::ScalarMemory],
            (_, Fields::Export(fields)) => match fields.target {
                ..Export::POS0 => &[Self::PixelExport],
                Export::POS0..Export::PARAM0 => &[Self::PositionExport],
                Export::PARAM0.. => &[Self::ParameterExport],
            },
            _ => &[],
        }
    }

    fn is_ordered(self) -> bool {
        !matches!(self, Self::FlatMemory | Self::FlatLds | Self::ScalarMemory)
    }

    /// The name of its counter, and that counter's part of a wait.
    fn counter(self, wait: WaitCount) -> (&'static str, u8) {
        match self {
            Self::VectorMemory | Self::FlatMemory => ("vmcnt", wait.vm),
            Self::FlatLds | Self::Lds | Self::ScalarMemory => ("lgkmcnt", wait.lgkm),
            _ => ("expcnt", wait.exp),
        }
    }
}

/// What an instruction does to the counters.
pub enum Role {
    Waits(WaitCount),
    Issues(&'static [Kind]),
}

impl Role {
    pub fn of(inst: &Inst) -> Self {
        match (inst.opcode, inst.fields) {
            (Opcode::s_waitcnt, Fields::Imm(imm)) => Self::Waits(WaitCount::from_imm(imm, TARGET)),
            _ => Self::Issues(Kind::of(inst)),
        }
    }
}

struct Event {
    opcode: Opcode,
    kind: Kind,
    /// How many of its kind came before it.
    number: u64,
    /// What a load has yet to write, or an export to read.
    registers: RegisterSet,
    lanes: u64,
}

impl Event {
    fn is_export(&self) -> bool {
        self.opcode == Opcode::exp
    }

    /// Whether a later load's result is sure to arrive after this one's.
    fn precedes(&self, later: &Inst) -> bool {
        let samples = |opcode: Opcode| opcode.has(OpcodeFlags::SAMPLER);
        self.kind.is_ordered()
            && Kind::of(later) == [self.kind]
            && samples(self.opcode) == samples(later.opcode)
    }
}

#[derive(Default)]
pub struct Outstanding {
    /// Those that hold registers.
    events: Vec<Event>,
    issued: [u64; KINDS],
    /// The registers of all the events.
    held: RegisterSet,
}

impl Outstanding {
    pub fn reset(&mut self) {
        self.events.clear();
        self.held = RegisterSet::default();
    }

    #[inline(always)]
    pub fn check(&mut self, role: &Role, usage: &Usage, registers: &Registers) -> Result<()> {
        match *role {
            Role::Waits(wait) => self.wait(wait),
            Role::Issues([]) if !self.held.meets(&usage.touched) => {}
            Role::Issues(kinds) => self.check_and_issue(kinds, usage, registers)?,
        }
        Ok(())
    }

    fn check_and_issue(
        &mut self,
        kinds: &[Kind],
        usage: &Usage,
        registers: &Registers,
    ) -> Result<()> {
        let inst = &usage.inst;
        let lanes = lanes_touched(inst, registers);
        if self.held.meets(&usage.touched) {
            for event in &self.events {
                let endangered = match event {
                    _ if event.is_export() => &usage.written,
                    _ if event.precedes(inst) => &usage.read,
                    _ => &usage.touched,
                };
                clash(event, endangered, lanes)?;
            }
        }
        for &kind in kinds {
            self.issue(kind, usage, lanes);
        }
        Ok(())
    }

    /// Checks registers that were not known before the instruction ran, against all events but the
    /// last `own`.
    pub fn check_late(
        &self,
        registers: &RegisterSet,
        written: bool,
        lanes: u64,
        own: usize,
    ) -> Result<()> {
        let mut events = self.events.iter().rev().skip(own);
        events.try_for_each(|event| {
            if written || !event.is_export() { clash(event, registers, lanes) } else { Ok(()) }
        })
    }

    fn issue(&mut self, kind: Kind, usage: &Usage, lanes: u64) {
        let opcode = usage.inst.opcode;
        let registers = if opcode == Opcode::exp {
            usage.read | RegisterSet::of([EXEC])
        } else {
            usage.written
        };
        let number = self.issued[kind as usize];
        self.issued[kind as usize] += 1;
        // A wave stalls rather than let a counter overflow.
        let limits = WaitCount::limits(TARGET);
        if self.events.iter().any(|event| self.is_proven(event, limits)) {
            self.wait(limits);
        }
        if registers != RegisterSet::default() || opcode.format() == Format::Mimg {
            // A loop may issue the same load again and again, without a wait.
            self.events
                .retain(|old| old.kind != kind || old.registers != registers || old.lanes != lanes);
            self.events.push(Event { opcode, kind, number, registers, lanes });
            self.held = self.held | registers;
        }
    }

    fn is_proven(&self, event: &Event, wait: WaitCount) -> bool {
        let (_, allowed) = event.kind.counter(wait);
        let later = self.issued[event.kind as usize] - 1 - event.number;
        allowed == 0 || event.kind.is_ordered() && later >= allowed.into()
    }

    fn wait(&mut self, wait: WaitCount) {
        let mut events = std::mem::take(&mut self.events);
        events.retain(|event| !self.is_proven(event, wait));
        self.held =
            events.iter().fold(RegisterSet::default(), |held, event| held | event.registers);
        self.events = events;
    }
}

/// The lanes of its VGPRs that an instruction reads or writes.
fn lanes_touched(inst: &Inst, registers: &Registers) -> u64 {
    match inst.opcode {
        Opcode::v_readfirstlane_b32 => registers.exec() & registers.exec().wrapping_neg(),
        opcode if opcode.has(OpcodeFlags::IGNORES_EXEC) => {
            1 << (Scalar::of(inst.srcs[1]).read(registers) as usize % LANES)
        }
        _ => registers.exec(),
    }
}

fn clash(event: &Event, registers: &RegisterSet, lanes: u64) -> Result<()> {
    let common = event.registers & *registers;
    let Some(register) = if event.lanes & lanes == 0 { common.scalar() } else { common }.first()
    else {
        return Ok(());
    };
    let (opcode, (counter, _)) = (event.opcode, event.kind.counter(WaitCount::NONE));
    Err(if event.is_export() {
        Fault::rule(
            "export-wait",
            format_args!("an export may not have read {register} yet: wait for {counter}"),
        )
    } else {
        Fault::rule(
            "wait",
            format_args!("{opcode} may not have written {register} yet: wait for {counter}"),
        )
    })
}
