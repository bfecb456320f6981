//! The geometry of a cube's faces, for filters and derivatives that cross an edge.

pub const FACES: u32 = 6;
/// A cube's third coordinate is its face plus this many for each cube before it.
pub const SLICES_PER_CUBE: i32 = 8;
/// Shaders pass a face's coordinates in the range from 1 to 2.
pub const CENTER: f32 = 1.5;

/// For each face, the axis and sign of s, of t, and of the face's normal.
const AXES: [[(usize, f32); 3]; FACES as usize] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// The face that a third coordinate names.
#[inline(always)]
pub fn face(slice: i32) -> u32 {
    (slice.rem_euclid(SLICES_PER_CUBE) as u32).min(FACES - 1)
}

/// The direction of the point with coordinates s, t and normal on `face`.
fn direction(face: u32, point: [f32; 3]) -> [f32; 3] {
    let mut direction = [0.0; 3];
    for ((axis, sign), value) in AXES[face as usize].into_iter().zip(point) {
        direction[axis] = sign * value;
    }
    direction
}

fn on_face(face: u32, direction: [f32; 3]) -> [f32; 3] {
    AXES[face as usize].map(|(axis, sign)| sign * direction[axis])
}

/// Where a shader's coordinates on face `from` lie when the cube is unfolded into the plane of
/// another face, `to`. That keeps distances in texels, which a projection would stretch.
pub fn unfold([s, t]: [f32; 2], from: u32, to: u32) -> [f32; 2] {
    let [s, t, height] = on_face(to, direction(from, [s - CENTER, t - CENTER, 0.5]));
    match on_face(to, direction(from, [0.0, 0.0, 1.0])) {
        // The opposite face, which is two faces away by any edge.
        [0.0, 0.0, _] => [2.0 - s + CENTER, t + CENTER],
        [outwards_s, outwards_t, _] => {
            [s + outwards_s * (0.5 - height) + CENTER, t + outwards_t * (0.5 - height) + CENTER]
        }
    }
}

/// The face and texel that lie just past one edge of a face of `size` texels.
pub fn across_edge(face: u32, texel: [i32; 2], size: u32) -> (u32, [u32; 2]) {
    let size = size as f32;
    let [s, t] = texel.map(|index| (2 * index + 1) as f32 - size);
    let direction = direction(face, [s, t, size]);
    let face = (0..FACES).find(|&face| on_face(face, direction)[2] > size).unwrap_or(face);
    let [s, t, _] = on_face(face, direction);
    (face, [s, t].map(|value| ((value + size - 1.0) / 2.0) as u32))
}
