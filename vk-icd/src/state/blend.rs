//! Blending, and what it asks of a fragment shader's exports.

use ash::vk::{self, BlendFactor as F};
use spirv_compile::{Blending, ColorTarget, State};

use super::{DrawState, Groups};
use crate::format;
use crate::physical::limits::MAX_COLOR_TARGETS;
use crate::pipeline::TargetFormats;

/// Its arrays are for colour and then alpha.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct BlendEquation {
    pub ops: [vk::BlendOp; 2],
    pub sources: [F; 2],
    pub targets: [F; 2],
}

impl BlendEquation {
    fn has_second_source(&self) -> bool {
        let second =
            [F::SRC1_COLOR, F::ONE_MINUS_SRC1_COLOR, F::SRC1_ALPHA, F::ONE_MINUS_SRC1_ALPHA];
        self.sources.iter().chain(&self.targets).any(|factor| second.contains(factor))
    }

    fn blending(&self) -> Blending {
        let alphas = [
            F::SRC_ALPHA,
            F::ONE_MINUS_SRC_ALPHA,
            F::SRC_ALPHA_SATURATE,
            F::SRC1_ALPHA,
            F::ONE_MINUS_SRC1_ALPHA,
        ];
        match alphas.contains(&self.sources[0]) || alphas.contains(&self.targets[0]) {
            true => Blending::WithAlpha,
            false => Blending::WithoutAlpha,
        }
    }
}

impl DrawState {
    /// The equation of a target in this format, if it does blend.
    pub fn blend(&self, slot: usize, format: vk::Format) -> Option<&BlendEquation> {
        let is_on =
            self.blend_enables[slot] && !self.logic_op_enable && format != vk::Format::UNDEFINED;
        (is_on && !format::number_format(format).is_integer()).then(|| &self.blend_equations[slot])
    }
}

/// All that an epilog depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Exports {
    /// Each with its write mask. One that is not written is `UNDEFINED`.
    targets: [(vk::Format, Blending, u8); MAX_COLOR_TARGETS],
    outputs: [Option<u8>; MAX_COLOR_TARGETS],
    dual_source: bool,
    alpha_to_coverage: bool,
    alpha_to_one: bool,
}

impl Exports {
    pub const GROUPS: Groups = Groups::BLEND_ENABLES
        .union(Groups::BLEND_EQUATIONS)
        .union(Groups::WRITE_MASKS)
        .union(Groups::LOGIC_OP_ENABLE)
        .union(Groups::ALPHA_TO_COVERAGE)
        .union(Groups::ALPHA_TO_ONE);

    pub fn new(state: &DrawState, formats: &TargetFormats) -> Self {
        const UNWRITTEN: (vk::Format, Blending, u8) = (vk::Format::UNDEFINED, Blending::Off, 0);
        let target = |slot: usize| match (formats.colors[slot], state.write_masks[slot]) {
            _ if formats.outputs[slot] == Some(vk::ATTACHMENT_UNUSED) => UNWRITTEN,
            (vk::Format::UNDEFINED, _) | (_, 0) => UNWRITTEN,
            (format, mask) => (
                format,
                state.blend(slot, format).map_or(Blending::Off, BlendEquation::blending),
                mask,
            ),
        };
        Self {
            targets: std::array::from_fn(target),
            outputs: formats.outputs.map(|it| it?.try_into().ok()),
            dual_source: state
                .blend(0, formats.colors[0])
                .is_some_and(BlendEquation::has_second_source),
            alpha_to_coverage: state.alpha_to_coverage,
            alpha_to_one: state.alpha_to_one,
        }
    }

    pub fn tell(&self, state: &mut State) {
        state.color_targets = self.targets.map(|(format, blending, mask)| {
            let format = format::for_compiler(format);
            format.map(|it| ColorTarget::for_format(it, blending, mask)).unwrap_or_default()
        });
        state
            .color_targets
            .iter_mut()
            .zip(self.outputs)
            .for_each(|(target, output)| target.output = output);
        state.dual_source = self.dual_source;
        state.alpha_to_coverage = self.alpha_to_coverage;
        state.alpha_to_one = self.alpha_to_one;
    }
}
