//! The interpreter's host. It makes each resource as it is first used, and lays it out as a driver
//! would, so that the simulator can start from the same memory.

use std::collections::BTreeSet;

use amdgpu::Generation;
use amdgpu::descriptor::{
    AddressMode, BufferDescriptor, CompareFunc, Filter, ImageDescriptor, ImageType, MipFilter,
    SamplerDescriptor,
};
use amdgpu::format::{DataFormat, NumberFormat, padded_swizzle};
use amdgpu::surface::{Surface, SurfaceShape, Usage};
use gpu_sim::memory::PAGE_SIZE;
use nir::interpret::{Address, Datum, Host, ImageShape, Sampler, Site, Texel, Trap};
use nir::{Binding, Data, DescriptorKind, Dim, Image, Numeric, Op, Value};
use rand::Rng;
use rustc_hash::FxHashMap;
use spirv_compile::Place;
use spirv_compile::reflection::DescriptorType;

use super::memory::{DEVICE_MEMORY, Memory, RESOURCES, SHARED, TABLES};
use super::style::{Style, pick};
use super::subject::Subject;
use super::uses::Use;

pub const PUSH_CONSTANTS: u64 = RESOURCES.start;
pub const VERTICES: u64 = RESOURCES.start + RESOURCE_SPACING;
const RESOURCE_SPACING: u64 = 1 << 32;
/// Only the pages that are touched take room.
const BUFFER_BYTES: u32 = 1 << 28;
const TEXEL_BUFFER_LENGTH: u32 = 1 << 12;
/// How much of an array without a length the reflected layout has room for.
const OPEN_ARRAY_LENGTH: u32 = 1024;
/// What a step costs besides its lanes.
const STEP_COST: u64 = 4;
const UNBOUND: u64 = u32::MAX as u64;

pub fn set_address(set: u8) -> u64 {
    TABLES.start + ((u64::from(set) + 1) << 24)
}

struct Resource {
    binding: Binding,
    ty: DescriptorType,
    /// Of its descriptor.
    slot: u64,
    address: u64,
    content: Content,
}

enum Content {
    Buffer {
        bytes: u32,
    },
    Sampler(Sampler),
    /// An image gets its type from the first instruction that uses it.
    UnusedImage,
    Image(Box<Picture>),
}

struct Picture {
    usage: Image,
    shape: ImageShape,
    /// A texel buffer has none.
    surface: Option<Surface>,
}

pub struct World<'a> {
    subject: &'a Subject<'a>,
    style: &'a Style,
    pub memory: Memory,
    /// The pages of images, which must be mapped whole.
    pub image_pages: BTreeSet<u64>,
    /// A descriptor is an index into these.
    resources: Vec<Resource>,
    descriptors: FxHashMap<(Binding, u32), u64>,
    /// For each value, whether its instruction has run.
    pub reached: Vec<bool>,
    /// The interpreter's work so far, in instructions of one lane.
    pub cost: u64,
    cost_limit: u64,
}

impl<'a> World<'a> {
    pub fn new(subject: &'a Subject, style: &'a Style, memory: Memory, cost_limit: u64) -> Self {
        Self {
            subject,
            style,
            memory,
            image_pages: BTreeSet::new(),
            resources: Vec::new(),
            descriptors: FxHashMap::default(),
            reached: vec![false; subject.shader.value_count()],
            cost: 0,
            cost_limit,
        }
    }

    /// Whether code may read here without a fault, though the interpreter has not.
    pub fn is_mapped(&self, address: u64) -> bool {
        let resources = TABLES.start..resource_address(self.resources.len());
        resources.contains(&address) || DEVICE_MEMORY.contains(&address)
    }

    /// Names an address for a reader.
    pub fn describe(&self, address: u64) -> String {
        let start = address & !(RESOURCE_SPACING - 1);
        match self.resources.iter().find(|resource| resource.address == start) {
            Some(Resource { binding: Binding { set, binding, .. }, .. }) => {
                format!("byte {} of set {set} binding {binding}", address - start)
            }
            None => format!("address {address:#x}"),
        }
    }

    /// The instructions of these kinds on a binding.
    fn users(&self, ops: &[Op], binding: Binding) -> impl Iterator<Item = Value> {
        let shader = &self.subject.shader;
        let is_on_it =
            move |&user: &Value| shader[shader.args(user)[0]].data == Data::Binding(binding);
        self.subject.instructions(ops).filter(is_on_it)
    }

