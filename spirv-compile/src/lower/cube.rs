//! Projects a direction onto a cube's face.
//!
//! The chip finds the face, the coordinates `sc` and `tc` on it, and `ma`, twice the major axis. It
//! samples at `sc / |ma| + 1.5`, likewise for `tc`, in slice `8 * layer + face`.

use nir::{Builder, Op, Type, Value};

use super::float_op;
use super::image::{Address, Components};

/// The faces come in pairs, positive and negative: X, then Y, then Z.
const FIRST_Y_FACE: f64 = 2.0;
const FIRST_Z_FACE: f64 = 4.0;
const SLICES_PER_LAYER: f64 = 8.0;
const FACE_CENTER: f64 = 1.5;

struct Projection {
    face: Value,
    major: Value,
    /// `1 / |ma|`.
    scale: Value,
    /// From -0.5 to 0.5.
    on_face: [Value; 2],
}

pub(super) fn project(b: &mut Builder, address: &mut Address) {
    let [face, major, s, t] = [Op::CubeFace, Op::CubeMajor, Op::CubeS, Op::CubeT]
        .map(|op| b.op(op, &address.coordinates));
    let distance = b.op(Op::FAbs, &[major]);
    let scale = b.op(Op::FRcp, &[distance]);
    let on_face = [s, t].map(|coordinate| b.op(Op::FMul, &[coordinate, scale]));
    let projection = Projection { face, major, scale, on_face };
    for gradient in &mut address.gradients {
        if let [x, y, z] = gradient[..] {
            *gradient = Components::from_slice(&projection.gradient(b, [x, y, z]));
        }
    }
    let slice = address.layer.take().map_or(face, |layer| {
        let first = float_op(b, Op::FMul, layer, SLICES_PER_LAYER);
        b.op(Op::FAdd, &[first, face])
    });
    let [s, t] = on_face.map(|coordinate| float_op(b, Op::FAdd, coordinate, FACE_CENTER));
    address.coordinates = Components::from_slice(&[s, t, slice]);
}

impl Projection {
    /// How the coordinates on the face change as the direction does, by the quotient rule:
    /// `d(sc / |ma|) = (d sc - sc / |ma| * d|ma|) / |ma|`.
    fn gradient(&self, b: &mut Builder, [x, y, z]: [Value; 3]) -> [Value; 2] {
        let is_z = float_op(b, Op::FGe, self.face, FIRST_Z_FACE);
        let is_y_or_z = float_op(b, Op::FGe, self.face, FIRST_Y_FACE);
        let by_axis = |b: &mut Builder, [on_x, on_y, on_z]: [Value; 3]| {
            let on_x_or_y = b.select(is_y_or_z, on_y, on_x);
            b.select(is_z, on_z, on_x_or_y)
        };
        let is_negative = float_op(b, Op::FLt, self.major, 0.0);
        let (minus, plus) = (b.float(Type::B32, -1.0), b.float(Type::B32, 1.0));
        let sign = b.select(is_negative, minus, plus);
        let [signed_x, signed_y, signed_z] = [x, y, z].map(|axis| b.op(Op::FMul, &[axis, sign]));
        let [against_y, against_z] = [y, signed_z].map(|axis| b.op(Op::FNeg, &[axis]));

        // Vulkan's table of faces, with the sign of the major axis factored out.
        let along =
            [[against_z, x, signed_x], [against_y, signed_z, against_y]].map(|row| by_axis(b, row));
        let outward = by_axis(b, [signed_x, signed_y, signed_z]);
        let inward = float_op(b, Op::FMul, outward, -2.0);
        [0, 1].map(|axis| {
            let drift = b.op(Op::FMul, &[self.on_face[axis], inward]);
            let change = b.op(Op::FAdd, &[along[axis], drift]);
            b.op(Op::FMul, &[change, self.scale])
        })
    }
}
