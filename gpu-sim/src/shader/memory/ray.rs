//! The ray accelerator: a ray against one node of a tree, and gfx11's stack of nodes in LDS.
//!
//! Triangles are tested as in Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013). A
//! ray through an edge or a vertex hits just one of the triangles that meet there.

use std::array::from_fn;

use amdgpu::bvh::{self, NO_NODE, descriptor, pointer_flag};
use amdgpu::isa::{Ds, Image, Inst};

use super::image::address_rows;
use crate::lanes::lanes_of;
use crate::shader::port::lds::overrun;
use crate::shader::port::{Bypass, Path, Port};
use crate::shader::registers::{Row, Slot, VGPRS};
use crate::shader::steps::Steps;
use crate::texel::half_to_f32;
use crate::{Fault, Result, ordering};

/// A node's pointer, the ray's extent, its origin, its direction and the inverse of that.
const ADDRESS_DWORDS: usize = 12;
/// A box is hit if it is missed by no more than the rounding of its distances.
const BOX_SLACK: f32 = 1.0 + 4.0 * f32::EPSILON;
/// The dword of a triangle node that says which vertices' weights are given.
const WEIGHT_ORDER: usize = 15;
const MISS: [f32; 4] = [f32::INFINITY, 1.0, 0.0, 0.0];

type Vector = [f32; 3];

struct Ray {
    extent: f32,
    origin: Vector,
    direction: Vector,
    inverse: Vector,
}

pub fn intersect(steps: &mut Steps, inst: &Inst, fields: Image) -> Result<()> {
    if fields.a16 || fields.d16 {
        return Err(Fault::unsupported(format_args!("{} with halves", inst.opcode)));
    }
    let (dst, resource) = (Row::of(inst.defs[0]), Slot::of(inst.srcs[0]));
    let (address, end) = address_rows(steps, inst);
    if address.index() + ADDRESS_DWORDS > end || dst.index() + 4 > VGPRS {
        return Err(Fault::invalid("a ray or its result runs past the last VGPR"));
    }
    let known = match steps.target.has_node_pointer_flags {
        true => u128::MAX,
        false => !(descriptor::HAS_POINTER_FLAGS | descriptor::SORT_ORDER),
    };
    steps.push(move |machine| {
        let registers = &mut *machine.registers;
        let described = bytemuck::cast::<[u32; 4], u128>(registers.tuple(resource)) & known;
        for lane in lanes_of(registers.exec()) {
            let words: [u32; ADDRESS_DWORDS] = from_fn(|at| registers[address.plus(at)][lane]);
            let [origin, direction, inverse] =
                [3, 6, 9].map(|first| from_fn(|axis| f32::from_bits(words[first + axis])));
            let ray = Ray { extent: f32::from_bits(words[2]), origin, direction, inverse };
            let pointer = u64::from(words[1]) << 32 | u64::from(words[0]);
            let result = ray.test(&mut machine.port, described, pointer)?;
            (0..4).for_each(|at| registers[dst.plus(at)][lane] = result[at]);
        }
        Ok(())
    });
    Ok(())
}

fn read<const N: usize>(port: &mut Port, address: u64) -> Result<[u32; N]> {
    let mut words = [0; N];
    port.read(Path::Vector, Bypass::default(), address, bytemuck::cast_slice_mut(&mut words))?;
    port.note(ordering::Kind::Read, address, size_of_val(&words));
    Ok(words)
}

impl Ray {
    fn test(&self, port: &mut Port, described: u128, pointer: u64) -> Result<[u32; 4]> {
        let required = descriptor::TYPE | descriptor::GIVES_WEIGHTS;
        if described & required != required {
            return Err(Fault::unsupported(format_args!("a tree's descriptor {described:#x}")));
        }
        let flags = match described & descriptor::HAS_POINTER_FLAGS {
            0 => 0,
            _ => pointer & u64::MAX << pointer_flag::FIRST_BIT,
        };
        let node = (pointer ^ flags) >> bvh::TYPE_BITS;
        if u128::from(node) > (described & descriptor::LAST_NODE) >> u64::BITS {
            return Ok([NO_NODE; 4]);
        }
        let address = ((described & descriptor::BASE) as u64) * 256 + node * bvh::NODE_ALIGNMENT;
        match pointer % (1 << bvh::TYPE_BITS) {
            bvh::FIRST_TRIANGLE => {
                Ok(self.triangle(&read(port, address)?, flags).map(f32::to_bits))
            }
            bvh::BOX_OF_HALVES => {
                let node: [u32; 16] = read(port, address)?;
                let half = |at: usize| half_to_f32(node[4 + at / 2] >> (at % 2 * 16) & 0xffff);
                Ok(self.children(&node, half, described))
            }
            bvh::BOX_OF_FLOATS => {
                let node: [u32; 28] = read(port, address)?;
                Ok(self.children(&node, |at| f32::from_bits(node[4 + at]), described))
            }
            1..bvh::BOX_OF_HALVES => Err(Fault::unsupported("a node of several triangles")),
            // The other types are the driver's own.
            _ => Ok([NO_NODE; 4]),
        }
    }

