//! The tessellator, as the chapter "Tessellation" of the Vulkan specification describes it.
//!
//! Coordinates lie on a grid of 2^-16. So `1 - x` is exact, and an edge's points depend on its own
//! level alone, as the invariance rules ask. Where the specification leaves a choice (the place of
//! the short segments, the diagonals, the order of primitives), this one is not known to be the chip's.

mod spacing;
#[cfg(test)]
mod tests;

pub(super) use spacing::Spacing;

pub(super) const ONE: u32 = 1 << 16;
pub(super) const MAX_LEVEL: f32 = 64.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Domain {
    Isolines,
    Triangle,
    Quad,
}

impl Domain {
    fn outer_levels(self) -> usize {
        match self {
            Self::Isolines => 2,
            Self::Triangle => 3,
            Self::Quad => 4,
        }
    }

    /// Outer and inner together.
    pub fn levels(self) -> usize {
        2 * self.outer_levels() - 2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Output {
    Points,
    Lines,
    /// With u to the right and v downwards.
    Triangles {
        clockwise: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Levels {
    pub outer: [f32; 4],
    pub inner: [f32; 2],
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Tessellator {
    pub domain: Domain,
    pub spacing: Spacing,
    pub output: Output,
}

#[derive(Default)]
pub(super) struct Mesh {
    /// Each one's u and v. None is there twice, unless an inner ring lies on the edge.
    pub points: Vec<[u32; 2]>,
    /// A point has its index three times, and a line its first again as its third.
    pub primitives: Vec<[u32; 3]>,
}

/// The points along each side of a ring, clockwise. A side ends with the first point of the next.
type Ring = Vec<Vec<u32>>;

impl Tessellator {
    pub fn tessellate(&self, levels: &Levels) -> Mesh {
        let mut mesh = Mesh::default();
        let outer = &levels.outer[..self.domain.outer_levels()];
        if !outer.iter().all(|&level| level > 0.0) {
            return mesh;
        }
        let inner = &levels.inner[..self.domain.levels() - outer.len()];
        let is_whole = outer.iter().chain(inner).all(|&level| self.spacing.segments(level) == 1);
        match self.domain {
            Domain::Isolines => mesh.isolines(self.spacing, levels),
            Domain::Triangle => mesh.triangle(self.spacing, levels, is_whole),
            Domain::Quad => mesh.quad(self.spacing, levels, is_whole),
        }
        match self.output {
            Output::Points => {
                mesh.primitives = (0..mesh.points.len() as u32).map(|point| [point; 3]).collect();
            }
            Output::Triangles { clockwise: false } => {
                mesh.primitives.iter_mut().for_each(|corners| corners.swap(1, 2));
            }
            Output::Lines | Output::Triangles { clockwise: true } => {}
        }
        mesh
    }
}

impl Mesh {
    fn add(&mut self, point: [u32; 2]) -> u32 {
        self.points.push(point);
        self.points.len() as u32 - 1
    }

    fn isolines(&mut self, spacing: Spacing, levels: &Levels) {
        let (lines, along) =
            (Spacing::Equal.divide(levels.outer[0]), spacing.divide(levels.outer[1]));
        // There is no line at v = 1.
        for &v in &lines[..lines.len() - 1] {
            let line = Vec::from_iter(along.iter().map(|&u| self.add([u, v])));
            self.primitives.extend(line.windows(2).map(|ends| [ends[0], ends[1], ends[0]]));
        }
    }

    fn triangle(&mut self, spacing: Spacing, levels: &Levels, is_whole: bool) {
        // The sides are w = 0, u = 0 and v = 0. A point is `along` one, and `depth` away from it.
        let place = |side: usize, along: u32, depth: u32| {
            let rest = ONE - along - depth;
            [[rest, along], [depth, rest], [along, depth]][side]
        };
        let sides = [2, 0, 1].map(|edge| spacing.divide(levels.outer[edge]));
        let mut outside = self.ring(&sides, |side, along| place(side, along, 0));
        let ends = spacing.divide_inside(levels.inner[0]);
        let segments = if is_whole { 1 } else { ends.len() - 1 };
        for step in 1..=segments / 2 {
            let inside = if 2 * step == segments {
                vec![vec![self.add([ONE / 3; 2])]; 3]
            } else {
                // A corner is where the perpendiculars from two sides' points meet.
                let depth = (2 * ends[step] + 1) / 3;
                let mut side =
                    Vec::from_iter(ends[step..=segments - step].iter().map(|end| end - depth / 2));
                side[0] = depth;
                self.ring(&[&side; 3], |side, along| place(side, along, depth))
            };
            self.stitch(&outside, &inside);
            outside = inside;
        }
        if segments % 2 == 1 {
            self.primitives.push([0, 1, 2].map(|side| outside[side][0]));
        }
    }

    fn quad(&mut self, spacing: Spacing, levels: &Levels, is_whole: bool) {
        // The sides are v = 0, u = 1, v = 1 and u = 0.
        let sides = [1, 2, 3, 0].map(|edge| spacing.divide(levels.outer[edge]));
        let outside = self.ring(&sides, |side, along| {
            [[along, 0], [ONE, along], [ONE - along, ONE], [0, ONE - along]][side]
        });
        if is_whole {
            return self.cell([0, 1, 2, 3].map(|side| outside[side][0]));
        }
        let [us, vs] = levels.inner.map(|level| {
            let ends = spacing.divide_inside(level);
            ends[1..ends.len() - 1].to_vec()
        });
        let rows = vs.iter().map(|&v| Vec::from_iter(us.iter().map(|&u| self.add([u, v]))));
        let rows = Vec::from_iter(rows);
        let column = |index: usize| rows.iter().map(move |row| row[index]);
        let inside = vec![
            rows[0].clone(),
            column(us.len() - 1).collect(),
            rows[vs.len() - 1].iter().rev().copied().collect(),
            column(0).rev().collect(),
        ];
        self.stitch(&outside, &inside);
        // Diagonals point at the middle, so that the inside is concentric rings, as a triangle's is.
        for (row, pair) in rows.windows(2).enumerate() {
            for (column, (upper, lower)) in pair[0].windows(2).zip(pair[1].windows(2)).enumerate() {
                let mut corners = [upper[0], upper[1], lower[1], lower[0]];
                if (2 * row + 1 < vs.len()) != (2 * column + 1 < us.len()) {
                    corners.rotate_left(1);
                }
                self.cell(corners);
            }
        }
    }

    fn cell(&mut self, [a, b, c, d]: [u32; 4]) {
        self.primitives.extend([[a, b, c], [a, c, d]]);
    }

    /// Adds a point at each end of each side's segments.
    fn ring(
        &mut self,
        sides: &[impl AsRef<[u32]>],
        place: impl Fn(usize, u32) -> [u32; 2],
    ) -> Ring {
        let mut ring = Ring::new();
        for (side, ends) in sides.iter().map(AsRef::as_ref).enumerate() {
            let starts = &ends[..ends.len() - 1];
            ring.push(starts.iter().map(|&along| self.add(place(side, along))).collect());
        }
        for side in 0..ring.len() {
            let next = ring[(side + 1) % ring.len()][0];
            ring[side].push(next);
        }
        ring
    }

    /// Fills the band between two rings. Along each side, the segment that comes first by its
    /// middle makes the next triangle.
    fn stitch(&mut self, outside: &Ring, inside: &Ring) {
        for (outer, inner) in outside.iter().zip(inside) {
            let (outer_segments, inner_segments) = (outer.len() - 1, inner.len() - 1);
            let (mut o, mut i) = (0, 0);
            while o < outer_segments || i < inner_segments {
                let is_outer_first = (2 * o + 1) * inner_segments <= (2 * i + 1) * outer_segments;
                if i == inner_segments || o < outer_segments && is_outer_first {
                    self.primitives.push([outer[o], outer[o + 1], inner[i]]);
                    o += 1;
                } else {
                    self.primitives.push([outer[o], inner[i + 1], inner[i]]);
                    i += 1;
                }
            }
        }
    }
}
