//! Register allocation on SSA form, as one scan with no interference graph (Braun, Mallon and Hack,
//! "Preference-Guided Register Assignment", 2010).
//!
//! Blocks are visited in order, so each definition comes before its uses. A block starts with the
//! registers as one of its predecessors left them, SGPRs by the linear graph and VGPRs by the
//! logical one. Each result [takes](choose) free registers, and copies are coalesced by giving it
//! those that its [affinities](affinity) ask for. The spiller has made sure that enough registers
//! are free, but they may not be adjacent: then live ranges are [split], by moving other
//! temporaries out of the way. So a temporary keeps its name but can be in different registers at
//! different points, and each [edge](edges) then gets the moves that take everything, phis
//! included, to where its target expects it.

mod affinity;
mod check;
mod choose;
mod edges;
mod file;
mod preferences;
mod split;
#[cfg(test)]
mod tests;

use amdgpu::isa::{Format, OpcodeFlags, Reg};

use self::affinity::Affinities;
pub use self::check::check;
use self::edges::Snapshots;
use self::file::RegisterFile;
use self::preferences::Preferences;
use crate::Error;
use crate::ir::{Bank, BlockId, Inst, Op, Operand, Program, Temp, insert_all};
use crate::liveness::{Demand, Liveness, dying_sources, needs_tied_copy};

/// For how many instructions others keep off a free register that is still being accessed.
const IN_FLIGHT_REACH: u32 = 32;
/// A register that no temporary gets.
const UNASSIGNED: Reg = Reg::M0;

/// `bound` is the number of registers to stay within if possible, and `limit` what there is.
pub fn run(
    program: &mut Program,
    liveness: &Liveness,
    bound: Demand,
    limit: Demand,
) -> Result<(), Error> {
    let mut allocator = Allocator {
        affinities: Affinities::of(program, liveness),
        preferences: Preferences::new(program.temp_count()),
        snapshots: Snapshots::new(program.blocks.len()),
        file: RegisterFile::new(Bank::BOTH.map(|bank| bound[bank] as u32)),
        assignments: vec![UNASSIGNED; program.temp_count()],
        is_loading: vec![false; program.temp_count()],
        tied_result: None,
        added: Vec::new(),
        index: 0,
        position: 0,
        limit,
        liveness,
        program,
    };
    for block in 0..allocator.program.blocks.len() as BlockId {
        allocator.block(block)?;
    }
    program.is_allocated = true;
    Ok(())
}

struct Allocator<'a> {
    program: &'a mut Program,
    liveness: &'a Liveness,
    affinities: Affinities,
    preferences: Preferences,
    snapshots: Snapshots,
    file: RegisterFile,
    /// The first register of each live temporary.
    assignments: Vec<Reg>,
    /// By temporary: nothing has read it since it was loaded, so a move would have to wait.
    is_loading: Vec<bool>,
    /// While a tied source is copied: the result that will overwrite the copy, whose affinities
    /// the copy therefore takes.
    tied_result: Option<Temp>,
    limit: Demand,
    /// Copies and moves for the current block, each with the index of the instruction after it.
    added: Vec<(usize, Inst)>,
    /// Of the current instruction, in its block and in the program.
    index: usize,
    position: u32,
}

