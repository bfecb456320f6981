//! Coalescing: which temporaries would save a copy by sharing registers, found before allocation.
//!
//! A phi and its sources form a *web*. A web or a temporary that ends up inside a tuple, or hands
//! its registers on to a result, joins that one's *merge set* at some offset. These are only
//! preferences, so a member that interferes with another costs a copy and no more. The allocator
//! picks registers for a whole merge set when it meets the first member.

use amdgpu::isa::{Format, OperandType};
use smallvec::SmallVec;

use crate::ir::{Bank, Block, BlockId, Inst, Op, Operand, Program, Temp};
use crate::liveness::Liveness;
use crate::lower::accumulating_form;

/// Where in a merge set a temporary belongs.
#[derive(Clone, Copy)]
pub struct Affinity {
    /// The member that is as large as the merge set.
    pub merge_set: Temp,
    pub offset: u8,
}

pub struct Affinities {
    /// A union-find forest of the webs.
    webs: Vec<Temp>,
    /// The merge set that each web has joined.
    by_web: Vec<Option<Affinity>>,
    /// By merge set: the position of the last instruction that wants its registers.
    ends: Vec<u32>,
    wants_vcc: Vec<bool>,
}

/// What the backward walk has seen of an SGPR temporary.
#[derive(Clone, Copy, Default)]
struct MaskUse {
    /// The position of its last use.
    death: u32,
    /// Some reader has a shorter encoding if it is in VCC.
    gains_from_vcc: bool,
}

impl Affinities {
    pub fn of(program: &Program, liveness: &Liveness) -> Self {
        let temps = program.temp_count();
        let mut affinities = Self {
            webs: (0..temps as u32).map(Temp).collect(),
            by_web: vec![None; temps],
            ends: vec![0; temps],
            wants_vcc: vec![false; temps],
        };
        let mut position = 0;
        let block_ends: Vec<u32> = (program.blocks.iter())
            .map(|block| {
                position += block.insts.len() as u32;
                position
            })
            .collect();
        affinities.coalesce_phis(program, liveness, &block_ends);
        let mut mask_uses = program.has_lane_masks().then(|| vec![MaskUse::default(); temps]);
        // Backwards, so that a result's merge set is known before its sources join it.
        for (block, &end) in program.blocks.iter().zip(&block_ends).rev() {
            let start = end - block.insts.len() as u32;
            for (position, inst) in (start..end).zip(&block.insts).rev() {
                affinities.coalesce_sources(program, inst, position);
            }
            if let Some(mask_uses) = &mut mask_uses {
                affinities.choose_vcc(program, block, start, mask_uses);
            }
        }
        affinities
    }

    /// `None` for one that is in no merge set, or that the allocator has added.
    #[inline(always)]
    pub fn get(&mut self, temp: Temp) -> Option<Affinity> {
        if temp.index() >= self.webs.len() {
            return None;
        }
        let web = self.web(temp);
        self.by_web[web.index()]
            .or((self.ends[web.index()] > 0).then_some(Affinity { merge_set: web, offset: 0 }))
    }

    pub fn end(&self, merge_set: Temp) -> u32 {
        self.ends[merge_set.index()]
    }

    pub fn wants_vcc(&self, temp: Temp) -> bool {
        self.wants_vcc.get(temp.index()) == Some(&true)
    }

    fn web(&mut self, mut temp: Temp) -> Temp {
        while self.webs[temp.index()] != temp {
            self.webs[temp.index()] = self.webs[self.webs[temp.index()].index()];
            temp = self.webs[temp.index()];
        }
        temp
    }

    fn coalesce_phis(&mut self, program: &Program, liveness: &Liveness, block_ends: &[u32]) {
        // The last block that a temporary was live into, or in which a phi claimed it. Either way
        // it interferes with that block's other phis.
        let mut claimed = Vec::new();
        for (id, block) in (0..).zip(&program.blocks).filter(|(_, block)| !block.phis.is_empty()) {
            claimed.resize(program.temp_count(), BlockId::MAX);
            for bank in Bank::BOTH {
                liveness.live_in(id, bank).for_each(|temp| claimed[temp.index()] = id);
            }
            // One phi of a block that feeds another is live beside it.
            block
                .phis
                .iter()
                .filter_map(|phi| phi.def.temp())
                .for_each(|def| claimed[def.index()] = id);
            for phi in &block.phis {
                let def = self.web(phi.def.temp().expect("a phi defines a temporary"));
                for (&src, &pred) in phi.srcs.iter().zip(block.preds(phi.def.bank())) {
                    let mut end = block_ends[pred as usize];
                    if let Some(temp) = program.whole_temp(src)
                        && std::mem::replace(&mut claimed[temp.index()], id) != id
                    {
                        let web = self.web(temp);
                        self.webs[web.index()] = def;
                        end = end.max(self.ends[web.index()]);
                    }
                    self.ends[def.index()] = self.ends[def.index()].max(end);
                }
            }
        }
    }

