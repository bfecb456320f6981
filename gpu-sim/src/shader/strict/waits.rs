//! Results that are used, and sources that are overwritten, before their `s_waitcnt`.
//!
//! Every counted instruction is an event that stays outstanding until a wait proves it complete.
//! Events of one kind complete in order, so a counter of at most `n` proves all but the last `n` of
//! each kind. Scalar and flat memory complete in any order, so only zero proves anything of them.
//! Gfx8 keeps flat accesses in order unless they reach LDS. Gfx10 always does, and counts stores
//! apart, so that they prove nothing of loads. Gfx12 counts samples and scalar loads apart too.

use amdgpu::Target;
use amdgpu::isa::{Export, Fields, Format, Inst, Opcode, OpcodeFlags, Shuffle, WaitCount};

use super::usage::{EXEC, RegisterSet, Usage};

use crate::lanes::lanes_of;
use crate::shader::declared::{Shader, TargetKind};
use crate::shader::registers::{Registers, Row, SHARED_APERTURE, Scalar};
use crate::{Fault, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    VectorMemory,
    /// These two where they keep an order of their own.
    Samples,
    Rays,
    FlatMemory,
    FlatLds,
    Lds,
    ScalarMemory,
    Message,
    /// `lds_param_load`.
    Parameters,
    PixelExport,
    DualSourceExport,
    PositionExport,
    ParameterExport,
}

const KINDS: usize = Kind::ParameterExport as usize + 1;

impl Kind {
    fn of(inst: &Inst, target: &Target) -> &'static [Self] {
        match (inst.opcode.format(), inst.fields) {
            (Format::Flat, _) if inst.counts_as_store(target) => &[Self::Lds],
            _ if inst.counts_as_store(target) => &[],
            (Format::Flat, _) if target.keeps_flat_in_order => &[Self::VectorMemory, Self::Lds],
            (Format::Flat, _) => &[Self::FlatMemory, Self::FlatLds],
            (Format::Mimg, _) if target.has_split_counters && inst.opcode.has(OpcodeFlags::RAY) => {
                &[Self::Rays]
            }
            (Format::Mimg, _) if target.has_split_counters && samples(inst.opcode) => {
                &[Self::Samples]
            }
            _ if inst.opcode == Opcode::global_inv => &[Self::VectorMemory],
            // Before gfx12 cache invalidation is not relied on to count.
            (format, _) if format.is_vmem() && !inst.opcode.has(OpcodeFlags::CONTROL) => {
                &[Self::VectorMemory]
            }
            (Format::Ds, _) => &[Self::Lds],
            (Format::Smem, _) => &[Self::ScalarMemory],
            (Format::Ldsdir, _) => &[Self::Parameters],
            _ if matches!(inst.opcode, Opcode::s_sendmsg_rtn_b32 | Opcode::s_sendmsg_rtn_b64) => {
                &[Self::Message]
            }
            (_, Fields::Export(fields)) => match fields.target {
                ..Export::POS0 => &[Self::PixelExport],
                _ if fields.is_for_pixels() => &[Self::DualSourceExport],
                Export::POS0..Export::PARAM0 => &[Self::PositionExport],
                Export::PARAM0.. => &[Self::ParameterExport],
            },
            _ => &[],
        }
    }

    /// The kinds of an instruction, where they depend on more than its words.
    fn as_run(
        kinds: &'static [Self],
        inst: &Inst,
        registers: &Registers,
        shader: &Shader,
        target: &Target,
    ) -> &'static [Self] {
        let reaches_lds = || {
            let upper = &registers[Row::of(inst.srcs[0]).plus(1)];
            lanes_of(registers.exec()).any(|lane| u64::from(upper[lane]) << 32 == SHARED_APERTURE)
        };
        match kinds {
            _ if shader.unordered_samples && inst.opcode.has(OpcodeFlags::SAMPLER) => {
                &[Self::Samples]
            }
            // LLVM relies on this for all of gfx8's global memory.
            [Self::FlatMemory, ..] if !target.has_global_memory && !reaches_lds() => {
                &[Self::VectorMemory]
            }
            _ => kinds,
        }
    }

    fn is_ordered(self) -> bool {
        !matches!(self, Self::FlatMemory | Self::FlatLds | Self::ScalarMemory)
    }

    /// Whether it loads from vector memory.
    fn is_vector_load(self) -> bool {
        matches!(self, Self::VectorMemory | Self::Samples | Self::Rays)
    }

    /// The name of its counter, and that counter's part of a wait.
    #[inline]
    fn counter(self, wait: WaitCount, target: &Target) -> (&'static str, u8) {
        match (self, target.has_split_counters) {
            (Self::VectorMemory | Self::Samples | Self::Rays | Self::FlatMemory, false) => {
                ("vmcnt", wait.vm)
            }
            (Self::FlatLds | Self::Lds | Self::ScalarMemory | Self::Message, false) => {
                ("lgkmcnt", wait.lgkm)
            }
            (Self::VectorMemory | Self::FlatMemory, true) => ("loadcnt", wait.vm),
            (Self::Samples, true) => ("samplecnt", wait.sample),
            (Self::Rays, true) => ("bvhcnt", wait.bvh),
            (Self::FlatLds | Self::Lds, true) => ("dscnt", wait.lgkm),
            (Self::ScalarMemory | Self::Message, true) => ("kmcnt", wait.km),
            _ => ("expcnt", wait.exp),
        }
    }
}

