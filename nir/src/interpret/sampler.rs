//! Samples and gathers, by the formulas of the Vulkan specification.
//!
//! Each choice (of a face, a layer, a level or a texel) is made at both ends of its argument's range.
//! If they differ there is no result. A filter's weights may differ, which adds to its doubt.

use super::image::{CUBE_FACES, packed};
use super::subgroup::Subgroup;
use super::{Datum, Doubt, Host, ImageShape, Sampler, Texel};
use crate::fold::{decode_float, encode_float};
use crate::image_arg::{BIAS, COORDINATES, DDX, DDY, IMAGE, LOD, MIN_LOD, OFFSET, REFERENCE};
use crate::{Dim, Numeric, Op, Value};

/// Positions in a texel, and levels of detail, are rounded to this many steps.
const STEPS: f64 = 256.0;
/// How far a texture unit's logarithm may be off.
const LOD_ERROR: f64 = 1.0 / 512.0;
/// What a few operations on singles may lose, relative to their size.
const ROUNDING: f64 = 4.0 * f32::EPSILON as f64;
const OFFSETS: std::ops::Range<i32> = -32..32;

/// For each face of a cube, the axis and sign of s, of t and of its normal.
const FACES: [[(usize, f64); 3]; CUBE_FACES as usize] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// A finite number, give or take its spread.
#[derive(Clone, Copy, Default)]
struct Interval {
    middle: f64,
    spread: f64,
}

type Point = [Interval; 3];

impl Interval {
    fn of(datum: Datum) -> Option<Self> {
        let (middle, spread) = (decode_float(datum.bits, 32), datum.doubt.spread());
        (middle + spread).is_finite().then_some(Self { middle, spread })
    }

    fn ends(self) -> [f64; 2] {
        [self.middle - self.spread, self.middle + self.spread]
    }

    fn datum(self) -> Datum {
        Datum { bits: encode_float(self.middle, 32), doubt: Doubt::within(self.spread) }
    }
}

/// What a function that never turns back gives between two ends, if that is one thing.
fn decide<T: PartialEq>(ends: [f64; 2], function: impl Fn(f64) -> T) -> Option<T> {
    let [low, high] = ends.map(function);
    (low == high).then_some(low)
}

fn cube_face(direction: Point) -> Option<usize> {
    let is_major = |&axis: &usize| {
        let least = direction[axis].middle.abs() - direction[axis].spread;
        let mut others = direction.iter().enumerate().filter(|&(other, _)| other != axis);
        // Of equal axes the later wins.
        others.all(|(other, it)| {
            let most = it.middle.abs() + it.spread;
            least > most || (least == most && least > 0.0 && other < axis)
        })
    };
    (0..3).find(is_major).map(|axis| 2 * axis + usize::from(direction[axis].middle < 0.0))
}

fn in_face_axes(face: usize, vector: Point) -> Point {
    FACES[face].map(|(axis, sign)| Interval { middle: sign * vector[axis].middle, ..vector[axis] })
}

/// Where a direction meets the plane of a face, which spans 0 to 1.
fn project(face: usize, direction: Point) -> Option<Point> {
    let [s, t, normal] = in_face_axes(face, direction);
    let nearest = normal.middle - normal.spread;
    let on_face = |along: Interval| {
        let ratio = along.middle / normal.middle;
        let carried = (along.spread + ratio.abs() * normal.spread) / nearest;
        Interval { middle: (ratio + 1.0) / 2.0, spread: carried / 2.0 + ROUNDING }
    };
    (nearest > 0.0).then(|| [on_face(s), on_face(t), Interval::default()])
}

/// How the projection changes with the direction, by the quotient rule.
fn project_gradient(face: usize, direction: Point, gradient: Point) -> Option<Point> {
    let [change, place] = [in_face_axes(face, gradient), project(face, direction)?];
    let normal = in_face_axes(face, direction)[2];
    let size: f64 = change.iter().map(|it| it.middle.abs()).sum();
    let spread = change.iter().map(|it| it.spread).sum::<f64>()
        + size * (place[0].spread + place[1].spread + normal.spread / normal.middle);
    let along = |axis: usize| Interval {
        middle: (change[axis].middle / 2.0 - (place[axis].middle - 0.5) * change[2].middle)
            / normal.middle,
        spread: spread / (normal.middle - normal.spread),
    };
    Some([along(0), along(1), Interval::default()])
}

