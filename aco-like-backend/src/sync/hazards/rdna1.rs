//! Gfx10.1 lets a write overtake an earlier read by another unit.
//!
//! | First | Second | What goes between |
//! | --- | --- | --- |
//! | Vector memory or LDS reads an SGPR or EXEC | A scalar instruction writes it | A wait for `vm_vsrc` |
//! | A scalar load reads an SGPR | A vector instruction writes it | A scalar move |
//! | A scalar instruction reads EXEC | A vector instruction writes it | A wait for `sa_sdst` |
//! | LDS or vector memory, and a branch | The other of the two | A wait for `vscnt` |
//! | `v_cmpx_*` | `v_permlane*` | A vector move |
//! | `v_writelane_b32` | A non-sequential address | `s_nop` |

use amdgpu::isa::{DependencyWait, Format, Opcode, OpcodeFlags, Reg, WaitCount};

use super::{EXEC, Named, Sgprs, dependency_wait, include, permutes};
use crate::ir::{Inst, Op, Operand};
use crate::sync::dataflow::{Analysis, Leaving};

pub struct Rdna1;

const LDS: u8 = 1;
const MEMORY: u8 = 2;

#[derive(Clone, Default)]
pub struct Unfinished {
    read_by_memory: Sgprs,
    read_by_scalar_loads: Sgprs,
    is_exec_read: bool,
    follows_cmpx: bool,
    follows_writelane: bool,
    /// The kind of the last access: if no branch has come since, and if one has.
    accesses: u8,
    accesses_before_branch: u8,
}

fn wait_for_stores() -> Inst {
    Inst::new(Op::Wait(WaitCount { vs: 0, ..WaitCount::NONE }), &[], &[])
}

fn wait_for_exec_reads() -> Inst {
    dependency_wait(DependencyWait { sa_sdst: 0, ..DependencyWait::NONE })
}

/// The chip would drop a `v_nop` before it issues.
fn move_to_itself(vgpr: Operand) -> Inst {
    Inst::new(Opcode::v_mov_b32, &[vgpr], &[vgpr])
}

impl Unfinished {
    fn vector(&mut self, inst: &Inst, mut written: Sgprs, insert: &mut impl FnMut(Inst)) {
        let writes_exec = inst.has(OpcodeFlags::WRITES_EXEC);
        written |= if writes_exec { EXEC } else { 0 };
        if self.read_by_scalar_loads & written != 0 {
            insert(Inst::new(Opcode::s_mov_b32, &[Operand::fixed(Reg::NULL, 1)], &[Operand::ZERO]));
            self.read_by_scalar_loads = 0;
        }
        if self.is_exec_read && written & EXEC != 0 {
            insert(wait_for_exec_reads());
        }
        if self.follows_cmpx && permutes(inst) {
            insert(move_to_itself(inst.srcs[0]));
        }
        self.is_exec_read &= written == 0;
        (self.read_by_memory, self.follows_cmpx) = (0, writes_exec);
    }

    fn scalar(
        &mut self,
        inst: &Inst,
        read: Sgprs,
        mut written: Sgprs,
        insert: &mut impl FnMut(Inst),
    ) {
        written |= if inst.has(OpcodeFlags::WRITES_EXEC) { EXEC } else { 0 };
        if self.read_by_memory & written != 0 {
            insert(dependency_wait(DependencyWait { vm_vsrc: 0, ..DependencyWait::NONE }));
            self.read_by_memory = 0;
        }
        self.is_exec_read |= read & EXEC != 0 || inst.has(OpcodeFlags::READS_EXEC);
        if inst.format() == Some(Format::Smem) {
            self.read_by_scalar_loads |= read;
        } else if !inst.has(OpcodeFlags::CONTROL) {
            self.read_by_scalar_loads = 0;
        }
    }

    fn access(&mut self, inst: &Inst, kind: u8, read: Sgprs, insert: &mut impl FnMut(Inst)) {
        if self.accesses_before_branch & !kind != 0 {
            insert(wait_for_stores());
        } else if self.follows_writelane && inst.has_scattered_address() {
            insert(Inst::control(Opcode::s_nop, 0));
        }
        (self.accesses, self.accesses_before_branch) = (kind, 0);
        self.read_by_memory |= read | EXEC;
    }

    /// The code after a jump knows of no hazard. The waits before it end those of reads by memory.
    fn jump(&mut self, insert: &mut impl FnMut(Inst)) {
        if self.accesses | self.accesses_before_branch != 0 {
            insert(wait_for_stores());
        }
        if self.is_exec_read {
            insert(wait_for_exec_reads());
        }
        if self.follows_cmpx {
            insert(move_to_itself(Operand::fixed(Reg::vgpr(0), 1)));
        }
        *self = Self::default();
    }

    fn branch(&mut self) {
        self.accesses_before_branch |= std::mem::take(&mut self.accesses);
    }
}

impl Analysis for Rdna1 {
    type State = Unfinished;

    fn join(state: &mut Unfinished, other: &Unfinished) -> bool {
        include(&mut state.read_by_memory, other.read_by_memory)
            | include(&mut state.read_by_scalar_loads, other.read_by_scalar_loads)
            | include(&mut state.is_exec_read, other.is_exec_read)
            | include(&mut state.follows_cmpx, other.follows_cmpx)
            | include(&mut state.follows_writelane, other.follows_writelane)
            | include(&mut state.accesses, other.accesses)
            | include(&mut state.accesses_before_branch, other.accesses_before_branch)
    }

    #[inline]
    fn step(&self, state: &mut Unfinished, inst: &Inst, insert: &mut impl FnMut(Inst)) {
        let (read, written) = (|| Named::by(&inst.srcs).sgprs, || Named::by(&inst.defs).sgprs);
        match inst.op {
            Op::Drain(_) => return,
            Op::Wait(wait) => {
                if wait.lgkm == 0 {
                    state.read_by_scalar_loads = 0;
                }
                if wait.vs == 0 {
                    (state.accesses, state.accesses_before_branch) = (0, 0);
                }
            }
            Op::ExitIfNoneLive => state.branch(),
            Op::Machine(Opcode::s_setpc_b64) => state.jump(insert),
            Op::Machine(opcode) => match opcode.format() {
                Format::Sopp | Format::Exp => {}
                Format::Ds => state.access(inst, LDS, read(), insert),
                format if format.is_vmem() => state.access(inst, MEMORY, read(), insert),
                format if format.is_valu() => state.vector(inst, written(), insert),
                _ => state.scalar(inst, read(), written(), insert),
            },
            bundle => {
                state.scalar(inst, read(), written(), insert);
                if bundle == Op::AwaitOverlapped {
                    state.branch();
                }
            }
        }
        state.follows_writelane = inst.is(Opcode::v_writelane_b32);
    }

    fn leave(&self, state: &mut Unfinished, way: Leaving) {
        if way != Leaving::FallsThrough {
            state.branch();
        }
    }
}