    /// `bound` gives the children's corners, as one list.
    fn children(&self, node: &[u32], bound: impl Fn(usize) -> f32, described: u128) -> [u32; 4] {
        let order = (described & descriptor::SORT_ORDER) >> descriptor::SORT_ORDER.trailing_zeros();
        let mut hits = [0, 1, 2, 3].map(|child| {
            let (mut near, mut far) = (0.0f32, f32::INFINITY);
            for axis in 0..3 {
                let [a, b] = [0, 3].map(|corner| {
                    (bound(6 * child + corner + axis) - self.origin[axis]) * self.inverse[axis]
                });
                // A ray that runs within a face gives a NaN.
                if !a.is_nan() && !b.is_nan() {
                    (near, far) = (near.max(a.min(b)), far.min(a.max(b)));
                }
            }
            let is_hit = near <= far.min(self.extent) * BOX_SLACK && near < f32::INFINITY;
            match is_hit && !bound(6 * child).is_nan() {
                true => ([near, near - far, near + far, near][order as usize], node[child]),
                false => (f32::NAN, NO_NODE),
            }
        });
        if described & descriptor::SORTS != 0 {
            hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        }
        hits.map(|(_, child)| child)
    }

    /// The distance and two weights, all times the second word. That is positive for a front face.
    fn triangle(&self, node: &[u32; 16], flags: u64) -> [f32; 4] {
        let length = |axis: &usize| self.direction[*axis].abs().to_bits();
        let z = (0..3).max_by_key(length).unwrap_or(0);
        // In a space where the ray is the z axis.
        let corners: [[f64; 3]; 3] = from_fn(|corner| {
            let at: Vector = from_fn(|it| f32::from_bits(node[3 * corner + it]) - self.origin[it]);
            let depth = f64::from(at[z]) / f64::from(self.direction[z]);
            let [x, y] = [(z + 1) % 3, (z + 2) % 3]
                .map(|axis| (f64::from(at[axis]) - depth * f64::from(self.direction[axis])) as f32);
            [x.into(), y.into(), depth]
        });
        // An exact zero is decided as if the ray were a little to one side.
        let edges = [0, 1, 2].map(|corner| {
            let [p, q] = [1, 2].map(|step| corners[(corner + step) % 3]);
            let area = q[0] * p[1] - q[1] * p[0];
            (area, [area, q[1] - p[1], p[0] - q[0]].into_iter().find(|&it| it != 0.0))
        });
        let sides = edges.map(|(_, side)| side.map_or(f64::NAN, f64::signum));
        if sides[0] != sides[1] || sides[1] != sides[2] {
            return MISS;
        }
        let has = |flag: u64| flags & flag != 0;
        let is_front =
            (sides[0] * f64::from(self.direction[z]) > 0.0) != has(pointer_flag::FLIPS_FACING);
        let cull = if is_front { pointer_flag::CULL_FRONT } else { pointer_flag::CULL_BACK };
        let whole: f64 = edges.iter().map(|it| it.0).sum();
        let weights = edges.map(|(area, _)| area / whole);
        let distance: f64 = (0..3).map(|corner| weights[corner] * corners[corner][2]).sum();
        let is_culled =
            has(pointer_flag::SKIP_TRIANGLES) || has(cull) && !has(pointer_flag::NEVER_CULLED);
        if is_culled || distance.is_nan() || distance < 0.0 {
            return MISS;
        }
        let [i, j] = [0, 2].map(|shift| weights[(node[WEIGHT_ORDER] >> shift & 3) as usize % 3]);
        // The scale is the chip's secret. It is not 1 here, so that a missing division shows.
        [distance, 1.0, i, j].map(|it| it as f32 * if is_front { 0.5 } else { -0.5 })
    }
}

/// `ds_bvh_stack_rtn_b32`: gives the next node, from among four children or else from the stack.
pub fn stack(steps: &mut Steps, inst: &Inst, fields: Ds) -> Result<()> {
    /// The last that was visited, if no child is to be. Also what an empty stack gives.
    const TERMINAL: u32 = NO_NODE - 1;
    /// An address has the stack's first dword above the count of its entries.
    const BASE_SHIFT: u32 = 18;
    const ENTRY_STRIDE: u32 = 32;
    if steps.target.has_split_counters {
        return Err(Fault::unsupported("gfx12's stack of nodes"));
    }
    let entries = 8 << (fields.offset >> 12 & 3);
    let [dst, address, visited, children] =
        [inst.defs[0], inst.srcs[0], inst.srcs[1], inst.srcs[2]].map(Row::of);
    steps.push(move |machine| {
        let (registers, lds) = (&mut *machine.registers, &mut *machine.lds);
        for lane in lanes_of(registers.exec()) {
            let (base, visited) =
                (registers[address][lane] >> BASE_SHIFT, registers[visited][lane]);
            let mut count = registers[address][lane] % (1 << BASE_SHIFT);
            let mut exchange = |index: u32, node: u32| {
                let dword = (base + index % entries * ENTRY_STRIDE) as usize;
                let old = lds.get_mut(dword).map(|entry| std::mem::replace(entry, node));
                old.ok_or_else(|| overrun(4 * dword as u64 + 4, lds))
            };
            let all: [u32; 4] = from_fn(|child| registers[children.plus(child)][lane]);
            let first = match visited {
                NO_NODE => 0,
                TERMINAL => all.len(),
                _ => all.iter().position(|&it| it == visited).map_or(all.len(), |it| it + 1),
            };
            let mut left = all[first..].iter().copied().filter(|&it| it != NO_NODE);
            let next = match left.next() {
                Some(nearest) => {
                    for farther in left.rev() {
                        exchange(count, farther)?;
                        count += 1;
                    }
                    nearest
                }
                None if count == 0 => TERMINAL,
                None => {
                    count -= 1;
                    exchange(count, NO_NODE)?
                }
            };
            registers[address][lane] = base << BASE_SHIFT | (count % (1 << BASE_SHIFT));
            registers[dst][lane] = next;
        }
        Ok(())
    });
    Ok(())
}
