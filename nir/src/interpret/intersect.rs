//! A ray against a node of a tree, in double precision.
//!
//! Triangles are tested as in Möller and Trumbore's "Fast, Minimum Storage Ray/Triangle Intersection"
//! (1997). Both sides of an edge count as hit.

use std::array::from_fn;

use super::subgroup::Subgroup;
use super::{Address, Datum, Host, Trap, lanes};
use crate::Value;
use crate::rays::tree::{self, boxes, primitive};

type Vector = [f64; 3];

impl Subgroup<'_> {
    pub fn intersect_ray(&mut self, value: Value, host: &mut dyn Host) -> Result<(), Trap> {
        let args = self.shader.args(value);
        for lane in lanes(self.active) {
            let (node, extent) = (self.datum(args[1], lane), self.datum(args[2], lane));
            let ray = [3, 4].map(|arg| from_fn(|axis| self.component(args[arg], axis, lane)));
            if !ray.as_flattened().iter().chain([&node, &extent]).all(|it| it.is_exact()) {
                return Err(Trap::DoubtfulAddress);
            }
            let [origin, direction] = ray.map(|vector| vector.map(|it| float(it.bits as u32)));
            let ty = node.bits as u32 % (1 << tree::TYPE_BITS);
            let address = (node.bits - u64::from(ty)) << tree::TYPE_BITS;
            let bytes = if ty == tree::BOX { boxes::BYTES } else { primitive::BYTES };
            let read = |at: u64| {
                let site = self.site(value, lane, at as usize / 4);
                Ok(host.load(site, Address::Global(address + at), 4)?.bits as u32)
            };
            let words: Vec<u32> =
                (0..bytes.into()).step_by(4).map(read).collect::<Result<_, _>>()?;
            let result = match ty {
                tree::BOX => children(&words, origin, direction, float(extent.bits as u32)),
                tree::TRIANGLE => {
                    triangle(&words, origin, direction).map(|it| (it as f32).to_bits())
                }
                _ => [tree::NO_NODE; 4],
            };
            for (component, word) in result.into_iter().enumerate() {
                self.set(value, component, lane, Datum::exact(word.into()));
            }
        }
        Ok(())
    }
}

fn float(bits: u32) -> f64 {
    f32::from_bits(bits).into()
}

fn point(words: &[u32], at: u32) -> Vector {
    from_fn(|axis| float(words[at as usize / 4 + axis]))
}

fn children(words: &[u32], origin: Vector, direction: Vector, extent: f64) -> [u32; 4] {
    let mut hits = [0, 1, 2, 3].map(|child| {
        let at = boxes::BOUNDS + child * boxes::BOUNDS_BYTES;
        let (least, greatest) = (point(words, at), point(words, at + 12));
        let (mut near, mut far) = (0.0f64, extent);
        for axis in 0..3 {
            let ends = [least, greatest].map(|it| (it[axis] - origin[axis]) / direction[axis]);
            // A ray that runs within a face gives a NaN.
            if !ends.iter().any(|end| end.is_nan()) {
                (near, far) = (near.max(ends[0].min(ends[1])), far.min(ends[0].max(ends[1])));
            }
        }
        match near <= far && !least[0].is_nan() {
            true => (near, words[child as usize]),
            false => (f64::NAN, tree::NO_NODE),
        }
    });
    hits.sort_by(|a, b| a.0.total_cmp(&b.0));
    hits.map(|(_, child)| child)
}

fn triangle(words: &[u32], origin: Vector, direction: Vector) -> [f64; 4] {
    let [a, b, c] = [0, 12, 24].map(|at| point(words, primitive::VERTICES + at));
    let [first, second, to_origin] = [b, c, origin].map(|it| from_fn(|axis| it[axis] - a[axis]));
    let volume = |x: Vector, y: Vector, z: Vector| -> f64 {
        (0..3)
            .map(|i| x[i] * (y[(i + 1) % 3] * z[(i + 2) % 3] - y[(i + 2) % 3] * z[(i + 1) % 3]))
            .sum()
    };
    let whole = volume(first, direction, second);
    let [t, u, v] = [
        volume(second, to_origin, first),
        volume(to_origin, direction, second),
        volume(direction, to_origin, first),
    ]
    .map(|part| part / whole);
    match u >= 0.0 && v >= 0.0 && u + v <= 1.0 {
        true => [t, 1.0, u, v].map(|it| it * whole.signum()),
        false => [f64::INFINITY, 1.0, 0.0, 0.0],
    }
}