    fn coalesce_sources(&mut self, program: &Program, inst: &Inst, position: u32) {
        let Some(def) = inst.defs.first().and_then(|def| def.temp()) else { return };
        if matches!(inst.op, Op::Vector) {
            let affinity = self.get(def).unwrap_or(Affinity { merge_set: def, offset: 0 });
            let end = &mut self.ends[affinity.merge_set.index()];
            *end = (*end).max(position);
            let mut offset = affinity.offset;
            for &src in &inst.srcs {
                self.coalesce(program, src, inst.defs[0].bank(), Affinity { offset, ..affinity });
                offset += src.dwords();
            }
        } else if matches!(inst.op, Op::Split) {
            self.coalesce_split(program, inst);
        } else if let Some(src) = preferred_source(inst, program)
            && let Some(affinity) = self.get(def)
        {
            self.coalesce(program, src, inst.defs[0].bank(), affinity);
        }
    }

    /// Puts a tuple where its parts are wanted. If only phis want them, it is their merge set.
    fn coalesce_split(&mut self, program: &Program, inst: &Inst) {
        let (tuple, dwords) = (inst.srcs[0], inst.srcs[0].dwords());
        let Some(temp) = program.whole_temp(tuple).filter(|_| tuple.is_vgpr()) else { return };
        let mut start = 0;
        let parts: SmallVec<[(Temp, u8); 4]> = (inst.defs.iter())
            .filter_map(|def| {
                start += def.dwords();
                Some((def.temp()?, start - def.dwords()))
            })
            .collect();
        // The tuple follows the first part whose merge set has room for all of it.
        let mut affinity = Affinity { merge_set: temp, offset: 0 };
        for &(part, start) in &parts {
            let web = self.web(part);
            if let Some(Affinity { merge_set, offset }) = self.by_web[web.index()]
                && let Some(offset) = offset.checked_sub(start)
                && offset + dwords <= program.class(merge_set).dwords
            {
                affinity = Affinity { merge_set, offset };
                self.coalesce(program, tuple, Bank::Vector, affinity);
                break;
            }
        }
        // Parts that are in a web, and in no merge set yet, follow the tuple.
        for (part, start) in parts {
            let web = self.web(part);
            if self.ends[web.index()] > 0
                && self.by_web[web.index()].is_none()
                && web != affinity.merge_set
            {
                self.by_web[web.index()] =
                    Some(Affinity { offset: affinity.offset + start, ..affinity });
                self.ends[affinity.merge_set.index()] =
                    self.end(affinity.merge_set).max(self.end(web));
            }
        }
    }

    /// Only a source that dies can hand its registers on. It keeps the first affinity that it gets.
    fn coalesce(&mut self, program: &Program, src: Operand, bank: Bank, affinity: Affinity) {
        let Some(temp) = program.whole_temp(src).filter(|_| src.dies() && src.bank() == bank)
        else {
            return;
        };
        let web = self.web(temp);
        if web != affinity.merge_set {
            self.by_web[web.index()].get_or_insert(affinity);
        }
    }

    /// Gives VCC, which the short encodings need, to as many of a block's masks as can share it:
    /// going backwards, to each that dies before the last one chosen is defined.
    fn choose_vcc(&mut self, program: &Program, block: &Block, start: u32, uses: &mut [MaskUse]) {
        let end = start + block.insts.len() as u32;
        let (mut free_until, dwords) = (end, program.lane_mask_class().dwords);
        let may_be_mask = |it: &Operand| (it.bank() == Bank::Scalar) & (it.dwords() == dwords);
        for (position, inst) in (start..end).zip(&block.insts).rev() {
            let Some(opcode) = inst.opcode() else { continue };
            let is_mask = |types: &[OperandType], slot| {
                types.get(slot) == Some(&OperandType::Mask)
                    && matches!(opcode.on(&program.target).format, Format::Vop2 | Format::Vopc)
            };
            for (slot, def) in inst.defs.iter().enumerate().filter(|(_, def)| may_be_mask(def)) {
                let Some(temp) = def.temp().filter(|&temp| !program.is_accumulator(temp)) else {
                    continue;
                };
                let unread = MaskUse { death: position, gains_from_vcc: false };
                let MaskUse { death, gains_from_vcc } =
                    if def.dies() { unread } else { uses[temp.index()] };
                let gains = gains_from_vcc || is_mask(opcode.info().defs, slot);
                if gains && (def.dies() || death > position) && death <= free_until {
                    self.wants_vcc[temp.index()] = true;
                    free_until = position;
                }
            }
            for (slot, src) in inst.srcs.iter().enumerate().filter(|(_, src)| may_be_mask(src)) {
                let Some(temp) = src.temp() else { continue };
                let MaskUse { death, gains_from_vcc } = &mut uses[temp.index()];
                *death = if src.dies() { position } else { *death };
                *gains_from_vcc |= is_mask(opcode.info().srcs, slot);
            }
        }
    }
}

/// The source whose registers the result had best take, if they come free.
pub fn preferred_source(inst: &Inst, program: &Program) -> Option<Operand> {
    let slot = match inst.op {
        _ if inst.tied.is_some() => usize::from(inst.tied?),
        Op::Copy => 0,
        Op::Machine(opcode) if accumulating_form(opcode, &program.target).is_some() => 2,
        _ => return None,
    };
    Some(inst.srcs[slot]).filter(|src| src.temp().is_some() && src.bank() == inst.defs[0].bank())
}
