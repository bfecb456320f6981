//! The device's clock.

use amdgpu::isa::Opcode::{s_memrealtime, s_sendmsg_rtn_b64};
use amdgpu::isa::{Fields, Smem, message};

use super::Selector;
use crate::ir::{Bank, Class, Inst, Operand};

impl Selector<'_> {
    pub(super) fn read_clock(&mut self) -> Operand {
        let (opcode, fields) = match s_memrealtime.available(&self.program.target) {
            true => (s_memrealtime, Fields::Smem(Smem::default())),
            false => (s_sendmsg_rtn_b64, Fields::Imm(message::GET_REALTIME)),
        };
        let time = self.program.temp(Class::new(Bank::Scalar, 2));
        self.program.push(Inst::new(opcode, &[time], &[]).with_fields(fields));
        time
    }
}
