//! Operations across lanes, other than reductions: ballots, lane reads and derivatives.

use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{DppControl, Fields, Reg};
use nir::{Op, Value};

use super::copies::Key;
use super::dpp::{ALL_ROWS, dpp, quad};
use super::{Selector, Source};
use crate::ir::{self, Bank, Class, Inst, Operand};
use crate::{HardwareStage, Launch};

pub(super) fn starts_full(info: &nir::Info, launch: &Launch) -> bool {
    match launch.stage {
        HardwareStage::Vertex | HardwareStage::Pixel => false,
        // A trace is launched by its threads, so the waves at its edges are not full.
        HardwareStage::Compute if info.stage.is_called() => false,
        HardwareStage::Hull | HardwareStage::Geometry | HardwareStage::Primitive => true,
        HardwareStage::Compute => {
            info.workgroup_invocations().is_multiple_of(launch.target.wave_size)
        }
    }
}

impl Selector<'_> {
    pub fn all_lanes_active(&self) -> bool {
        self.combine && self.is_converged && self.starts_full
    }

    /// Narrows EXEC to a condition that is `first_lanes`, if that needs no mask beside it.
    pub fn try_counting_into_exec(&mut self, condition: Value) -> bool {
        let applies = self.op(condition) == Op::FirstLanes && self.all_lanes_active();
        if applies {
            self.first_lanes(condition, |_| Operand::fixed(Reg::EXEC, 2));
            self.exec_changed();
        }
        applies
    }

    /// The mask in 64 bits, whatever the wave's size. Each step writes where `place` says.
    fn first_lanes(&mut self, value: Value, place: impl Fn(&mut Self) -> Operand) -> Operand {
        let (count, partial) = (self.sgprs(self.args(value)[0]), place(self));
        self.write(s_bfm_b64, partial, &[count, Operand::ZERO]);
        if self.program.target.wave_size < u64::BITS {
            return partial;
        }
        // That took six bits of the count, which is one too few for a whole wave64.
        self.push_salu(s_bitcmp1_b32, &[count, Operand::constant(u64::BITS.ilog2())]);
        let mask = place(self);
        self.write(s_cselect_b64, mask, &[Operand::integer(-1, 2), partial]);
        mask
    }

    /// `None` for any other operation.
    pub(super) fn across_lanes(&mut self, value: Value) -> Option<Operand> {
        let args = self.args(value);
        let masks = self.program.lane_mask_class();
        Some(match self.op(value) {
            Op::Ballot => {
                let mask = self.active_mask(args[0]);
                // EXEC will change, and a lane mask may be merged with others in place.
                let copy = self.program.emit(
                    ir::Op::Copy,
                    Class::new(Bank::Scalar, masks.dwords),
                    &[mask],
                );
                match masks.dwords {
                    2 => copy,
                    _ => self.tuple(&[copy, Operand::ZERO], Bank::Scalar),
                }
            }
            Op::InverseBallot => {
                let bits = self.sgprs(args[0]).part(0, masks.dwords);
                self.program.emit(ir::Op::Copy, masks, &[bits])
            }
            Op::FirstLanes => {
                let bits =
                    self.first_lanes(value, |this| this.program.temp(Class::new(Bank::Scalar, 2)));
                self.program.emit(ir::Op::Copy, masks, &[bits.part(0, masks.dwords)])
            }
            Op::CountBelow => {
                let mask = self.halves(args[0]);
                self.count_below(mask)
            }
            Op::Elect if self.all_lanes_active() => {
                self.program.emit(ir::Op::Copy, masks, &[Operand::integer(1, masks.dwords)])
            }
            Op::Elect => {
                let [find, shift] =
                    [s_ff1_i32_b64, s_lshl_b64].map(|it| self.program.for_masks(it));
                let first = self.salu(find, (self.program.exec(),));
                self.program.emit(shift, masks, &[Operand::integer(1, masks.dwords), first])
            }
            // An earlier copy to SGPRs may have had another first lane.
            Op::ReadFirst => self.each_dword(args[0], Bank::Scalar, |this, dword| {
                this.program.emit(v_readfirstlane_b32, Class::S1, &[dword])
            }),
            Op::Shuffle if self.divergence.is_divergent(args[1]) => self.shuffle(value),
            Op::ReadLane | Op::Shuffle => {
                let lane = match self.shader.constant(args[1]) {
                    Some(lane) => Operand::constant(lane as u32 % self.program.target.wave_size),
                    None => self.sgprs(args[1]),
                };
                self.each_dword(args[0], Bank::Scalar, |this, dword| {
                    this.program.emit(v_readlane_b32, Class::S1, &[dword, lane])
                })
            }
            Op::QuadSwizzle => {
                self.swizzled(args[0], DppControl::QuadPerm(self.shader[value].data.index() as u8))
            }
            Op::DdxFine => self.derivative(args[0], [0, 0, 2, 2], [1, 1, 3, 3]),
            Op::DdyFine => self.derivative(args[0], [0, 1, 0, 1], [2, 3, 2, 3]),
            Op::DdxCoarse => self.derivative(args[0], [0; 4], [1; 4]),
            Op::DdyCoarse => self.derivative(args[0], [0; 4], [2; 4]),
            _ => return None,
        })
    }

    /// Wave VGPRs for one operation to work in. They follow those that hold coordinates.
    pub(super) fn working_vgprs<const N: usize>(&mut self, dwords: u8) -> [Operand; N] {
        let start = |index: usize| self.shader.info.quad_slots as u8 + index as u8 * dwords;
        self.program.wave_vgprs = self.program.wave_vgprs.max(start(N).into());
        std::array::from_fn(|index| Operand::wave_vgpr(start(index), dwords))
    }

    /// Turns every lane on, and gives the EXEC to go back to. Until then no temporary in a VGPR may
    /// be named, since spilling it would write the lanes that were off.
    pub(super) fn enable_all_lanes(&mut self) -> Operand {
        let (masks, opcode) =
            (self.program.lane_mask_class(), self.program.for_masks(s_or_saveexec_b64));
        self.program.emit(opcode, masks, &[Operand::integer(-1, masks.dwords)])
    }

    pub(super) fn restore_lanes(&mut self, saved: Operand) {
        self.write(self.program.for_masks(s_mov_b64), self.program.exec(), &[saved]);
    }

    /// An instruction into a given register, such as M0, EXEC or a wave VGPR. On gfx8 a sum gets the
    /// carry that it must write.
    pub(super) fn write(
        &mut self,
        opcode: Opcode,
        def: Operand,
        operands: &[Operand],
    ) -> &mut Inst {
        let mut inst = Inst::new(opcode, &[def], operands);
        if opcode == v_add_u32 && !self.program.target.has_carryless_add {
            inst.op = v_add_co_u32.into();
            inst.defs.push(self.program.temp(self.program.lane_mask_class()));
        }
        self.program.push(inst)
    }

    /// The bits of a mask below each lane's own.
    fn count_below(&mut self, [low, high]: [Source; 2]) -> Operand {
        let lower = self.valu(v_mbcnt_lo_u32_b32, (low, 0));
        if self.program.target.wave_size == 32 {
            lower
        } else {
            self.valu(v_mbcnt_hi_u32_b32, (high, lower))
        }
    }

    /// Moves each VGPR of a value between lanes. What is not in a VGPR is the same in all of them.
    pub(super) fn each_dword(
        &mut self,
        value: Value,
        bank: Bank,
        mut moved: impl FnMut(&mut Self, Operand) -> Operand,
    ) -> Operand {
        let mut dwords = self.dwords_of(value);
        for dword in dwords.iter_mut().filter(|dword| dword.is_vgpr()) {
            *dword = moved(self, *dword);
        }
        self.tuple(&dwords, bank)
    }

    pub(super) fn moved_by(
        &mut self,
        opcode: Opcode,
        operands: &[Operand],
        fields: Fields,
    ) -> Operand {
        let result = self.program.temp(Class::V1);
        self.program.push(Inst::new(opcode, &[result], operands).with_fields(fields));
        result
    }

    fn swizzled(&mut self, value: Value, control: DppControl) -> Operand {
        self.each_dword(value, Bank::Vector, |this, dword| {
            this.moved_by(v_mov_b32, &[dword], dpp(control, ALL_ROWS, true))
        })
    }

    fn derivative(&mut self, value: Value, from: [u8; 4], to: [u8; 4]) -> Operand {
        if self.bits(value) == 64 {
            let [start, end] = [from, to].map(|lanes| self.swizzled(value, quad(lanes)));
            return self.valu(v_add_f64, (end, Source::from(start).negated()));
        }
        let x = self.vgprs(value);
        // Both coarse derivatives start from the same lane.
        let start = self.reuse_or(Key::Swizzle(x, from), |this| {
            this.moved_by(v_mov_b32, &[x], dpp(quad(from), ALL_ROWS, true))
        });
        let subtract = if self.bits(value) == 16 { v_sub_f16 } else { v_sub_f32 };
        self.moved_by(subtract, &[x, start], dpp(quad(to), ALL_ROWS, true))
    }
}
