//! A fragment shader's depth and colour exports. This is where `done` and `vm` are set, for good.

use std::array::from_fn;

use amdgpu::isa::Export;
use nir::{Builder, Location, Op, Type, Value, Varying};
use spirv_front::DepthBound;

use super::Lowering;
use super::outputs::{Channels, check_parameter_count, release_stores};
use crate::error::Result;
use crate::{ColorTarget, ExportFormat, FragmentInterface, MAX_COLOR_TARGETS, State};

const ALPHA: u8 = 3;

/// The index of the target that takes the output at a location.
fn target_index(state: &State, output: u8) -> Option<usize> {
    let (targets, own) = (&state.color_targets, usize::from(output));
    let remapped = targets.iter().position(|target| target.output == Some(output));
    remapped.or_else(|| targets.get(own)?.output.is_none().then_some(own))
}

/// How an output is exported. Its channels are those that something will read.
pub(super) fn color_target(state: &State, location: Location) -> ColorTarget {
    let index = match location {
        Location::SecondColor if state.dual_source => 0,
        Location::Generic(index) if index == 0 || !state.dual_source => index,
        _ => return ColorTarget::default(),
    };
    let mut target =
        target_index(state, index).map(|it| state.color_targets[it]).unwrap_or_default();
    target.channels &= target.format.channels();
    if state.alpha_to_coverage && index == 0 {
        target.channels |= 1 << ALPHA;
        target.format = match target.format {
            ExportFormat::Zero | ExportFormat::R32 => ExportFormat::Ar32,
            ExportFormat::Gr32 => ExportFormat::Abgr32,
            with_alpha => with_alpha,
        };
    }
    target
}

