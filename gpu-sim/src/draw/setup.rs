//! Primitives to polygons: the viewport transform, facing, fill modes, depth bias, and the shapes
//! of points and lines.

use std::ops::Range;

use super::assembly::Kind;
use super::clip::{ClipVertex, Verdict};
use super::context::{Raster, Viewport};
use super::polygon::{Corner, Edge, PIXEL, Plane, Polygon, Rect, SUBPIXEL_BITS, area};
use super::rules::Fill;
use super::shaded::Shaded;
use crate::lanes::TO_INTEGER;

/// Screen coordinates have 16 bits before the point.
const COORDINATE_LIMIT: f64 = (PIXEL << 15) as f64;

impl Viewport {
    /// Nothing, for a vertex at the eye.
    #[inline]
    fn project(&self, vertex: &ClipVertex) -> Option<Corner> {
        let inverse_w = 1.0 / vertex.position[3];
        let [x, y, z] = [0, 1, 2].map(|axis| {
            vertex.position[axis] * inverse_w * f64::from(self.scale[axis])
                + f64::from(self.offset[axis])
        });
        let corner = Corner { x: snap(x), y: snap(y), z, inverse_w, weights: vertex.weights };
        (x + y + z).is_finite().then_some(corner)
    }
}

#[inline]
fn snap(pixels: f64) -> i32 {
    ((pixels * f64::from(PIXEL)).clamp(-COORDINATE_LIMIT, COORDINATE_LIMIT) + TO_INTEGER).to_bits()
        as i32
}

/// What a run of primitives comes to.
#[derive(Default)]
pub(super) struct Geometry {
    pub polygons: Vec<Polygon>,
    pub attributes: Vec<u32>,
    /// The primitives that the clipper has not thrown away.
    pub unclipped: usize,
}

pub(super) fn set_up(raster: &Raster, kind: Kind, shaded: &Shaded) -> Geometry {
    let clipper = &raster.clipper;
    let outcodes: Vec<u32> = (0..shaded.vertex_count).map(|v| clipper.outcode(shaded, v)).collect();
    let corner_count = kind.corners();
    let mut geometry = Geometry::default();
    let (mut clipped, mut corners) = (Vec::new(), Vec::new());
    for (primitive, vertices) in shaded.primitives.iter().enumerate() {
        let mut vertices = vertices.map(|vertex| vertex as usize);
        if kind == Kind::Line {
            // A shader that reads each vertex's values finds the second twice.
            vertices[2] = vertices[1];
        }
        let planes = match clipper.judge(vertices.map(|vertex| outcodes[vertex])) {
            _ if kind == Kind::Rectangle => 0,
            Verdict::Outside => continue,
            Verdict::Inside => 0,
            Verdict::Crosses(planes) => planes,
        };
        geometry.unclipped += 1;
        clipped.clear();
        clipped.extend((0..corner_count).map(|index| ClipVertex::corner(shaded, vertices, index)));
        if planes != 0 {
            clipper.clip(shaded, vertices, planes, &mut clipped);
        }

        let provoking = vertices[kind.provoking_corner(raster.rules.last_provokes)];
        let viewport = &raster.viewports[shaded.viewport(provoking)];
        corners.clear();
        corners.extend(clipped.iter().filter_map(|vertex| viewport.project(vertex)));
        let mut setup = Setup {
            raster,
            shaded,
            viewport,
            primitive,
            vertices,
            provoking,
            back_facing: false,
            is_sprite: false,
            attributes: None,
            geometry: &mut geometry,
        };
        match (kind, &corners[..]) {
            (Kind::Point | Kind::Line, _) if corners.len() == corner_count => setup.thin(&corners),
            (Kind::Triangle, [_, _, _, ..]) => setup.triangle(&corners),
            (Kind::Rectangle, [a, b, c]) => setup.rectangle([a, b, c]),
            _ => {}
        }
    }
    geometry
}

/// One primitive on its way.
struct Setup<'a> {
    raster: &'a Raster<'a>,
    shaded: &'a Shaded<'a>,
    viewport: &'a Viewport,
    primitive: usize,
    vertices: [usize; 3],
    provoking: usize,
    back_facing: bool,
    is_sprite: bool,
    /// Written with its first polygon.
    attributes: Option<Range<usize>>,
    geometry: &'a mut Geometry,
}