impl Allocator<'_> {
    fn block(&mut self, id: BlockId) -> Result<(), Error> {
        self.enter_block(id)?;
        let mut insts = std::mem::take(&mut self.program.block_mut(id).insts);
        let length = insts.len();
        for (index, inst) in insts.iter_mut().enumerate() {
            self.index = index;
            self.preferences.expire(self.position);
            if needs_tied_copy(inst, self.program) {
                self.copy_tied_source(inst)?;
            }
            self.instruction(inst)?;
            self.note_accesses_in_flight(inst, index + 1 == length);
            self.position += 1;
        }
        insert_all(&mut insts, &mut self.added);
        self.program.block_mut(id).insts = insts;
        self.leave_block(id);
        Ok(())
    }

    fn instruction(&mut self, inst: &mut Inst) -> Result<(), Error> {
        self.locate_sources(inst);
        // A result may overwrite a source that dies here, unless that is read late.
        // Releasing twice does no harm while nothing has taken the registers.
        let dying = inst.srcs.iter().filter(|src| src.dies()).filter_map(|src| src.temp());
        dying.filter(|&temp| !inst.reads_late(temp)).for_each(|temp| self.release(temp));
        self.assign_results(inst)?;
        if inst.late_sources != 0 {
            let late = dying_sources(inst).filter(|&temp| inst.reads_late(temp));
            late.for_each(|temp| self.release(temp));
        }
        // Results that nothing reads are written all the same, so they go only now.
        let unread = inst.defs.iter().filter(|def| def.dies()).filter_map(|def| def.temp());
        unread.for_each(|temp| self.release(temp));
        Ok(())
    }

    #[inline(always)]
    fn assign_results(&mut self, inst: &mut Inst) -> Result<(), Error> {
        let mut split_at =
            inst.srcs.first().map(|src| src.reg()).filter(|_| matches!(inst.op, Op::Split));
        for slot in 0..inst.defs.len() {
            let def = inst.defs[slot];
            let Some(temp) = def.temp() else { continue };
            let reg = match (inst.op, inst.tied, &mut split_at) {
                // Arguments are precoloured.
                (Op::Arguments, ..) => {
                    self.file
                        .raise_bound(def.bank(), file::number(def.reg()) + u32::from(def.dwords()));
                    def.reg()
                }
                // The parts of a split stay where they are, so it takes no code.
                (_, _, Some(next)) => std::mem::replace(next, next.plus(def.dwords().into())),
                (_, Some(tied), _) if slot == 0 => {
                    let src = inst.srcs[usize::from(tied)];
                    self.choose_tied(temp, src.reg())
                }
                _ => match self.choose(temp, inst, slot) {
                    Some(reg) => reg,
                    None => self.make_room(temp, inst, slot)?,
                },
            };
            // An accumulator that is defined again in other registers has moved.
            if ![UNASSIGNED, reg].contains(&self.assignments[temp.index()]) {
                self.start_snapshots();
            }
            self.occupy(temp, reg);
            inst.defs[slot] = def.with_reg(reg);
        }
        Ok(())
    }

    /// A load writes its registers late and an export reads them late, so whatever takes them next
    /// has to wait.
    fn note_accesses_in_flight(&mut self, inst: &Inst, ends_block: bool) {
        let mut loads = inst.has(OpcodeFlags::LOAD);
        // A reader has waited for its sources. A split has not, and its parts are still loading.
        for src in &inst.srcs {
            let Some(temp) = src.temp() else { continue };
            loads |=
                std::mem::take(&mut self.is_loading[temp.index()]) && matches!(inst.op, Op::Split);
        }
        let in_flight = match inst.format() {
            // After an arm EXEC changes, which waits for exports in any case.
            Some(Format::Exp) if !ends_block => inst.srcs.as_slice(),
            _ if loads => &inst.defs,
            _ => return,
        };
        for (operand, temp) in in_flight.iter().filter_map(|it| Some((it, it.temp()?))) {
            self.is_loading[temp.index()] = loads;
            if operand.dies() {
                let class = self.program.class(temp);
                self.preferences.reserve(
                    self.assignments[temp.index()],
                    class,
                    self.position + IN_FLIGHT_REACH,
                );
            }
        }
    }

    /// Gives a tied instruction a source of its own to overwrite.
    fn copy_tied_source(&mut self, inst: &mut Inst) -> Result<(), Error> {
        let tied = usize::from(inst.tied.expect("the instruction is tied"));
        let result = inst.defs[0].temp().expect("a tied result is a temporary");
        let own = self.program.temp(self.program.class(result));
        self.assignments.push(UNASSIGNED);
        self.is_loading.push(false);
        let src = std::mem::replace(&mut inst.srcs[tied], own.with_death(true));
        // It outlives the copy if the instruction reads it in another slot too.
        let src =
            src.with_death(src.dies() && !inst.srcs.iter().any(|other| other.has_kind_of(src)));
        let mut copy = Inst { line: inst.line, ..Inst::new(Op::Copy, &[own], &[src]) };
        self.tied_result = Some(result);
        self.instruction(&mut copy)?;
        self.tied_result = None;
        self.added.push((self.index, copy));
        Ok(())
    }

    fn locate_sources(&self, inst: &mut Inst) {
        for src in inst.srcs.iter_mut() {
            self.locate(src);
        }
    }

    #[inline]
    fn locate(&self, operand: &mut Operand) {
        if let Some(temp) = operand.temp() {
            *operand =
                operand.with_reg(self.assignments[temp.index()].plus(operand.offset().into()));
        }
    }

    /// A whole temporary, at this register.
    fn operand(&self, temp: Temp, reg: Reg) -> Operand {
        Operand::whole(temp, self.program.class(temp)).with_reg(reg)
    }

    #[inline(always)]
    fn occupy(&mut self, temp: Temp, reg: Reg) {
        self.assignments[temp.index()] = reg;
        self.file.take(reg, self.program.class(temp), temp);
    }

    #[inline(always)]
    fn release(&mut self, temp: Temp) {
        self.file.release(self.assignments[temp.index()], self.program.class(temp));
    }
}
