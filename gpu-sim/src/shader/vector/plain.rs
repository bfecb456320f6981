//! Hands an operation to the module that has its kind.

use amdgpu::isa::Format;

use super::operation::Operation;
use super::{compare, double, general_float, half, integer, single};
use crate::shader::steps::Steps;
use crate::{Fault, Result};

pub fn translate(steps: &mut Steps, operation: &Operation) -> Result<()> {
    if matches!(operation.opcode.format(), Format::Vopc | Format::Sopc) {
        compare::translate(steps, operation);
        return Ok(());
    }
    single::translate(steps, operation)
        .or_else(|| integer::translate(steps, operation))
        .or_else(|| half::translate(steps, operation))
        .or_else(|| double::translate(steps, operation))
        .or_else(|| general_float::translate(steps, operation))
        .ok_or_else(|| Fault::unsupported(operation.opcode))
}