fn samples(opcode: Opcode) -> bool {
    opcode.has(OpcodeFlags::SAMPLER) || opcode == Opcode::image_msaa_load
}

/// What an instruction does to the counters.
pub enum Role {
    Waits(WaitCount),
    Issues(&'static [Kind]),
    /// It waits before it reads its sources.
    Interpolates(WaitCount),
}

impl Role {
    pub fn of(inst: &Inst, target: &Target) -> Self {
        if let Fields::Vinterp(fields) = inst.fields {
            return Self::Interpolates(WaitCount { exp: fields.wait_exp, ..WaitCount::NONE });
        }
        WaitCount::of(inst, target)
            .map_or_else(|| Self::Issues(Kind::of(inst, target)), Self::Waits)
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

    /// Whether a later load's result is sure to arrive after this one's, or beside it.
    fn precedes(&self, later: &Inst, kinds: &[Kind], target: &Target) -> bool {
        use Opcode::*;
        let opcodes = [self.opcode, later.opcode];
        let [halves, upper] = [OpcodeFlags::D16, OpcodeFlags::HIGH_HALF]
            .map(|flag| opcodes.map(|opcode| opcode.has(flag)));
        let is_plain_sample =
            |opcode| matches!(opcode, image_sample | image_sample_l | image_sample_lz);
        let is_in_order = match self.kind {
            _ if halves == [true; 2] && upper[0] != upper[1] => true,
            kind if kind.is_vector_load() && target.has_split_counters => false,
            _ if target.accelerates_point_samples && opcodes.into_iter().any(is_plain_sample) => {
                false
            }
            _ => {
                let [first, second] = opcodes.map(|it| (samples(it), it.has(OpcodeFlags::RAY)));
                first == second
            }
        };
        self.kind.is_ordered() && kinds == [self.kind] && is_in_order
    }

    /// Whether its registers are unsafe in the lanes that it leaves alone too.
    fn disturbs_all_lanes(&self, target: &Target) -> bool {
        target.loads_disturb_inactive_lanes
            && (self.kind.is_vector_load() || self.kind == Kind::Lds)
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
    pub fn check(
        &mut self,
        role: &Role,
        usage: &Usage,
        registers: &Registers,
        shader: &Shader,
        target: TargetKind,
    ) -> Result<()> {
        match *role {
            Role::Waits(wait) => self.wait(wait, target.get()),
            Role::Interpolates(wait) => {
                self.wait(wait, target.get());
                self.check_and_issue(&[], usage, registers, target.get())?
            }
            Role::Issues([]) if !self.held.meets(&usage.touched) => {}
            Role::Issues(kinds) => {
                let kinds = Kind::as_run(kinds, &usage.inst, registers, shader, target.get());
                self.check_and_issue(kinds, usage, registers, target.get())?
            }
        }
        Ok(())
    }

    fn check_and_issue(
        &mut self,
        kinds: &[Kind],
        usage: &Usage,
        registers: &Registers,
        target: &Target,
    ) -> Result<()> {
        let inst = &usage.inst;
        let lanes = lanes_touched(inst, registers, target);
        if self.held.meets(&usage.touched) {
            for event in &self.events {
                let endangered = match event {
                    _ if event.is_export() => &usage.written,
                    _ if event.precedes(inst, kinds, target) => &usage.read,
                    _ => &usage.touched,
                };
                clash(event, endangered, event.lanes & lanes != 0, target)?;
                if event.disturbs_all_lanes(target) {
                    // Only another such load may write the other lanes meanwhile.
                    let is_alike = event.kind.is_vector_load() && inst.opcode.format().is_vmem();
                    clash(event, if is_alike { &usage.read } else { endangered }, true, target)?;
                }
            }
        }
        for &kind in kinds {
            self.issue(kind, usage, lanes, target);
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
        target: &Target,
    ) -> Result<()> {
        let events = self.events.iter().rev().skip(own);
        events
            .filter(|event| written || !event.is_export())
            .try_for_each(|event| clash(event, registers, event.lanes & lanes != 0, target))
    }

    fn issue(&mut self, kind: Kind, usage: &Usage, lanes: u64, target: &Target) {
        let opcode = usage.inst.opcode;
        let registers = if opcode == Opcode::exp {
            usage.read | RegisterSet::of([EXEC])
        } else {
            usage.written
        };
        let number = self.issued[kind as usize];
        self.issued[kind as usize] += 1;
        // A wave stalls rather than let a counter overflow.
        let limits = WaitCount::limits(target);
        if self.events.iter().any(|event| self.is_proven(event, limits, target)) {
            self.wait(limits, target);
        }
        if registers != RegisterSet::default() || opcode.format() == Format::Mimg {
            // A loop may issue the same load again and again, without a wait.
            self.events
                .retain(|old| old.kind != kind || old.registers != registers || old.lanes != lanes);
            self.events.push(Event { opcode, kind, number, registers, lanes });
            self.held = self.held | registers;
        }
    }

    fn is_proven(&self, event: &Event, wait: WaitCount, target: &Target) -> bool {
        let (_, allowed) = event.kind.counter(wait, target);
        let later = self.issued[event.kind as usize] - 1 - event.number;
        allowed == 0 || event.kind.is_ordered() && later >= allowed.into()
    }

    fn wait(&mut self, wait: WaitCount, target: &Target) {
        let mut events = std::mem::take(&mut self.events);
        events.retain(|event| !self.is_proven(event, wait, target));
        self.held =
            events.iter().fold(RegisterSet::default(), |held, event| held | event.registers);
        self.events = events;
    }
}

/// The lanes of its VGPRs that an instruction reads or writes.
fn lanes_touched(inst: &Inst, registers: &Registers, target: &Target) -> u64 {
    match inst.opcode {
        Opcode::v_readfirstlane_b32 => registers.exec() & registers.exec().wrapping_neg(),
        opcode if opcode.has(OpcodeFlags::IGNORES_EXEC) => {
            1 << (Scalar::of(inst.srcs[1]).read(registers) % target.wave_size)
        }
        // These may read lanes outside EXEC.
        _ if fetches_inactive(inst) => u64::MAX,
        _ => registers.exec(),
    }
}

fn fetches_inactive(inst: &Inst) -> bool {
    match (inst.fields, inst.fields.shuffle()) {
        (
            _,
            Some(Shuffle::Rows { fetch_inactive, .. } | Shuffle::Eights { fetch_inactive, .. }),
        ) => fetch_inactive,
        (Fields::Vop3(fields), _) => {
            inst.opcode.has(OpcodeFlags::PERMUTES) && fields.op_sel & 1 != 0
        }
        (Fields::Vinterp(_) | Fields::LdsDirect(_), _) => true,
        _ => matches!(inst.opcode, Opcode::v_permlane64_b32 | Opcode::ds_bpermute_fi_b32),
    }
}

fn clash(event: &Event, registers: &RegisterSet, lanes_meet: bool, target: &Target) -> Result<()> {
    let common = event.registers & *registers;
    let Some(register) = if lanes_meet { common } else { common.scalar() }.first() else {
        return Ok(());
    };
    let (opcode, (counter, _)) = (event.opcode, event.kind.counter(WaitCount::NONE, target));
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
