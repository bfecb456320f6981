//! The level of detail, and the line of anisotropy, by the formulas of the Vulkan specification.

use amdgpu::descriptor::{LOD_STEPS, MipFilter, SamplerDescriptor};
use amdgpu::isa::OpcodeFlags;

use super::Request;
use super::address::Address;
use super::cube;
use super::view::{View, minify};
use crate::lanes::{LANES, Lanes, QUADS, as_floats, clamp, fill, max, min, to_int, vectorized};

/// Probes spread evenly along a line through the sampled point.
pub struct Anisotropy<const N: usize = LANES> {
    pub probes: [f32; N],
    /// The line's whole extent in s and t.
    pub line: [[f32; N]; 2],
}

/// What each lane samples.
#[repr(align(64))]
pub struct Selection {
    /// The level of the surface, with the weight of the next as its fraction.
    pub levels: Lanes<f32>,
    /// 1 for the lanes that filter linearly, and 0 for the others.
    pub linear: Lanes,
}

/// Picks levels, and between the filters for magnifying and minifying, which may each be `linear`.
pub fn select(
    view: &View,
    sampler: &SamplerDescriptor,
    request: &Request,
    address: &Address,
    [magnify, minify]: [bool; 2],
    anisotropy: &mut Option<Anisotropy>,
) -> Selection {
    let varies = view.base_level < view.last_level
        || magnify != minify
        || max_probes(view, sampler, request) > 1;
    let ignored = request.has(OpcodeFlags::GATHER) && request.has(OpcodeFlags::LOD_ZERO);
    vectorized(
        #[inline(always)]
        || {
            if !varies || ignored {
                return Selection {
                    levels: [view.base_level as f32; LANES],
                    linear: [magnify.into(); LANES],
                };
            }
            let lod = clamped(
                &unclamped(view, sampler, request, address, anisotropy),
                sampler,
                request,
                address,
            );
            Selection {
                levels: levels(view, sampler, &lod),
                linear: fill(|i| u32::from(if lod[i] > 0.0 { minify } else { magnify })),
            }
        },
    )
}

/// The level that would be sampled, counted from the view's first, and the level of detail before any clamp.
pub fn query(
    view: &View,
    sampler: &SamplerDescriptor,
    request: &Request,
    address: &Address,
) -> [Lanes<f32>; 2] {
    let lod = unclamped(view, sampler, request, address, &mut None);
    let levels = levels(view, sampler, &clamped(&lod, sampler, request, address));
    [levels.map(|level| level - view.base_level as f32), lod]
}

#[inline(always)]
fn levels(view: &View, sampler: &SamplerDescriptor, lod: &Lanes<f32>) -> Lanes<f32> {
    let (base, last) = (view.base_level as f32, view.last_level as f32);
    let lowest = max(view.descriptor.min_lod, base);
    match sampler.mip_filter {
        MipFilter::None => [base; LANES],
        MipFilter::Point => fill(|i| (clamp(base + lod[i], lowest, last) - 0.5).ceil().abs()),
        MipFilter::Linear => fill(|i| clamp(base + lod[i], lowest, last)),
    }
}

/// The level of detail relative to the view's first level, biased but not clamped.
#[inline(always)]
fn unclamped(
    view: &View,
    sampler: &SamplerDescriptor,
    request: &Request,
    address: &Address,
    anisotropy: &mut Option<Anisotropy>,
) -> Lanes<f32> {
    let scale = view
        .extent
        .map(|edge| if sampler.unnormalized { 1.0 } else { minify(edge, view.base_level) as f32 });
    let scale = [scale[0], scale[1], if view.is_volume() { scale[2] } else { 0.0 }];
    let max_probes = max_probes(view, sampler, request);
    let (bias, shader_bias) = (sampler.lod_bias, address.bias);
    if request.has(OpcodeFlags::IMPLICIT_LOD) {
        let gradients = quad_gradients(view, address);
        let gradients = gradients.each_ref().map(<[_; 3]>::each_ref);
        let (lod, by_quad) = from_gradients(gradients, scale, max_probes);
        if let Some(Anisotropy { probes, line: [s, t] }) = &by_quad {
            *anisotropy = Some(Anisotropy { probes: spread(probes), line: [spread(s), spread(t)] });
        }
        let lod = spread(&lod);
        fill(|i| lod[i] + bias + shader_bias[i])
    } else if request.has(OpcodeFlags::GRADIENTS) {
        let lod;
        (lod, *anisotropy) = from_gradients(address.gradients, scale, max_probes);
        fill(|i| lod[i] + bias)
    } else if request.has(OpcodeFlags::LOD) {
        let lod = as_floats(address.lod);
        fill(|i| lod[i] + bias)
    } else {
        [bias; LANES]
    }
}

