//! The plainest host: buffers and 2D textures that are all given beforehand.

use std::collections::BTreeMap;

use super::{
    Address, Datum, Fate, GARBAGE, Host, ImageShape, Interpreter, Invocation, Sampler, Site, Texel,
    Trap, coordinates,
};
use crate::{Binding, DescriptorKind, Dim, Image, Shader, Value, Varying};

const UNBOUND: u64 = u32::MAX as u64;

/// A set, a binding, and an element of its array.
pub type Place = (u32, u32, u32);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    pub binding: Place,
    pub bytes: Vec<u8>,
}

/// A 2D image, or a texel buffer of one row. A sample takes the nearest texel of the nearest level,
/// and repeats at the edges.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Texture {
    pub binding: Place,
    pub width: u32,
    pub height: u32,
    /// The texels of each level, row by row, as a shader sees them.
    pub levels: Vec<Vec<[u32; 4]>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resources {
    pub buffers: Vec<Buffer>,
    pub textures: Vec<Texture>,
    pub push_constants: Vec<u8>,
    /// How many instructions the subgroups may run between them.
    pub step_limit: u64,
}

impl Default for Resources {
    fn default() -> Self {
        Self {
            buffers: Vec::new(),
            textures: Vec::new(),
            push_constants: Vec::new(),
            step_limit: 100_000_000,
        }
    }
}

impl Resources {
    /// The device address of the buffer at this index.
    pub fn address(index: usize) -> u64 {
        (index as u64 + 1) << 32
    }
}

pub type Outputs = BTreeMap<Varying, u32>;

/// Runs a compute shader's workgroups, one after another.
pub fn dispatch(shader: &Shader, groups: [u32; 3], resources: &mut Resources) -> Result<(), Trap> {
    let (interpreter, mut host) = (Interpreter::without_doubts(shader), Plain::new(resources));
    (0..groups.iter().product())
        .try_for_each(|index| interpreter.workgroup(&mut host, coordinates(index, groups), groups))
}

/// Runs a vertex or a fragment shader. A helper, or a fragment that was killed, has no outputs.
pub fn shade(
    shader: &Shader,
    invocations: &[Invocation],
    resources: &mut Resources,
) -> Result<Vec<Option<Outputs>>, Trap> {
    let (interpreter, mut host) = (Interpreter::without_doubts(shader), Plain::new(resources));
    let mut outputs = Vec::new();
    for lanes in invocations.chunks(shader.info.subgroup_size as usize) {
        outputs.extend(interpreter.subgroup(&mut host, lanes)?.into_iter().map(|fate| {
            let Fate::Wrote(written) = fate else { return None };
            Some(written.into_iter().map(|(varying, data)| (varying, data.bits as u32)).collect())
        }));
    }
    Ok(outputs)
}

/// A descriptor is the index of its buffer or texture.
pub(super) struct Plain<'a> {
    resources: &'a mut Resources,
    shared: Vec<u8>,
    steps: u64,
}

impl<'a> Plain<'a> {
    pub fn new(resources: &'a mut Resources) -> Self {
        Self { resources, shared: Vec::new(), steps: 0 }
    }

    fn bytes(&mut self, address: Address, count: usize) -> Result<&mut [u8], Trap> {
        let Resources { buffers, push_constants, .. } = self.resources;
        let (memory, start) = match address {
            Address::Buffer { descriptor, offset } => {
                (buffers.get_mut(descriptor as usize).map(|it| &mut it.bytes), offset)
            }
            Address::Global(address) => {
                let index = address.wrapping_sub(Resources::address(0)) >> 32;
                (buffers.get_mut(index as usize).map(|it| &mut it.bytes), (address as u32).into())
            }
            Address::Shared(offset) => (Some(&mut self.shared), offset.into()),
            Address::Push(offset) => (Some(push_constants), offset),
        };
        let start = start as usize;
        memory.ok_or(Trap::Unbound)?.get_mut(start..start + count).ok_or(Trap::OutOfRange)
    }

    fn texel(&mut self, Texel { image, level, position: [x, y, _], .. }: Texel) -> &mut [u32; 4] {
        let texture = &mut self.resources.textures[image as usize];
        let width = (texture.width >> level).max(1);
        &mut texture.levels[level as usize][(y * width + x) as usize]
    }
}

impl Host for Plain<'_> {
    fn step(&mut self, _: Value, _: u32) -> Result<(), Trap> {
        self.steps += 1;
        if self.steps > self.resources.step_limit { Err(Trap::StepLimit) } else { Ok(()) }
    }

    fn start_workgroup(&mut self, shared_bytes: u32) {
        self.shared = vec![GARBAGE as u8; shared_bytes as usize];
    }

    fn descriptor(&mut self, binding: Binding, element: u32) -> u64 {
        let place = (binding.set.into(), binding.binding, element);
        let index = match binding.kind {
            DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer => {
                self.resources.buffers.iter().position(|buffer| buffer.binding == place)
            }
            _ => self.resources.textures.iter().position(|texture| texture.binding == place),
        };
        index.map_or(UNBOUND, |index| index as u64)
    }

    /// A tree is given as a buffer.
    fn tree_address(&mut self, binding: Binding, element: u32) -> u64 {
        let place = (binding.set.into(), binding.binding, element);
        let index = self.resources.buffers.iter().position(|buffer| buffer.binding == place);
        index.map_or(0, Resources::address)
    }

    fn buffer_size(&mut self, descriptor: u64) -> Result<u32, Trap> {
        Ok(self.resources.buffers.get(descriptor as usize).map_or(0, |it| it.bytes.len() as u32))
    }

    /// A load may have been moved to where its address is wild, so it never traps.
    fn load(&mut self, _: Site, address: Address, bytes: usize) -> Result<Datum, Trap> {
        Ok(self.bytes(address, bytes).map_or(Datum::exact(0), |bytes| Datum::from_bytes(bytes)))
    }

    fn store(&mut self, _: Site, address: Address, bytes: usize, data: Datum) -> Result<(), Trap> {
        match (self.bytes(address, bytes), address) {
            (Ok(place), _) => place.copy_from_slice(&data.bits.to_le_bytes()[..bytes]),
            (Err(Trap::OutOfRange), Address::Buffer { .. }) => {}
            (Err(trap), _) => return Err(trap),
        }
        Ok(())
    }

    fn image(&mut self, descriptor: u64, usage: &Image) -> Result<ImageShape, Trap> {
        let is_plain =
            matches!(usage.dim, Dim::D2 | Dim::Buffer) && !usage.arrayed && !usage.multisampled;
        let texture = self.resources.textures.get(descriptor as usize).filter(|_| is_plain);
        let Texture { width, height, levels, .. } = texture.ok_or(Trap::Unbound)?;
        let levels = levels.len() as u32;
        Ok(ImageShape { extent: [*width, *height, 1], layers: 1, levels, samples: 1, channels: 4 })
    }

    fn sampler(&mut self, _: u64) -> Result<Sampler, Trap> {
        Ok(Sampler::default())
    }

    fn load_texel(&mut self, _: Site, texel: Texel) -> [Datum; 4] {
        self.texel(texel).map(|bits| Datum::exact(bits.into()))
    }

    fn store_texel(&mut self, _: Site, texel: Texel, channels: [Option<Datum>; 4]) {
        for (stored, data) in self.texel(texel).iter_mut().zip(channels) {
            *stored = data.map_or(*stored, |data| data.bits as u32);
        }
    }
}