    fn make_resource(&mut self, binding: Binding, element: u32) -> Option<Resource> {
        let key = (u32::from(binding.set), binding.binding);
        let declared = &self.subject.reflection.descriptors;
        let declared = declared.iter().find(|it| (it.set, it.binding) == key)?;
        let Place::Set { offset, stride, sampler_offset } =
            self.subject.layout.place(key.0, key.1)?
        else {
            return None;
        };
        if element >= declared.count.unwrap_or(OPEN_ARRAY_LENGTH) {
            return None;
        }
        let slot = set_address(binding.set) + u64::from(offset + element * stride);
        let (address, rng) = (resource_address(self.resources.len()), &mut self.style.rng(slot));
        let content = match binding.kind {
            DescriptorKind::UniformBuffer | DescriptorKind::StorageBuffer => {
                let queries = self.users(&[Op::BufferSize], binding);
                let bytes = match queries.map(|it| self.subject.uses.of(it, 0)).reduce(Use::union) {
                    Some(uses) if uses.contains(Use::SMALL) => pick(rng, &[192, 320, 1536]),
                    Some(_) => pick(rng, &[1536, 6144, 1 << 16]),
                    None => BUFFER_BYTES,
                };
                self.memory.give(
                    slot,
                    &BufferDescriptor::raw(address, bytes).to_words(self.subject.target.generation),
                );
                Content::Buffer { bytes }
            }
            DescriptorKind::Sampler => {
                let sampler =
                    Sampler { linear: rng.random_bool(0.8), clamps: rng.random_bool(0.3) };
                self.memory.give(
                    slot + u64::from(sampler_offset),
                    &sampler_words(sampler, self.subject.target.generation),
                );
                Content::Sampler(sampler)
            }
            DescriptorKind::Image | DescriptorKind::TexelBuffer => Content::UnusedImage,
            // A null one, which every ray misses.
            DescriptorKind::AccelerationStructure => {
                self.memory.give(slot, &[0; 4]);
                Content::UnusedImage
            }
        };
        Some(Resource { binding, ty: declared.ty, slot, address, content })
    }

    fn make_picture(&mut self, index: usize, usage: Image) -> Picture {
        let Resource { binding, ty, slot, address, .. } = self.resources[index];
        let is_sampled =
            matches!(ty, DescriptorType::SampledImage | DescriptorType::CombinedImageSampler);
        // What is written is as wide as the format.
        let writes = self.users(&[Op::ImageStore, Op::ImageAtomic], binding);
        let widths = writes.map(|it| self.subject.shader[it].data.image().channels.count_ones());
        let channels = widths.max().map_or(4, u32::next_power_of_two);
        let shape = shape(&usage, self.style, is_sampled, channels);
        let data_format = DataFormat::with_channels(32, channels).expect("there is such a format");
        let number_format = match usage.numeric {
            Numeric::Float => NumberFormat::Float,
            Numeric::Signed => NumberFormat::Sint,
            Numeric::Unsigned => NumberFormat::Uint,
        };
        let (swizzle, [width, height, depth]) = (padded_swizzle(channels as usize), shape.extent);
        if usage.dim == Dim::Buffer {
            let typed = BufferDescriptor {
                stride: 4 * channels,
                swizzle,
                data_format,
                number_format,
                ..BufferDescriptor::raw(address, 0)
            }
            .with_elements(width, &self.subject.target);
            self.memory.give(slot, &typed.to_words(self.subject.target.generation));
            return Picture { usage, shape, surface: None };
        }

        let surface = SurfaceShape {
            width,
            height,
            slices: depth * shape.layers,
            levels: shape.levels,
            samples: shape.samples,
            element_bytes: 4 * channels,
            block_edge: 1,
            is_volume: usage.dim == Dim::D3,
        };
        let surface = Surface::preferred(self.subject.target.tiling, surface, Usage::Color)
            .expect("the shape is good");
        let last_level = shape.levels - 1 + shape.samples.ilog2();
        let is_layered = usage.arrayed || matches!(usage.dim, Dim::Cube | Dim::Subpass);
        let is_1d = !self.subject.target.stores_1d_as_2d;
        let descriptor = ImageDescriptor {
            address,
            image_type: match (usage.dim, usage.multisampled, is_layered) {
                (Dim::D3, ..) => ImageType::D3,
                (Dim::Cube, ..) if is_sampled => ImageType::Cube,
                (Dim::D1, _, false) if is_1d => ImageType::D1,
                (Dim::D1, _, true) if is_1d => ImageType::D1Array,
                (_, false, false) => ImageType::D2,
                (_, false, true) => ImageType::D2Array,
                (_, true, false) => ImageType::D2Msaa,
                (_, true, true) => ImageType::D2MsaaArray,
            },
            data_format,
            number_format,
            swizzle,
            swizzle_mode: surface.mode,
            width,
            height,
            depth: surface.shape.slices,
            pitch: surface.effective_pitch(),
            last_level,
            max_level: last_level,
            ..ImageDescriptor::default()
        };
        self.memory.give(slot, &descriptor.to_words(self.subject.target.generation));
        self.image_pages.extend((address..address + surface.size()).step_by(PAGE_SIZE as usize));
        Picture { usage, shape, surface: Some(surface) }
    }