/// Rounds to the chip's precision and applies the sampler's and the instruction's limits.
#[inline(always)]
fn clamped(
    lod: &Lanes<f32>,
    sampler: &SamplerDescriptor,
    request: &Request,
    address: &Address,
) -> Lanes<f32> {
    let (min_lod, max_lod) = (sampler.min_lod, sampler.max_lod);
    let (has_limit, limit) = (request.has(OpcodeFlags::LOD_CLAMP), as_floats(address.lod));
    fill(move |i| {
        let lod = max(if has_limit { limit[i] } else { f32::MIN }, lod[i]);
        (clamp(lod, min_lod, max_lod) * LOD_STEPS).round_ties_even() * (1.0 / LOD_STEPS)
    })
}

fn max_probes(view: &View, sampler: &SamplerDescriptor, request: &Request) -> u32 {
    let overridden = sampler.aniso_override && view.base_level == view.last_level;
    let unsuited = view.is_volume()
        || view.codec.number_format().is_integer()
        || request.has(OpcodeFlags::GATHER);
    if sampler.min_filter.is_anisotropic() && !overridden && !unsuited {
        1 << sampler.max_aniso_log2
    } else {
        1
    }
}

#[inline(always)]
fn spread(by_quad: &[f32; QUADS]) -> Lanes<f32> {
    bytemuck::cast::<[[f32; 4]; QUADS], _>(fill(|quad| [by_quad[quad]; 4]))
}

/// The differences from each quad's first lane to its right and lower neighbours.
#[inline(always)]
fn quad_gradients(view: &View, address: &Address) -> [[[f32; QUADS]; 3]; 2] {
    let coordinates = address.coordinates.map(as_floats);
    let dimensions = if view.is_volume() { 3 } else { 2 };
    let mut gradients = [[[0.0; QUADS]; 3]; 2];

    for (axis, values) in coordinates.into_iter().enumerate().take(dimensions) {
        gradients[0][axis] = fill(|quad| values[4 * quad + 1] - values[4 * quad]);
        gradients[1][axis] = fill(|quad| values[4 * quad + 2] - values[4 * quad]);
    }
    if view.is_cube() {
        let [s, t, slice] = coordinates;
        let face = |lane: usize| cube::face(to_int(slice[lane]));
        for first in (0..LANES).step_by(4) {
            for (along, lane) in gradients.iter_mut().zip([first + 1, first + 2]) {
                if face(lane) != face(first) {
                    let there = cube::unfold([s[lane], t[lane]], face(lane), face(first));
                    (along[0][first / 4], along[1][first / 4]) =
                        (there[0] - s[first], there[1] - t[first]);
                }
            }
        }
    }
    gradients
}

#[inline(always)]
fn from_gradients<const N: usize>(
    [along_x, along_y]: [[&[f32; N]; 3]; 2],
    scale: [f32; 3],
    max_probes: u32,
) -> ([f32; N], Option<Anisotropy<N>>) {
    let (x, y) = (squared_lengths(along_x, scale), squared_lengths(along_y, scale));
    if max_probes == 1 {
        return (
            fill(
                #[inline(always)]
                |i| 0.5 * log2(max(x[i], y[i])),
            ),
            None,
        );
    }
    let ratio: [f32; N] =
        fill(|i| clamp((max(x[i], y[i]) / min(x[i], y[i])).sqrt(), 1.0, max_probes as f32));
    let lod: [f32; N] = fill(
        #[inline(always)]
        |i| 0.5 * log2(max(x[i], y[i]) / (ratio[i] * ratio[i])),
    );
    // Probes closer than a texel add nothing, so a magnified pixel takes one.
    let probes = fill(|i| max(min(ratio[i], max(x[i], y[i]).sqrt()) - 1.0 / 16.0, 1.0).ceil());
    let line =
        [0, 1].map(|axis| fill(|i| if x[i] > y[i] { along_x[axis][i] } else { along_y[axis][i] }));
    (lod, Some(Anisotropy { probes, line }))
}

#[inline(always)]
fn squared_lengths<const N: usize>([s, t, r]: [&[f32; N]; 3], scale: [f32; 3]) -> [f32; N] {
    let square = |value: f32| value * value;
    fill(|i| square(s[i] * scale[0]) + square(t[i] * scale[1]) + square(r[i] * scale[2]))
}

/// Exact at powers of two, and within 1/800 between them.
#[inline(always)]
fn log2(value: f32) -> f32 {
    const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
    let exponent = (value.to_bits() >> MANTISSA_BITS) as i32 - (f32::MAX_EXP - 1);
    let fraction = (value.to_bits() % (1 << MANTISSA_BITS)) as i32 as f32 * f32::EPSILON;
    exponent as f32 + fraction + fraction * (1.0 - fraction) * (0.4229 - 0.1592 * fraction)
}

#[cfg(test)]
mod tests {
    #[test]
    fn log2_is_within_the_chips_precision() {
        for step in 1..10_000 {
            let value = step as f32 / 100.0;
            assert!((super::log2(value) - value.log2()).abs() < 1.0 / 800.0, "{value}");
        }
    }
}
