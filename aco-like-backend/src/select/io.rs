//! What a wave has from fixed function: arguments, vertex attributes, messages, and the fragment
//! interlock.

use amdgpu::format::DataFormat;
use amdgpu::isa::Opcode::{self, *};
use amdgpu::isa::{Buffer, Fields, export_ready_event, message};
use nir::{Access, Op, Storage, Value};

use super::address::{BUFFER_OFFSETS, memory_use};
use super::{Selector, dwords};
use crate::ir::{self, Bank, Class, Inst, Operand};
use crate::{Error, Launch};

#[rustfmt::skip]
const FETCHES: [[Opcode; 4]; 2] = [
    [tbuffer_load_format_x, tbuffer_load_format_xy,
     tbuffer_load_format_xyz, tbuffer_load_format_xyzw],
    [tbuffer_load_format_d16_x, tbuffer_load_format_d16_xy,
     tbuffer_load_format_d16_xyz, tbuffer_load_format_d16_xyzw],
];

const DWORD_FETCHES: [Opcode; 4] =
    [buffer_load_dword, buffer_load_dwordx2, buffer_load_dwordx3, buffer_load_dwordx4];

impl Selector<'_> {
    /// Defines the arguments in SGPRs, and sets M0. Gives the instruction that defines those in
    /// VGPRs, which must come before any other that writes one.
    pub fn receive_arguments(&mut self, launch: &Launch) -> Inst {
        let mut readers = Vec::new();
        let mut sizes = vec![0; launch.arguments.len()];
        for &value in &self.shader.body {
            let inst = &self.shader[value];
            match inst.op {
                Op::UniformArgument | Op::LaneArgument => {
                    let index = inst.data.index() as usize;
                    if launch.arguments.get(index).is_some_and(Option::is_some) {
                        sizes[index] = sizes[index].max(dwords(inst.ty));
                        readers.push((value, index));
                    }
                }
                Op::Interpolate | Op::InterpolateFlat | Op::InterpolateVertex => {
                    self.primitive_mask = self.args(value).last().copied();
                }
                _ => {}
            }
        }
        let [mut scalars, mut vectors] = [(); 2].map(|()| Inst::new(ir::Op::Arguments, &[], &[]));
        let mut temps = vec![Operand::NONE; sizes.len()];
        for ((temp, size), reg) in temps.iter_mut().zip(sizes).zip(&launch.arguments) {
            if let (1.., Some(reg)) = (size, *reg) {
                if reg.is_trap_temporary() {
                    *temp = Operand::fixed(reg, size);
                    continue;
                }
                let (bank, inst) = if reg.is_vgpr() {
                    (Bank::Vector, &mut vectors)
                } else {
                    (Bank::Scalar, &mut scalars)
                };
                *temp = self.program.temp(Class::new(bank, size));
                inst.defs.push(temp.with_reg(reg));
            }
        }
        self.program.push(scalars);
        for temp in temps.iter_mut().filter(|temp| temp.kind() == ir::Kind::Fixed) {
            *temp = self.program.emit(ir::Op::Copy, Class::S1, &[*temp]);
        }
        for (value, index) in readers {
            self.record(value, temps[index].part(0, dwords(self.ty(value))).into());
        }
        self.primitive_mask = self.primitive_mask.filter(|&mask| !self.is_pending(mask));
        self.set_m0();
        vectors
    }

    /// Interpolation finds its attributes through M0, and on gfx8 an LDS access its limit.
    pub(super) fn set_m0(&mut self) {
        if let Some(mask) = self.primitive_mask {
            let mask = self.sgprs(mask);
            self.write(s_mov_b32, Operand::M0, &[mask]);
        } else if self.limits_lds {
            self.write(s_mov_b32, Operand::M0, &[Operand::integer(-1, 1)]);
        }
    }

    /// Nothing moves until the jump, since one value's register may still hold another.
    pub(super) fn hand_over(&mut self, value: Value) -> Result<Operand, Error> {
        let register = self.argument_registers.get(self.shader[value].data.index() as usize);
        let Some(&Some(register)) = register else {
            return Err(self.unsupported(value, "with no register"));
        };
        self.handed_over.push((self.args(value)[0], register));
        if self.op(value) == Op::Jump {
            let mut jump = Inst::new(ir::Op::Jump, &[], &[]);
            for (handed, register) in std::mem::take(&mut self.handed_over) {
                jump.defs.push(Operand::fixed(register, dwords(self.ty(handed))));
                jump.srcs.push(match register.is_vgpr() {
                    _ if self.op(handed) == Op::Undef => Operand::undefined(Class::V1),
                    true => self.vgprs(handed),
                    false => self.sgprs(handed),
                });
            }
            jump.srcs.push(self.program.exec());
            self.program.push(jump);
        }
        Ok(Operand::NONE)
    }

    pub(super) fn interlock(&mut self, value: Value) -> Operand {
        self.program.is_ordered = true;
        let target = self.program.target;
        let inst = match *self.args(value) {
            [] if target.has_export_ready_event => return Operand::NONE,
            _ if target.has_export_ready_event => {
                Inst::control(s_wait_event, export_ready_event(target.generation))
            }
            [overlap] => {
                let (overlap, work) =
                    (self.sgprs(overlap), [Class::S1; 2].map(|class| self.program.temp(class)));
                Inst { late_sources: 1, ..Inst::new(ir::Op::AwaitOverlapped, &work, &[overlap]) }
            }
            _ => Inst::control(s_sendmsg, message::ORDERED_PS_DONE),
        };
        self.program.push(inst);
        Operand::NONE
    }

    pub(super) fn send_message(&mut self, value: Value) -> Operand {
        let payload = self.args(value)[0];
        if !self.m0_still_holds(payload) {
            let payload = self.sgprs(payload);
            // What has just computed the payload can do so into M0, and the original is then dead.
            match self
                .just_computed(payload)
                .filter(|inst| !inst.reads_scc() && inst.tied.is_none())
            {
                Some(inst) => self.program.push(inst.clone()).defs[0] = Operand::M0,
                None => _ = self.write(s_mov_b32, Operand::M0, &[payload]),
            }
        }
        self.program.push(Inst::control(s_sendmsg, self.shader[value].data.index() as u16));
        self.last_payload = payload;
        self.set_m0();
        Operand::NONE
    }

    /// Whether the last message had this payload, in this block, and M0 has not changed since.
    fn m0_still_holds(&self, payload: Value) -> bool {
        let mut earlier = self.program.block(self.program.current()).insts.iter().rev();
        let last = earlier.find(|inst| inst.writes_m0() || inst.opcode() == Some(s_sendmsg));
        payload == self.last_payload && last.is_some_and(|inst| !inst.writes_m0())
    }

    pub(super) fn fetch(&mut self, value: Value) -> Operand {
        let (args, ty, fetch) = (self.args(value), self.ty(value), self.shader[value].data.fetch());
        let mut address = self.dwords_of(args[1]);
        let excess = fetch.offset - fetch.offset % BUFFER_OFFSETS;
        match args[2].present() {
            Some(offset) => {
                address.push(self.binary(Op::IAdd, self.bank(offset), offset.into(), excess.into()))
            }
            None if excess != 0 => address.push(Operand::constant(excess)),
            None => {}
        }
        let mut fields = Buffer {
            offset: fetch.offset - excess,
            idxen: true,
            offen: address.len() == 2,
            data_format: fetch.data_format,
            number_format: fetch.number_format,
            ..Buffer::default()
        };
        let operands = [self.sgprs(args[0]), self.tuple(&address, Bank::Vector), Operand::ZERO];
        let mut opcode = FETCHES[usize::from(ty.bits == 16)][usize::from(ty.count - 1)];
        // Gfx10 can hang on a typed fetch of several dwords that is aligned only to one.
        let is_dwords = (u32::from(ty.count)..=4)
            .filter_map(|count| DataFormat::with_channels(32, count))
            .any(|format| format.bits() == u32::from(fetch.data_format));
        if self.program.target.needs_aligned_fetches && is_dwords && ty.bits == 32 {
            opcode = DWORD_FETCHES[usize::from(ty.count - 1)];
            (fields.data_format, fields.number_format) = (0, 0);
        }
        let result = self.program.temp(Class::new(Bank::Vector, dwords(ty)));
        let inst = Inst::new(opcode, &[result], &operands).with_fields(Fields::Buffer(fields));
        self.program.push(inst).memory = memory_use(Storage::empty(), Access::READ_ONLY);
        result
    }
}