    fn resource(&self, descriptor: u64) -> Result<&Resource, Trap> {
        self.resources.get(descriptor as usize).ok_or(Trap::Unbound)
    }

    /// `None` past the end of a buffer, where the chip does nothing.
    fn resolve(&mut self, address: Address, size: usize) -> Result<Option<u64>, Trap> {
        let (start, offset, end) = match address {
            Address::Buffer { descriptor, offset } => {
                let end = self.buffer_size(descriptor)?.into();
                // Further out, the parts of a sum may wrap back into range.
                if (end..i32::MAX as u64).contains(&offset) {
                    return Ok(None);
                }
                (self.resource(descriptor)?.address, offset, end)
            }
            Address::Global(address) => {
                let std::ops::Range { start, end } = DEVICE_MEMORY;
                (start, address.wrapping_sub(start), end - start)
            }
            Address::Shared(offset) => {
                (SHARED, offset.into(), self.subject.shader.info.shared_bytes.into())
            }
            Address::Push(offset) => {
                (PUSH_CONSTANTS, offset, self.subject.reflection.push_constant_bytes.into())
            }
        };
        let is_inside = offset.saturating_add(size as u64) <= end;
        is_inside.then(|| Some(start + offset)).ok_or(Trap::OutOfRange)
    }

    fn locate(&self, Texel { image, level, position, sample }: Texel) -> (u64, &Picture) {
        let Resource { address, content: Content::Image(picture), .. } =
            &self.resources[image as usize]
        else {
            unreachable!("its shape has been asked for")
        };
        let offset = match &picture.surface {
            Some(surface) => surface.offset(level, position, sample),
            None => (position[0] * 4 * picture.shape.channels).into(),
        };
        (address + offset, picture)
    }
}

fn resource_address(index: usize) -> u64 {
    VERTICES + (index as u64 + 1) * RESOURCE_SPACING
}

fn shape(usage: &Image, style: &Style, is_sampled: bool, channels: u32) -> ImageShape {
    let [width, height, depth] = style.image_extent;
    let layers = if usage.arrayed || usage.dim == Dim::Subpass { 3 } else { 1 };
    let (extent, layers) = match usage.dim {
        Dim::Buffer => ([TEXEL_BUFFER_LENGTH, 1, 1], 1),
        Dim::D1 => ([width, 1, 1], layers),
        Dim::D2 | Dim::Subpass => ([width, height, 1], layers),
        Dim::D3 => ([width / 2, height / 2, depth], 1),
        Dim::Cube => ([width / 2, width / 2, 1], 6 * layers.min(2)),
    };
    let has_levels = is_sampled && style.has_levels && !usage.multisampled;
    let samples = if usage.multisampled { 4 } else { 1 };
    ImageShape { extent, layers, levels: if has_levels { 4 } else { 1 }, samples, channels }
}

fn sampler_words(Sampler { linear, clamps }: Sampler, generation: Generation) -> [u32; 4] {
    let filter = if linear { Filter::Bilinear } else { Filter::Point };
    let descriptor = SamplerDescriptor {
        address_modes: [if clamps { AddressMode::ClampToEdge } else { AddressMode::Wrap }; 3],
        mag_filter: filter,
        min_filter: filter,
        mip_filter: MipFilter::Point,
        compare: CompareFunc::LessEqual,
        disable_cube_wrap: true,
        max_lod: f32::MAX,
        ..SamplerDescriptor::default()
    };
    descriptor.to_words(generation)
}

