//! A wave of fragments, as a rasteriser might make it.
//!
//! Weights and parameters have so few bits that interpolation is exact.

use std::collections::BTreeMap;

use nir::fold::encode_float;
use nir::interpret::Invocation;
use nir::{Location, Op, SystemValue, Varying};
use rand::Rng;
use rand::rngs::SmallRng;

use super::style::{Style, pick};
use super::subject::{Subject, widen};
use super::work::{Input, inputs};

/// The steps in 1 of a weight or a parameter.
const STEPS: i32 = 1 << 10;
/// Vulkan's standard locations of four samples.
const SAMPLE_POSITIONS: [[f32; 2]; 4] =
    [[0.375, 0.125], [0.875, 0.375], [0.125, 0.625], [0.625, 0.875]];
pub const LAYER: Varying = Varying { location: Location::Layer, component: 0 };

pub struct Fragments {
    pub invocations: Vec<Invocation>,
    /// For each lane, `i` and `j`: with perspective, and without.
    pub weights: Vec<[[f32; 2]; 2]>,
    /// For each quad.
    pub primitives: Vec<usize>,
    /// For each primitive, an input at its first vertex, and the steps to the other two.
    pub parameters: Vec<BTreeMap<Varying, [u32; 3]>>,
}

fn fraction(rng: &mut SmallRng, steps: std::ops::Range<i32>) -> f32 {
    rng.random_range(steps) as f32 / STEPS as f32
}

impl Fragments {
    pub fn new(subject: &Subject, style: &Style, quads: usize, rng: &mut SmallRng) -> Self {
        let count = if style.is_mixed { quads.min(4) } else { 1 };
        let (inputs, layer) = (inputs(subject), rng.random_range(0..2));
        let mut fragments = Self {
            invocations: Vec::new(),
            weights: Vec::new(),
            primitives: (0..quads).map(|quad| quad * count / quads).collect(),
            parameters: vec![BTreeMap::new(); count],
        };
        let mut flats = vec![BTreeMap::new(); count];
        for (parameters, flats) in fragments.parameters.iter_mut().zip(&mut flats) {
            for (&varying, input) in &inputs {
                // Sixteen bits would not hold a value between the vertices.
                if subject.shader[input.reader].op == Op::Input || input.bits < 32 {
                    let value = style.number(rng.random(), input.uses, input.bits) as u32
                        & u32::MAX >> (32 - input.bits);
                    let wide = widen(value.into(), input.bits, varying, &subject.reflection.inputs);
                    flats.insert(varying, value);
                    parameters.insert(varying, [wide, 0, 0]);
                } else {
                    let least = if style.has_negatives { -STEPS } else { 0 };
                    let [a, b, c] =
                        [(); 3].map(|()| fraction(rng, least..STEPS) * style.scale as f32);
                    parameters.insert(varying, [a, b - a, c - a].map(f32::to_bits));
                }
            }
            flats.insert(LAYER, layer);
        }
        let faces: Vec<bool> = (0..count).map(|_| rng.random()).collect();
        for quad in 0..quads {
            let primitive = fragments.primitives[quad];
            fragments.add_quad(subject, style, quad, rng);
            for lane in 4 * quad..4 * quad + 4 {
                let mut values = fragments.interpolate(subject, &inputs, lane);
                values.extend(&flats[primitive]);
                let invocation = &mut fragments.invocations[lane];
                invocation.inputs = values;
                invocation.system.insert((SystemValue::FrontFacing, 0), faces[primitive].into());
                invocation.system.insert((SystemValue::ViewIndex, 0), layer);
            }
        }
        fragments
    }

    fn add_quad(&mut self, subject: &Subject, style: &Style, quad: usize, rng: &mut SmallRng) {
        use SystemValue::*;
        // The steeper the slopes, the smaller the level that is sampled.
        let steepest = STEPS >> rng.random_range(2..8);
        let planes = [(); 2].map(|()| {
            [(); 2].map(|()| {
                let [along_x, along_y] = [(); 2].map(|()| fraction(rng, -steepest..steepest));
                [fraction(rng, steepest..STEPS / 2), along_x / 2.0, along_y / 2.0]
            })
        });
        // No two quads share a pixel, and all lie in any image.
        let corner = [quad % 4, quad / 4].map(|place| 4 * place + 2 * rng.random_range(0..2));
        let covered: u32 =
            if style.is_mixed && rng.random() { rng.random_range(1..16) } else { 15 };
        let sample = rng.random_range(0..subject.state.samples);
        let position = match subject.state.samples {
            1 => [0.5; 2],
            _ => SAMPLE_POSITIONS[sample as usize],
        };
        let w = pick(rng, &[0.25, 0.5, 1.0, 2.0]);
        for pixel in 0..4 {
            let [x, y] = [pixel % 2, pixel / 2];
            let at = |[start, along_x, along_y]: [f32; 3]| {
                start + x as f32 * along_x + y as f32 * along_y
            };
            self.weights.push(planes.map(|pair| pair.map(at)));
            let helper = covered >> pixel & 1 == 0;
            let floats = [
                ((FragCoord, 0), (corner[0] + x) as f32 + position[0]),
                ((FragCoord, 1), (corner[1] + y) as f32 + position[1]),
                ((FragCoord, 2), at(planes[1][0])),
                ((FragCoord, 3), w),
                ((SamplePosition, 0), position[0]),
                ((SamplePosition, 1), position[1]),
            ];
            let mut invocation = Invocation { helper, ..Invocation::default() };
            invocation.system.extend(floats.map(|(name, value)| (name, value.to_bits())));
            invocation.system.insert((SampleId, 0), sample);
            invocation.system.insert((ShadingRate, 0), [0, 1, 4, 5][quad % 4]);
            invocation.system.insert((SampleMask, 0), u32::from(!helper) << sample);
            self.invocations.push(invocation);
        }
    }

    fn interpolate(
        &self,
        subject: &Subject,
        inputs: &BTreeMap<Varying, Input>,
        lane: usize,
    ) -> BTreeMap<Varying, u32> {
        let (shader, parameters) = (&subject.shader, &self.parameters[self.primitives[lane / 4]]);
        let smooth = inputs.iter().filter(|it| shader[it.1.reader].op == Op::InterpolatedInput);
        let interpolate = |(&varying, input): (&Varying, &Input)| {
            let is_linear = !shader[shader.args(input.reader)[0]].data.barycentric().perspective;
            let [i, j] = self.weights[lane][usize::from(is_linear)];
            let [start, to_second, to_third] = parameters[&varying].map(f32::from_bits);
            (varying, encode_float((start + i * to_second + j * to_third).into(), 32) as u32)
        };
        smooth.map(interpolate).collect()
    }
}