impl Setup<'_> {
    /// A triangle, which clipping may have given more corners.
    fn triangle(&mut self, corners: &[Corner]) {
        let rules = &self.raster.rules;
        let fan = || corners[1..].windows(2).map(|pair| [&corners[0], &pair[0], &pair[1]]);
        let total: i64 = fan().map(|[a, b, c]| area(a, b, c)).sum();
        self.back_facing = total == 0 || (total > 0) != rules.clockwise_is_front;
        let face = &rules.faces[usize::from(self.back_facing)];
        if face.culled {
            return;
        }
        let bias = face.bias.map_or(0.0, |bias| {
            let widest = fan().max_by_key(|[a, b, c]| area(a, b, c).abs()).filter(|_| total != 0);
            let z = widest.map_or(Plane::default(), |part| Plane::through(part)(part.map(|c| c.z)));
            rules.depth_bias(bias, z.per_x.abs().max(z.per_y.abs()), corners)
        });
        match face.fill {
            Fill::Solid => {
                // Snapping can turn a sliver of the fan over.
                for part in fan().filter(|[a, b, c]| area(a, b, c).signum() == total.signum()) {
                    self.emit(&part, part, bias);
                }
            }
            Fill::Lines => {
                for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                    self.line(*from, *to, bias);
                }
            }
            Fill::Points => {
                let own = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]].into_iter().zip(self.vertices);
                for (weights, vertex) in own {
                    if let Some(corner) = corners.iter().find(|corner| corner.weights == weights) {
                        self.point(*corner, vertex, bias);
                    }
                }
            }
        }
    }

    /// A point or a line.
    fn thin(&mut self, ends: &[Corner]) {
        let (rules, from, to) = (&self.raster.rules, ends[0], ends[ends.len() - 1]);
        let bias = rules.line_bias.map_or(0.0, |bias| {
            let length = (to.x - from.x).abs().max((to.y - from.y).abs()).max(1);
            rules.depth_bias(
                bias,
                (to.z - from.z).abs() * f64::from(PIXEL) / f64::from(length),
                ends,
            )
        });
        if ends.len() == 1 {
            self.point(from, self.vertices[0], bias)
        } else {
            self.line(from, to, bias)
        }
    }

    /// A square, across which the weights are the sprite's coordinates.
    fn point(&mut self, centre: Corner, vertex: usize, bias: f64) {
        let rules = &self.raster.rules;
        let [least, most] = rules.point_size_range;
        let size = self.shaded.point_size(vertex);
        let [x, y] = size
            .map_or(rules.point_size, |size| [snap(f64::from(size) / 2.0).max(least).min(most); 2]);
        let [a, b, c, d] =
            [([-x, -y], [0., 0.]), ([x, -y], [1., 0.]), ([x, y], [1., 1.]), ([-x, y], [0., 1.])]
                .map(|(offset, weights)| Corner { weights, ..centre.moved(offset) });
        (self.vertices, self.is_sprite, self.attributes) = ([vertex; 3], true, None);
        self.emit(&[&a, &b, &c, &d], [&a, &b, &c], bias);
    }

    /// A rectangle, or else a parallelogram whose ends follow the minor axis.
    fn line(&mut self, from: Corner, to: Corner, bias: f64) {
        let (width, run, rise) = (self.raster.rules.line_width, to.x - from.x, to.y - from.y);
        let side = if self.raster.rules.rectangular_lines {
            let scale = f64::from(width) / f64::from(run).hypot(rise.into());
            [-rise, run].map(|part| (f64::from(part) * scale).round() as i32)
        } else if run.abs() >= rise.abs() {
            [0, width]
        } else {
            [width, 0]
        };
        let other_side = side.map(|part| -part);
        let [a, b, c, d] =
            [from.moved(side), to.moved(side), to.moved(other_side), from.moved(other_side)];
        self.emit(&[&a, &b, &c, &d], [&a, &b, &c], bias);
    }

    fn rectangle(&mut self, given: [&Corner; 3]) {
        let ([left, right], [top, bottom]) = extent(&given);
        let [a, b, c, d] = [[left, top], [right, top], [right, bottom], [left, bottom]]
            .map(|place| Corner::default().moved(place));
        self.emit(&[&a, &b, &c, &d], given, 0.0);
    }

    /// Adds the polygon with this outline, whose values are those of the plane through `basis`.
    #[inline]
    fn emit<const N: usize>(&mut self, outline: &[&Corner; N], basis: [&Corner; 3], bias: f64) {
        // The pixels that have a sample within the outline's extent.
        let [first, last] = self.raster.multisample.reach;
        let pixels = |[low, high]: [i32; 2]| {
            ((low - last + PIXEL - 1) >> SUBPIXEL_BITS, ((high - first) >> SUBPIXEL_BITS) + 1)
        };
        let (across, down) = extent(outline);
        let ((left, right), (top, bottom)) = (pixels(across), pixels(down));
        let bounds = Rect { left, top, right, bottom }.intersection(self.viewport.scissor);
        if bounds.is_empty() || area(basis[0], basis[1], basis[2]) == 0 {
            return;
        }

        let clockwise = area(outline[0], outline[1], outline[2]) > 0;
        let mut edges = [Edge::default(); 4];
        for (index, edge) in edges.iter_mut().enumerate().take(N) {
            let (from, to) = (outline[index], outline[(index + 1) % N]);
            *edge = if clockwise { Edge::new(from, to) } else { Edge::new(to, from) };
        }
        let attributes = self.attributes.get_or_insert_with(|| {
            let (layout, words) = (&self.raster.attributes, &mut self.geometry.attributes);
            let Self { shaded, primitive, vertices, provoking, is_sprite, .. } = *self;
            layout.write(shaded, primitive, vertices, provoking, is_sprite, words)
        });
        let plane = Plane::through(basis);
        self.geometry.polygons.push(Polygon {
            bounds,
            edges,
            z: plane(basis.map(|corner| corner.z + bias)),
            inverse_w: plane(basis.map(|corner| corner.inverse_w)),
            weights: [0, 1]
                .map(|k| plane(basis.map(|corner| corner.weights[k] * corner.inverse_w))),
            linear_scale: [1, 2].map(|k| self.shaded.position(self.vertices[k])[3]),
            depth_range: self.viewport.depth_range,
            layer: self.shaded.layer(self.provoking),
            rate: self.shaded.rate(self.provoking),
            back_facing: self.back_facing,
            attributes: attributes.clone(),
        });
    }
}

/// The least and greatest x, and y.
#[inline]
fn extent(corners: &[&Corner]) -> ([i32; 2], [i32; 2]) {
    let widen = |[low, high]: [i32; 2], value: i32| [low.min(value), high.max(value)];
    let nothing = [i32::MAX, i32::MIN];
    corners
        .iter()
        .fold((nothing, nothing), |(x, y), corner| (widen(x, corner.x), widen(y, corner.y)))
}