impl Lowering<'_> {
    pub(super) fn export_fragment(&mut self, b: &mut Builder) -> Result<FragmentInterface> {
        let reflection = self.context.last.reflection;

        check_parameter_count(self.interpolation.interpolants.len())?;
        let mut interface = FragmentInterface {
            interpolants: std::mem::take(&mut self.interpolation.interpolants),
            conservative_depth: match reflection.fragment.depth_bound {
                Some(DepthBound::Less) => 1,
                Some(DepthBound::Greater) => 2,
                Some(DepthBound::Unchanged) | None => 0,
            },
            writes_memory: reflection.writes_memory,
            early_tests: reflection.fragment.early_tests,
            sample_shading: self.runs_per_sample(),
            asks_for_samples: reflection.fragment.sample_shading,
            post_depth_coverage: reflection.fragment.post_depth_coverage,
            ordered: reflection.fragment.interlock.is_some(),
            ..Default::default()
        };
        let has_epilog = self.context.state.dynamic.color_targets && !self.outputs.is_empty();
        let mut exports = Vec::new();
        if !has_epilog {
            exports.extend(self.depth_export(b, &mut interface));
            exports.extend(self.color_exports(b, &mut interface));
        }
        if interface.ordered {
            release_stores(b);
            b.op(Op::EndInterlock, &[]);
        }
        if has_epilog {
            self.jump_to_epilog(b);
            return Ok(interface);
        }
        // Without export memory every chip ignores the mask of live pixels, so that kills do nothing.
        // On gfx10 an ordered section does not work without an export either.
        let may_have_left = self.context.handover.is_some_and(|it| it.needs_export);
        let needs_export = may_have_left
            || self.usage.kills
            || interface.ordered
            || self.target().always_needs_pixel_export;
        // From gfx11 a wave that ends before its epilog exports to the first target.
        let needs_color =
            may_have_left && self.target().has_attribute_ring && interface.color_channels == 0;
        if exports.is_empty() && needs_export || needs_color {
            interface.color_formats[0] = ExportFormat::R32;
            exports.push(Channels::new(Export::NULL, [None; 4]));
        }
        let last = exports.len().saturating_sub(1);
        for (index, export) in exports.into_iter().enumerate() {
            export.emit(b, index == last, index == last);
        }
        Ok(interface)
    }

    fn depth_export(&self, b: &mut Builder, interface: &mut FragmentInterface) -> Option<Channels> {
        let [depth, stencil, mask] = [Location::Depth, Location::Stencil, Location::SampleMask]
            .map(|location| self.output(location, 0));
        interface.writes_depth = depth.is_some();
        interface.writes_stencil = stencil.is_some();
        interface.writes_sample_mask = mask.is_some();
        // The alpha that becomes coverage goes with the depth from gfx11, and where the colour's is 1.
        let state = self.context.state;
        let exports_alpha =
            state.alpha_to_coverage && (state.alpha_to_one || self.target().has_attribute_ring);
        let alpha = exports_alpha.then(|| {
            let written = self.wide_output(b, Location::Generic(0), ALPHA);
            written.unwrap_or_else(|| b.float(Type::B32, 1.0))
        });
        let all = [depth, stencil, mask, alpha];
        let (format, channels) = match all {
            [None, None, None, None] => return None,
            [_, None, None, None] => (ExportFormat::R32, all),
            [_, _, None, None] => (ExportFormat::Gr32, all),
            [_, None, None, _] if self.target().exports_alpha_beside_red => {
                (ExportFormat::Ar32, [depth, alpha, None, None])
            }
            [_, None, None, _] => (ExportFormat::Ar32, all),
            _ => (ExportFormat::Abgr32, all),
        };
        interface.depth_format = format;
        Some(Channels::new(Export::MRTZ, channels))
    }

    fn color_exports(
        &mut self,
        b: &mut Builder,
        interface: &mut FragmentInterface,
    ) -> Vec<Channels> {
        let state = self.context.state;
        let mut exports = Vec::new();
        for index in 0..MAX_COLOR_TARGETS as u8 {
            let is_source = state.dual_source && index < 2;
            let output = state.color_targets[usize::from(index)].output.unwrap_or(index);
            if !is_source && target_index(state, output) != Some(index.into()) {
                continue;
            }
            let location = if is_source && index == 1 {
                Location::SecondColor
            } else {
                Location::Generic(output)
            };
            let target = color_target(state, location);
            if is_source
                && target.channels != 0
                && (0..4).all(|c| self.output(location, c).is_none())
            {
                // The blender waits for both sources.
                let component = target.channels.trailing_zeros() as u8;
                self.outputs.insert(Varying { location, component }, b.u32(0));
            }
            self.force_alpha_to_one(b, location, target);
            let export = self.color_export(b, Export::MRT0 + exports.len() as u8, location, target);
            if !export.is_empty() {
                interface.color_formats[exports.len()] = target.format;
                interface.color_channels |= u32::from(target.format.channels()) << (4 * index);
                exports.push(export);
            }
        }
        if let ([first, second], true) =
            (&mut exports[..], state.dual_source && self.target().has_attribute_ring)
        {
            (first.target, second.target) = (Export::DUAL_SOURCE0, Export::DUAL_SOURCE0 + 1);
        }
        exports
    }

    fn force_alpha_to_one(&mut self, b: &mut Builder, location: Location, target: ColorTarget) {
        let Some(red) = self.output(location, 0) else { return };
        if self.context.state.alpha_to_one
            && self.is_float_output(Varying { location, component: 0 })
            && target.channels >> ALPHA != 0
        {
            self.outputs.insert(Varying { location, component: ALPHA }, b.float(b.ty(red), 1.0));
        }
    }

    fn color_export(
        &self,
        b: &mut Builder,
        number: u8,
        location: Location,
        target: ColorTarget,
    ) -> Channels {
        let pack = match target.format {
            ExportFormat::Float16 => Op::PackHalfTowardZero,
            ExportFormat::Unorm16 => Op::PackUnorm,
            ExportFormat::Snorm16 => Op::PackSnorm,
            ExportFormat::Uint16 => Op::PackUint,
            ExportFormat::Sint16 => Op::PackSint,

            ExportFormat::Ar32 if self.target().exports_alpha_beside_red => {
                let [red, alpha] =
                    [0, ALPHA].map(|component| self.wide_output(b, location, component));
                return Channels::new(number, [red, alpha, None, None]);
            }
            _ => return Channels::new(number, from_fn(|c| self.wide_output(b, location, c as u8))),
        };
        let [low, high] =
            [[0, 1], [2, 3]].map(|pair| self.packed_pair(b, pack, location, pair, target));
        Channels { target: number, values: [low, high, None, None], compressed: true }
    }

    fn packed_pair(
        &self,
        b: &mut Builder,
        pack: Op,
        location: Location,
        components: [u8; 2],
        target: ColorTarget,
    ) -> Option<Value> {
        let written = components.map(|component| self.output(location, component));
        let any = written[0].or(written[1])?;
        if pack == Op::PackHalfTowardZero && written.iter().flatten().all(|&v| b.ty(v) == Type::B16)
        {
            return Some(b.typed(Op::Pack, Type::B32, &written.map(|value| value.unwrap_or(any))));
        }
        let halves = components.map(|component| match self.wide_output(b, location, component) {
            Some(value) => {
                clamp_integer(b, pack, value, target.integer_bits[usize::from(component)])
            }
            None => b.u32(0),
        });
        Some(b.op(pack, &halves))
    }
}

/// The colour back end would wrap an integer that is too large for its channel.
fn clamp_integer(b: &mut Builder, pack: Op, value: Value, bits: u8) -> Value {
    match (pack, bits) {
        (Op::PackUint, 1..16) => b.op_imm(Op::UMin, value, (1 << bits) - 1),
        (Op::PackSint, 1..16) => {
            let largest = (1 << (bits - 1)) - 1;
            let below = b.op_imm(Op::SMin, value, largest);
            b.op_imm(Op::SMax, below, !largest)
        }
        _ => value,
    }
}
