//! Convex polygons on the screen: their edges, and the planes of what varies across them.

use std::ops::Range;

use super::rates::Rate;

pub(super) const SUBPIXEL_BITS: u32 = 8;
/// One pixel, in the fixed-point units that vertices snap to.
pub(super) const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// Pixels, without the right column and the bottom row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rect {
    pub left: i32,
    pub top: i32,
    pub right: i32,
    pub bottom: i32,
}

impl Rect {
    pub fn is_empty(self) -> bool {
        self.left >= self.right || self.top >= self.bottom
    }

    pub fn intersection(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    /// The squares that this touches of a grid whose step is a power of two, row by row.
    #[inline]
    pub fn cells(self, size: i32) -> impl Iterator<Item = Self> {
        let starts = move |from: i32, to: i32| (from & -size..to).step_by(size as usize);
        starts(self.top, self.bottom).flat_map(move |top| {
            let cell = move |left| Self { left, top, right: left + size, bottom: top + size };
            starts(self.left, self.right).map(cell)
        })
    }
}

/// A corner of a polygon.
#[derive(Clone, Copy, Default)]
pub(super) struct Corner {
    /// In fixed point.
    pub x: i32,
    pub y: i32,
    pub z: f64,
    pub inverse_w: f64,
    /// The weights of the second and third vertex of the primitive.
    pub weights: [f64; 2],
}

impl Corner {
    pub fn moved(self, [x, y]: [i32; 2]) -> Self {
        Self { x: self.x + x, y: self.y + y, ..self }
    }
}

/// Twice the area of a triangle, positive if it turns clockwise on the screen.
#[inline]
pub(super) fn area(a: &Corner, b: &Corner, c: &Corner) -> i64 {
    i64::from(b.x - a.x) * i64::from(c.y - a.y) - i64::from(b.y - a.y) * i64::from(c.x - a.x)
}

/// A value that is linear in the pixel coordinates.
#[derive(Clone, Copy, Default)]
pub(super) struct Plane {
    pub per_x: f64,
    pub per_y: f64,
    pub constant: f64,
}

impl Plane {
    #[inline(always)]
    pub fn at(&self, x: f64, y: f64) -> f64 {
        self.per_x * x + (self.per_y * y + self.constant)
    }

    /// Makes planes through three corners, which must not be in line, from the values there.
    #[inline]
    pub fn through([a, b, c]: [&Corner; 3]) -> impl Fn([f64; 3]) -> Self + use<> {
        let pixel = f64::from(PIXEL);
        let scale = pixel / area(a, b, c) as f64;
        let [bx, by, cx, cy] =
            [b.x - a.x, b.y - a.y, c.x - a.x, c.y - a.y].map(|d| f64::from(d) * scale);
        let (x, y) = (f64::from(a.x) / pixel, f64::from(a.y) / pixel);
        move |[at_a, at_b, at_c]| {
            let (to_b, to_c) = (at_b - at_a, at_c - at_a);
            let (per_x, per_y) = (to_b * cy - to_c * by, to_c * bx - to_b * cx);
            Self { per_x, per_y, constant: at_a - per_x * x - per_y * y }
        }
    }
}

/// A half plane: the fixed-point positions where [`Edge::at`] is not negative.
#[derive(Clone, Copy, Default)]
pub(super) struct Edge {
    pub per_x: i32,
    pub per_y: i32,
    constant: i64,
}

impl Edge {
    /// An edge of a clockwise polygon. It has the points on it only if it is a top or left edge.
    #[inline]
    pub fn new(from: &Corner, to: &Corner) -> Self {
        let (per_x, per_y) = (from.y - to.y, to.x - from.x);
        let inclusive = per_x > 0 || (per_x == 0 && per_y > 0);
        let through = Self { per_x, per_y, constant: 0 }.at(from.x, from.y);
        Self { per_x, per_y, constant: -through - i64::from(!inclusive) }
    }

    #[inline(always)]
    pub fn at(&self, x: i32, y: i32) -> i64 {
        i64::from(self.per_x) * i64::from(x) + i64::from(self.per_y) * i64::from(y) + self.constant
    }
}

pub(super) struct Polygon {
    /// Within the scissor.
    pub bounds: Rect,
    /// A triangle's fourth is the default, which has every point.
    pub edges: [Edge; 4],
    pub z: Plane,
    pub inverse_w: Plane,
    /// The weights of the primitive's second and third vertex, over w.
    pub weights: [Plane; 2],
    /// What turns those into weights without perspective: the w of the two vertices.
    pub linear_scale: [f32; 2],
    pub depth_range: [f32; 2],
    pub layer: u32,
    pub rate: Rate,
    pub back_facing: bool,
    /// Where its attributes are in its run's.
    pub attributes: Range<usize>,
}

impl Polygon {
    /// False only if no point of `area` is inside.
    #[inline(always)]
    pub fn may_touch(&self, area: Rect) -> bool {
        self.edges.iter().all(|edge| {
            let x = if edge.per_x > 0 { area.right } else { area.left };
            let y = if edge.per_y > 0 { area.bottom } else { area.top };
            edge.at(x * PIXEL, y * PIXEL) >= 0
        })
    }
}
