//! All that a shader reaches outside its own registers.

use super::{Datum, Trap};
use crate::{Binding, Image, Value};

/// Who makes an access.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub instruction: Value,
    /// Its index in the workgroup, or its lane.
    pub invocation: u32,
    /// Of a vector in memory.
    pub component: usize,
}

#[derive(Clone, Copy, Debug)]
pub enum Address {
    Buffer { descriptor: u64, offset: u64 },
    Global(u64),
    Shared(u32),
    Push(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    /// Of level 0.
    pub extent: [u32; 3],
    /// Each face of a cube counts.
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    pub channels: u32,
}

impl ImageShape {
    pub fn level_extent(&self, level: u32) -> [u32; 3] {
        self.extent.map(|side| side.unbounded_shr(level).max(1))
    }
}

/// It takes the nearest level, keeps to one face of a cube, and compares by "less or equal".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// If not, and in an image of integers, it takes the nearest texel.
    pub linear: bool,
    /// If not, it repeats at the edges.
    pub clamps: bool,
}

/// A texel that exists.
#[derive(Clone, Copy, Debug)]
pub struct Texel {
    pub image: u64,
    pub level: u32,
    /// The third is the layer, unless the image is a volume.
    pub position: [u32; 3],
    pub sample: u32,
}

pub trait Host {
    /// Hears of each instruction that some lanes run, and may put an end to the run.
    fn step(&mut self, instruction: Value, lanes: u32) -> Result<(), Trap>;
    fn start_workgroup(&mut self, shared_bytes: u32);
    /// The whole workgroup has reached a barrier.
    fn pass_barrier(&mut self) {}

    /// A number of 32 bits, by which the other methods are told of this descriptor.
    fn descriptor(&mut self, binding: Binding, element: u32) -> u64;
    fn buffer_size(&mut self, descriptor: u64) -> Result<u32, Trap>;
    /// The address of an acceleration structure. Zero is none, which every ray misses.
    fn tree_address(&mut self, _: Binding, _element: u32) -> u64 {
        0
    }
    fn load(&mut self, site: Site, address: Address, bytes: usize) -> Result<Datum, Trap>;
    fn store(
        &mut self,
        site: Site,
        address: Address,
        bytes: usize,
        data: Datum,
    ) -> Result<(), Trap>;

    fn image(&mut self, descriptor: u64, usage: &Image) -> Result<ImageShape, Trap>;
    fn sampler(&mut self, descriptor: u64) -> Result<Sampler, Trap>;
    fn load_texel(&mut self, site: Site, texel: Texel) -> [Datum; 4];
    fn store_texel(&mut self, site: Site, texel: Texel, channels: [Option<Datum>; 4]);
}
