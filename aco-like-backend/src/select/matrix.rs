//! Products of cooperative matrices, by WMMA.

use amdgpu::isa::Opcode::*;
use amdgpu::isa::{Fields, Vop3p};
use nir::Element::*;
use nir::Value;

use super::Selector;
use crate::Error;
use crate::ir::{Bank, Class, Inst, Operand};

impl Selector<'_> {
    pub(super) fn matrix_product(&mut self, value: Value) -> Result<Operand, Error> {
        let product = self.shader[value].data.product();
        let opcode = match (product.a, product.b, product.sum) {
            (F16, F16, F32) => Some(v_wmma_f32_16x16x16_f16),
            (F16, F16, F16) => Some(v_wmma_f16_16x16x16_f16),
            (BF16, BF16, F32) => Some(v_wmma_f32_16x16x16_bf16),
            (BF16, BF16, BF16) => Some(v_wmma_bf16_16x16x16_bf16),
            (S8 | U8, S8 | U8, I32) => Some(v_wmma_i32_16x16x16_iu8),
            (E4M3, E4M3, F32) => Some(v_wmma_f32_16x16x16_fp8_fp8),
            (E4M3, E5M2, F32) => Some(v_wmma_f32_16x16x16_fp8_bf8),
            (E5M2, E4M3, F32) => Some(v_wmma_f32_16x16x16_bf8_fp8),
            (E5M2, E5M2, F32) => Some(v_wmma_f32_16x16x16_bf8_bf8),
            _ => None,
        };
        let opcode = opcode.filter(|opcode| opcode.available(&self.program.target));
        let opcode =
            opcode.ok_or_else(|| self.unsupported(value, "of these types, on this chip,"))?;
        let operands = [0, 1, 2].map(|slot| self.vgprs(self.args(value)[slot]));
        let fields = Vop3p {
            op_sel_hi: 0b111,
            neg_lo: u8::from(product.a == S8) | u8::from(product.b == S8) << 1,
            clamp: product.saturates,
            ..Vop3p::default()
        };
        let sums = self.program.temp(Class::new(Bank::Vector, operands[2].dwords()));
        // The result may share no register with A or B, and with C all or none.
        let inst =
            Inst { tied: Some(2), late_sources: 0b11, ..Inst::new(opcode, &[sums], &operands) };
        self.program.push(inst.with_fields(Fields::Vop3p(fields)));
        Ok(sums)
    }
}
