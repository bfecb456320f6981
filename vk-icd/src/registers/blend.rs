//! Blending, logic operations and write masks.

use amdgpu::format::NumberFormat;
use amdgpu::registers::*;
use ash::vk;

use super::{Draw, Settings};
use crate::format;
use crate::state::BlendEquation;

const CHANNEL_BITS: u32 = 4;

pub fn targets(out: &mut Settings, draw: &Draw) {
    let (state, mut write_masks) = (draw.state, 0);
    for (slot, format) in draw.targets.colors.into_iter().enumerate() {
        let shift = slot as u32 * CHANNEL_BITS;
        let is_exported = draw.executable.pixel.color_channels >> shift & 0xf != 0;
        let mut control = 0;
        if is_exported && format != vk::Format::UNDEFINED && state.write_masks[slot] != 0 {
            if !state.write_disables[slot] {
                write_masks |= u32::from(state.write_masks[slot] & 0xf) << shift;
            }
            let has_no_logic = || {
                matches!(format::number_format(format), NumberFormat::Float | NumberFormat::Srgb)
            };
            control = state.blend(slot, format).map_or(0, |blend| equation(blend, out.map))
                | CB_BLEND0_CONTROL::DISABLE_ROP3.of(state.logic_op_enable && has_no_logic());
        }
        out.add_all([(CB_BLEND0_CONTROL.nth(slot as u32), control)]);
    }
    let mode = if write_masks == 0 { CBMode::CB_DISABLE } else { CBMode::CB_NORMAL };
    let logic = logic_op(if state.logic_op_enable { state.logic_op } else { vk::LogicOp::COPY });
    let control = CB_COLOR_CONTROL::MODE.of(mode)
        | CB_COLOR_CONTROL::ROP3.of(logic)
        | CB_COLOR_CONTROL::DISABLE_DUAL_QUAD.of(out.map >= RegisterMap::Gfx10);
    out.add_all([(CB_COLOR_CONTROL, control), (CB_TARGET_MASK, write_masks)]);
}

pub fn constants(out: &mut Settings, draw: &Draw) {
    out.add_all(
        (0..).zip(draw.state.blend_constants).map(|(i, it)| (CB_BLEND_RED.plus(i), it.to_bits())),
    );
}

fn equation(blend: &BlendEquation, map: RegisterMap) -> u32 {
    use CB_BLEND0_CONTROL::*;
    let [color, alpha] = [0, 1].map(|it| {
        terms(blend.ops[it], factor(blend.sources[it], map), factor(blend.targets[it], map))
    });
    let fields = [
        [COLOR_COMB_FCN, COLOR_SRCBLEND, COLOR_DESTBLEND],
        [ALPHA_COMB_FCN, ALPHA_SRCBLEND, ALPHA_DESTBLEND],
    ];
    let values = fields.as_flattened().iter().zip([color, alpha].into_iter().flatten());
    values
        .fold(ENABLE.of(true) | SEPARATE_ALPHA_BLEND.of(color != alpha), |word, (field, value)| {
            word | field.of(value)
        })
}

/// The function and its two factors. The chip applies factors to a minimum too, but Vulkan does not.
fn terms(op: vk::BlendOp, source: u32, target: u32) -> [u32; 3] {
    use BlendOp::BLEND_ONE;
    use CombFunc::*;
    match op {
        vk::BlendOp::MIN => [COMB_MIN_DST_SRC, BLEND_ONE, BLEND_ONE],
        vk::BlendOp::MAX => [COMB_MAX_DST_SRC, BLEND_ONE, BLEND_ONE],
        vk::BlendOp::SUBTRACT => [COMB_SRC_MINUS_DST, source, target],
        vk::BlendOp::REVERSE_SUBTRACT => [COMB_DST_MINUS_SRC, source, target],
        _ => [COMB_DST_PLUS_SRC, source, target],
    }
}

fn factor(factor: vk::BlendFactor, map: RegisterMap) -> u32 {
    use BlendOp::*;
    use vk::BlendFactor as F;
    match factor {
        F::ONE => BLEND_ONE,
        F::SRC_COLOR => BLEND_SRC_COLOR,
        F::ONE_MINUS_SRC_COLOR => BLEND_ONE_MINUS_SRC_COLOR,
        F::DST_COLOR => BLEND_DST_COLOR,
        F::ONE_MINUS_DST_COLOR => BLEND_ONE_MINUS_DST_COLOR,
        F::SRC_ALPHA => BLEND_SRC_ALPHA,
        F::ONE_MINUS_SRC_ALPHA => BLEND_ONE_MINUS_SRC_ALPHA,
        F::DST_ALPHA => BLEND_DST_ALPHA,
        F::ONE_MINUS_DST_ALPHA => BLEND_ONE_MINUS_DST_ALPHA,
        F::CONSTANT_COLOR => BLEND_CONSTANT_COLOR.on(map),
        F::ONE_MINUS_CONSTANT_COLOR => BLEND_ONE_MINUS_CONSTANT_COLOR.on(map),
        F::CONSTANT_ALPHA => BLEND_CONSTANT_ALPHA.on(map),
        F::ONE_MINUS_CONSTANT_ALPHA => BLEND_ONE_MINUS_CONSTANT_ALPHA.on(map),
        F::SRC_ALPHA_SATURATE => BLEND_SRC_ALPHA_SATURATE,
        F::SRC1_COLOR => BLEND_SRC1_COLOR.on(map),
        F::ONE_MINUS_SRC1_COLOR => BLEND_INV_SRC1_COLOR.on(map),
        F::SRC1_ALPHA => BLEND_SRC1_ALPHA.on(map),
        F::ONE_MINUS_SRC1_ALPHA => BLEND_INV_SRC1_ALPHA.on(map),
        _ => BLEND_ZERO,
    }
}

/// Both number an operation by its truth table: Vulkan from the highest row down, and the chip from
/// the lowest up, twice over, since it has a third input.
fn logic_op(op: vk::LogicOp) -> u32 {
    let table = (op.as_raw() as u32).reverse_bits() >> (u32::BITS - 4);
    table << 4 | table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logic_operations_have_the_chips_numbers() {
        use ROP3::*;
        use vk::LogicOp as Op;
        let ops = [Op::AND, Op::AND_REVERSE, Op::COPY, Op::NO_OP, Op::NOR, Op::OR_INVERTED];
        let numbers =
            [ROP3_AND, ROP3_AND_REVERSE, ROP3_COPY, ROP3_NO_OP, ROP3_NOR, ROP3_OR_INVERTED];
        assert_eq!(ops.map(logic_op), numbers);
    }
}
