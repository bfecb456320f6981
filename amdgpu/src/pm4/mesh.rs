//! The packets of task and mesh shaders, to words and back.

use super::build::halves;
use super::layout::opcode::*;
use super::parse::{join, register_in};
use super::{CommandStream, Packet};
use crate::registers::{Bits, Register, RegisterMap, Space};

/// A word may name two user data registers. Zero is none.
const FIRST: Bits = Bits::new(0, 15);
const SECOND: Bits = Bits::new(16, 31);

/// The flags of `DISPATCH_MESH_INDIRECT_MULTI`. The first two are there from gfx11, as all of the next are.
mod indirect {
    pub const AS_POINTS: u32 = 1 << 27;
    pub const SIZES: u32 = 1 << 28;
    pub const COUNT: u32 = 1 << 30;
    pub const INDEX: u32 = 1 << 31;
}

mod of_tasks {
    pub const AS_POINTS: u32 = 1 << 29;
    pub const SIZES: u32 = 1 << 30;
}

mod on_compute {
    pub const COUNT: u32 = 1 << 1;
    pub const INDEX: u32 = 1 << 2;
    pub const SIZES: u32 = 1 << 3;
}

/// Counts of task or mesh workgroups that are in memory, three for each draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grids {
    /// On the graphics ring, an offset from the address of [`Packet::SetBase`].
    pub address: u64,
    pub stride: u32,
    pub count: u32,
    /// Holds a count, which `count` then limits.
    pub count_address: Option<u64>,
    /// User data registers: the first of three that take each grid's sizes, and one for its index.
    pub sizes: Option<Register>,
    pub index: Option<Register>,
    pub initiator: u32,
}

fn flag(bit: u32, is_set: bool) -> u32 {
    if is_set { bit } else { 0 }
}

impl CommandStream {
    pub(super) fn push_for_meshes(&mut self, packet: Packet) {
        let place = |register: Option<Register>| register.map_or(0, |it| self.locate(it).1);
        let has_modes = self.map() >= RegisterMap::Gfx11;
        let tail = |grids: Grids| {
            let [low, high] = halves(grids.count_address.unwrap_or(0));
            [grids.count, low, high, grids.stride, grids.initiator]
        };
        match packet {
            Packet::DrawMeshes { grid, initiator } => {
                self.emit(DISPATCH_MESH_DIRECT, &[&grid, &[initiator]]);
            }
            Packet::DrawMeshesIndirect { grids, is_grid } => {
                use indirect::*;
                let registers = FIRST.of(place(grids.sizes)) | SECOND.of(place(grids.index));
                let flags = flag(AS_POINTS, has_modes && !is_grid)
                    | flag(SIZES, has_modes && grids.sizes.is_some())
                    | flag(COUNT, grids.count_address.is_some())
                    | flag(INDEX, grids.index.is_some());
                let head = [grids.address as u32, registers, flags];
                self.emit(DISPATCH_MESH_INDIRECT_MULTI, &[&head, &tail(grids)]);
            }
            Packet::TaskRing { address } => {
                self.emit(DISPATCH_TASK_STATE_INIT, &[&halves(address)])
            }
            Packet::DispatchTasks { grid, entry, initiator } => {
                let entry = place(Some(entry));
                self.emit(DISPATCH_TASKMESH_DIRECT_ACE, &[&grid, &[initiator, entry]]);
            }
            Packet::DispatchTasksIndirect { grids, entry } => {
                use on_compute::*;
                let flags = flag(COUNT, grids.count_address.is_some())
                    | flag(INDEX, grids.index.is_some())
                    | flag(SIZES, grids.sizes.is_some());
                let registers =
                    [place(Some(entry)), flags | SECOND.of(place(grids.index)), place(grids.sizes)];
                let body = [&halves(grids.address)[..], &registers, &tail(grids)];
                self.emit(DISPATCH_TASKMESH_INDIRECT_MULTI_ACE, &body);
            }
            Packet::DrawTasks { entry, sizes, is_grid, initiator } => {
                use of_tasks::*;
                let registers = FIRST.of(place(sizes)) | SECOND.of(place(Some(entry)));
                let flags = flag(AS_POINTS, has_modes && !is_grid)
                    | flag(SIZES, has_modes && sizes.is_some());
                self.emit(DISPATCH_TASKMESH_GFX, &[&[registers, flags, initiator]]);
            }
            _ => unreachable!("the packet is not for meshes"),
        }
    }
}

pub(super) fn parse(opcode: u32, body: &[u32]) -> Option<Packet<'static>> {
    let register =
        |bits: Bits, word| bits.is_set(word).then(|| register_in(Space::Shader, bits.get(word)));
    let grids = |address, has_count: bool, [sizes, index]: [_; 2], tail: &[u32]| {
        let &[count, low, high, stride, initiator] = tail else { return None };
        let count_address = has_count.then(|| join(low, high));
        Some(Grids { address, stride, count, count_address, sizes, index, initiator })
    };
    Some(match (opcode, body) {
        (DISPATCH_MESH_DIRECT, &[x, y, z, initiator]) => {
            Packet::DrawMeshes { grid: [x, y, z], initiator }
        }
        (DISPATCH_MESH_INDIRECT_MULTI, &[offset, named, flags, ref tail @ ..]) => {
            use indirect::*;
            let registers =
                [register(FIRST, named), register(SECOND, named).filter(|_| flags & INDEX != 0)];
            let grids = grids(offset.into(), flags & COUNT != 0, registers, tail)?;
            Packet::DrawMeshesIndirect { grids, is_grid: flags & AS_POINTS == 0 }
        }
        (DISPATCH_TASK_STATE_INIT, &[low, high]) => Packet::TaskRing { address: join(low, high) },
        (DISPATCH_TASKMESH_DIRECT_ACE, &[x, y, z, initiator, entry]) => {
            Packet::DispatchTasks { grid: [x, y, z], entry: register(FIRST, entry)?, initiator }
        }
        (
            DISPATCH_TASKMESH_INDIRECT_MULTI_ACE,
            &[low, high, entry, flags, sizes, ref tail @ ..],
        ) => {
            use on_compute::*;
            let registers = [
                register(FIRST, sizes).filter(|_| flags & SIZES != 0),
                register(SECOND, flags).filter(|_| flags & INDEX != 0),
            ];
            let grids = grids(join(low, high), flags & COUNT != 0, registers, tail)?;
            Packet::DispatchTasksIndirect { grids, entry: register(FIRST, entry)? }
        }
        (DISPATCH_TASKMESH_GFX, &[named, flags, initiator]) => Packet::DrawTasks {
            entry: register(SECOND, named)?,
            sizes: register(FIRST, named),
            is_grid: flags & of_tasks::AS_POINTS == 0,
            initiator,
        },
        _ => return None,
    })
}