/// The two texels along one axis that a filter takes.
#[derive(Clone, Copy, Default)]
struct Taps {
    texels: [u32; 2],
    /// Of the second.
    weight: Interval,
}

impl Taps {
    fn new(coordinate: Interval, offset: i32, size: u32, sampler: Sampler) -> Option<Self> {
        let scale = f64::from(size);
        let middle =
            coordinate.middle * scale + f64::from(offset) - if sampler.linear { 0.5 } else { 0.0 };
        let spread = coordinate.spread * scale + ROUNDING * (middle.abs() + scale);
        let step = |position: f64| (position * STEPS + 0.5).floor() / STEPS;
        let ends = Interval { middle, spread }.ends().map(step);
        let texel = |index: f64| match sampler.clamps {
            true => index.clamp(0.0, scale - 1.0) as u32,
            false => index.rem_euclid(scale) as u32,
        };
        let first = decide(ends, f64::floor)?;
        let weight = match sampler.linear {
            true => Interval { middle: step(middle) - first, spread: ends[1] - ends[0] },
            false => Interval::default(),
        };
        Some(Self { texels: [texel(first), texel(first + 1.0)], weight })
    }
}

impl Subgroup<'_> {
    /// A sample, a gather or a query of the level of detail. `None` if all is in doubt.
    pub fn sample(
        &self,
        value: Value,
        lane: usize,
        shape: ImageShape,
        mut sampler: Sampler,
        host: &mut dyn Host,
    ) -> Option<[Datum; 4]> {
        let (inst, args) = (&self.shader[value], self.shader.args(value));
        let image = inst.data.image();
        let (mut place, mut axes) = (self.point(value, COORDINATES, lane)?, image.dim.axes());
        let mut slice = 0;
        if image.arrayed {
            let layers = shape.layers / if image.dim == Dim::Cube { CUBE_FACES } else { 1 };
            let layer = Interval::of(self.component(args[COORDINATES], axes, lane))?;
            slice = decide(layer.ends(), |layer| (layer.round_ties_even() as u32).min(layers - 1))?;
        }
        if image.dim == Dim::Cube {
            let face = cube_face(place)?;
            (place, axes, slice) = (project(face, place)?, 2, slice * CUBE_FACES + face as u32);
        }

        let gathers = inst.op == Op::ImageGather;
        let has_lod = !gathers || (args[LOD], args[BIAS]) != (Value::NONE, Value::NONE);
        let level = match shape.levels > 1 && has_lod {
            true => decide(self.level_of_detail(value, lane, shape)?, |lod| {
                (((lod * STEPS).round_ties_even() / STEPS - 0.5).ceil() as u32)
                    .min(shape.levels - 1)
            })?,
            false => 0,
        };
        if inst.op == Op::ImageLod {
            let [low, high] = self.level_of_detail(value, lane, shape)?;
            let lod = Interval { middle: (low + high) / 2.0, spread: (high - low) / 2.0 };
            let level = Interval { middle: level.into(), spread: 0.0 };
            return Some([level, lod, lod, lod].map(Interval::datum));
        }

        sampler.linear = gathers || (sampler.linear && image.numeric == Numeric::Float);
        let mut taps = [0, 0, slice].map(|texel| Taps { texels: [texel; 2], ..Taps::default() });
        for axis in 0..axes {
            let offset = self.component(args[OFFSET], axis, lane);
            let offset = Some(offset.bits as i32)
                .filter(|steps| offset.is_exact() && OFFSETS.contains(steps))?;
            taps[axis] = Taps::new(place[axis], offset, shape.level_extent(level)[axis], sampler)?;
        }
        let reference = Interval::of(self.datum(args[REFERENCE], lane))?;
        // Bit `n` of a corner picks the texel along axis `n`.
        let mut fetch = |corner: usize| {
            let position = [0, 1, 2].map(|axis| taps[axis].texels[corner >> axis & 1]);
            let texel = Texel { image: self.bits(args[IMAGE], lane), level, position, sample: 0 };
            let channels = host.load_texel(self.site(value, lane, 0), texel);
            if args[REFERENCE] == Value::NONE {
                return Some(packed(channels, image.channels));
            }
            let depth = decode_float(channels[0].bits, 32);
            let passes = decide(reference.ends(), |reference| reference <= depth)?;
            Some([Datum::exact(encode_float(passes.into(), 32)); 4])
        };
        if gathers {
            // Counterclockwise from the lower left.
            return Some([fetch(2)?[0], fetch(3)?[0], fetch(1)?[0], fetch(0)?[0]]);
        }
        if !sampler.linear {
            return fetch(0);
        }
        let mut corners = [[Datum::UNDEFINED; 4]; 8];
        for (corner, texel) in corners.iter_mut().enumerate().take(1 << axes) {
            *texel = fetch(corner)?;
        }
        Some([0, 1, 2, 3].map(|channel| {
            filter(&corners[..1 << axes], channel, &taps).map_or(Datum::UNDEFINED, Interval::datum)
        }))
    }

    /// A vector argument, without its layer.
    fn point(&self, user: Value, slot: usize, lane: usize) -> Option<Point> {
        let (vector, mut point) = (self.shader.args(user)[slot], Point::default());
        let axes = self.shader[user].data.image().dim.axes();
        for (axis, interval) in point.iter_mut().enumerate().take(axes) {
            *interval = Interval::of(self.component(vector, axis, lane))?;
        }
        Some(point)
    }

    /// The least and the greatest that it may be.
    fn level_of_detail(&self, user: Value, lane: usize, shape: ImageShape) -> Option<[f64; 2]> {
        let args = self.shader.args(user);
        let ends = |slot: usize| Interval::of(self.datum(args[slot], lane)).map(Interval::ends);
        if args[LOD] != Value::NONE {
            return ends(LOD);
        }
        let gradients = [self.gradient(user, lane, 0)?, self.gradient(user, lane, 1)?];
        let bias = ends(BIAS)?;
        let floor = if args[MIN_LOD] == Value::NONE { [f64::MIN; 2] } else { ends(MIN_LOD)? };
        Some([0, 1].map(|end| {
            let side = [-1.0, 1.0][end];
            let texels = |(interval, size): (&Interval, u32)| {
                (interval.middle.abs() + side * interval.spread).max(0.0) * f64::from(size)
            };
            let [along_x, along_y] = gradients.map(|gradient| {
                gradient.iter().zip(shape.extent).map(texels).map(|it| it * it).sum::<f64>()
            });
            (along_x.max(along_y).log2() / 2.0 + bias[end] + side * LOD_ERROR).max(floor[end])
        }))
    }

    /// How the coordinates change along x (0) or y (1).
    fn gradient(&self, user: Value, lane: usize, axis: usize) -> Option<Point> {
        let is_cube = self.shader[user].data.image().dim == Dim::Cube;
        if self.shader.args(user)[DDX] != Value::NONE {
            let given = self.point(user, [DDX, DDY][axis], lane)?;
            let direction = self.point(user, COORDINATES, lane)?;
            return match is_cube {
                true => project_gradient(cube_face(direction)?, direction, given),
                false => Some(given),
            };
        }
        let at = |lane| self.point(user, COORDINATES, lane).filter(|_| self.is_present(lane));
        let (mut from, mut to) = (at(lane & !3)?, at(lane & !3 | 1 << axis)?);
        if is_cube {
            // Texture units differ in how they measure across an edge.
            let face = cube_face(from).filter(|&face| cube_face(to) == Some(face))?;
            (from, to) = (project(face, from)?, project(face, to)?);
        }
        Some([0, 1, 2].map(|axis| Interval {
            middle: to[axis].middle - from[axis].middle,
            spread: to[axis].spread + from[axis].spread,
        }))
    }
}

/// The weighted sum of one channel.
fn filter(corners: &[[Datum; 4]], channel: usize, taps: &[Taps; 3]) -> Option<Interval> {
    let (mut middle, mut carried, mut low, mut high) = (0.0, 0.0, f64::MAX, f64::MIN);
    let mut is_exact = true;
    for (corner, texel) in corners.iter().enumerate() {
        let texel = Interval::of(texel[channel])?;
        let share = |axis: usize| match corner >> axis & 1 {
            0 => 1.0 - taps[axis].weight.middle,
            _ => taps[axis].weight.middle,
        };
        let weight = share(0) * share(1) * share(2);
        (middle, carried) = (middle + weight * texel.middle, carried + weight * texel.spread);
        (low, high) = (low.min(texel.middle), high.max(texel.middle));
        is_exact &= weight == 0.0 || weight == 1.0 || texel.middle == 0.0 || texel.middle == 1.0;
    }
    let shift: f64 = taps.iter().map(|axis| axis.weight.spread).sum();
    let rounding = if is_exact && shift == 0.0 { 0.0 } else { ROUNDING * low.abs().max(high) };
    Some(Interval { middle, spread: carried + shift * (high - low) + rounding })
}