impl Host for World<'_> {
    fn step(&mut self, instruction: Value, lanes: u32) -> Result<(), Trap> {
        self.reached[instruction.index()] = true;
        self.cost += STEP_COST + u64::from(lanes);
        if self.cost > self.cost_limit { Err(Trap::StepLimit) } else { Ok(()) }
    }

    fn start_workgroup(&mut self, _: u32) {
        self.memory.start_workgroup();
    }

    fn pass_barrier(&mut self) {
        self.memory.pass_barrier();
    }

    fn descriptor(&mut self, binding: Binding, element: u32) -> u64 {
        if let Some(&known) = self.descriptors.get(&(binding, element)) {
            return known;
        }
        let Some(resource) = self.make_resource(binding, element) else { return UNBOUND };
        self.resources.push(resource);
        *self.descriptors.entry((binding, element)).or_insert(self.resources.len() as u64 - 1)
    }

    fn buffer_size(&mut self, descriptor: u64) -> Result<u32, Trap> {
        match self.resource(descriptor)?.content {
            Content::Buffer { bytes } => Ok(bytes),
            _ => Err(Trap::Unbound),
        }
    }

    fn load(&mut self, site: Site, address: Address, size: usize) -> Result<Datum, Trap> {
        let address = match (self.resolve(address, size), address) {
            (Ok(Some(address)), _) => address,
            (Ok(None), _) | (Err(Trap::OutOfRange), Address::Buffer { .. }) => {
                return Ok(Datum::UNDEFINED);
            }
            (Err(trap), _) => return Err(trap),
        };
        let uses = self.subject.uses.of(site.instruction, site.component);
        let make_up = || self.style.number(address, uses, 8 * size as u8);
        Ok(self.memory.load(address, size, site.invocation, make_up))
    }

    fn store(
        &mut self,
        site: Site,
        address: Address,
        size: usize,
        data: Datum,
    ) -> Result<(), Trap> {
        if let Some(address) = self.resolve(address, size)? {
            self.memory.store(address, size, site.invocation, data);
        }
        Ok(())
    }

    fn image(&mut self, descriptor: u64, usage: &Image) -> Result<ImageShape, Trap> {
        if let Content::UnusedImage = self.resource(descriptor)?.content {
            let picture = self.make_picture(descriptor as usize, *usage);
            self.resources[descriptor as usize].content = Content::Image(picture.into());
        }
        let ty = |it: &Image| (it.dim, it.arrayed, it.multisampled, it.numeric == Numeric::Float);
        match &self.resource(descriptor)?.content {
            Content::Image(picture) if ty(&picture.usage) == ty(usage) => Ok(picture.shape),
            _ => Err(Trap::Unbound),
        }
    }

    fn sampler(&mut self, descriptor: u64) -> Result<Sampler, Trap> {
        match self.resource(descriptor)?.content {
            Content::Sampler(sampler) => Ok(sampler),
            _ => Err(Trap::Unbound),
        }
    }

    fn load_texel(&mut self, site: Site, texel: Texel) -> [Datum; 4] {
        use DescriptorType::{StorageImage, StorageTexelBuffer};
        let (start, &Picture { usage, shape, .. }) = self.locate(texel);
        let is_float = usage.numeric == Numeric::Float;
        let is_storage =
            matches!(self.resources[texel.image as usize].ty, StorageImage | StorageTexelBuffer);
        std::array::from_fn(|channel| {
            let address = start + 4 * channel as u64;
            let filler = self.memory.filler(address).into();
            if channel as u32 >= shape.channels {
                let one = if is_float { 1f32.to_bits().into() } else { 1 };
                return Datum::exact(if channel == 3 { one } else { 0 });
            } else if is_float && !is_storage {
                return Datum::exact(filler);
            }
            let uses = self.subject.uses.of(site.instruction, channel);
            let uses = if uses.is_empty() { Use::INTEGER } else { uses };
            let make_up = || if is_float { filler } else { self.style.number(address, uses, 32) };
            self.memory.load(address, 4, site.invocation, make_up)
        })
    }

    fn store_texel(&mut self, site: Site, texel: Texel, data: [Option<Datum>; 4]) {
        let (start, &Picture { shape, .. }) = self.locate(texel);
        for (address, data) in (start..).step_by(4).zip(data).take(shape.channels as usize) {
            self.memory.store(address, 4, site.invocation, data.unwrap_or(Datum::UNDEFINED));
        }
    }
}
