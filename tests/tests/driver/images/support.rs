//! What the image tests share: the drivers, facts about formats, and filling and reading images.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use anyhow::Result;
use ash::vk::{self, Format, ImageAspectFlags as Aspect};
use rand::prelude::*;
use vermilion_tests::environment::tool;
use vermilion_tests::shim;
use vermilion_tests::vulkan::{Compute, Driver, Gpu, Image, ImageInfo, Options, Resource};

use crate::OTHER_CHIPS;

pub const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// The driver under test.
pub fn subject() -> Option<Gpu> {
    Gpu::open(if shim::is_inside() { Driver::Environment } else { Driver::Vermilion })
}

/// The driver under test and lavapipe.
pub struct Pair {
    /// On each chip that is tried.
    ours: Vec<Gpu>,
    theirs: Gpu,
}

impl Pair {
    pub fn open() -> Option<Self> {
        tool("glslangValidator")?;
        Some(Self { ours: vec![subject()?], theirs: Gpu::open(Driver::Lavapipe)? })
    }

    /// For scenes that draw only where [`Gpu::draws`].
    pub fn on_every_chip() -> Option<Self> {
        let mut pair = Self::open()?;
        for target in OTHER_CHIPS.into_iter().filter(|_| !shim::is_inside()) {
            pair.ours.push(Gpu::open_with(Options { target, ..Options::default() })?);
        }
        Some(pair)
    }

    /// The core formats that have `features` on both drivers.
    pub fn formats(&self, features: vk::FormatFeatureFlags) -> Vec<Format> {
        let has = |gpu, format| properties(gpu, format).optimal_tiling_features.contains(features);
        let core = (1..=Format::BC7_SRGB_BLOCK.as_raw()).map(Format::from_raw);
        core.filter(|&format| self.ours.iter().chain([&self.theirs]).all(|gpu| has(gpu, format)))
            .collect()
    }

    /// Requires the same words from both.
    pub fn agree(&self, what: impl std::fmt::Debug, scene: impl Fn(&Gpu) -> Result<Vec<u32>>) {
        self.agree_by(what, scene, |ours, theirs| ours == theirs);
    }

    /// Requires floats that differ by no more than `tolerance`, or that share of a large value.
    pub fn agree_within(
        &self,
        what: impl std::fmt::Debug,
        tolerance: f32,
        scene: impl Fn(&Gpu) -> Result<Vec<u32>>,
    ) {
        self.agree_by(what, scene, |ours, theirs| {
            let [a, b] = [ours, theirs].map(f32::from_bits);
            ours == theirs
                || a.is_nan() && b.is_nan()
                || (a - b).abs() <= tolerance * b.abs().max(1.0)
        });
    }

    /// Compares texels of `format`: integers exactly, and others to `steps` of its precision.
    pub fn agree_on_texels(
        &self,
        what: &str,
        format: Format,
        steps: f32,
        scene: impl Fn(&Gpu) -> Result<Vec<u32>>,
    ) {
        match format.prefix() {
            "" => self.agree_within((what, format), steps * format.step(), scene),
            _ => self.agree((what, format), scene),
        }
    }

    fn agree_by(
        &self,
        what: impl std::fmt::Debug,
        scene: impl Fn(&Gpu) -> Result<Vec<u32>>,
        same: impl Fn(u32, u32) -> bool,
    ) {
        let run = |gpu: &Gpu| {
            scene(gpu).unwrap_or_else(|error| panic!("{what:?} on {}: {error:#}", gpu.label()))
        };
        let theirs = run(&self.theirs);
        assert!(theirs.iter().any(|&word| word != 0), "{what:?} shows nothing");
        for gpu in &self.ours {
            let ours = run(gpu);
            assert_eq!(ours.len(), theirs.len());
            let wrong: Vec<_> =
                (0..ours.len()).filter(|&index| !same(ours[index], theirs[index])).collect();
            if let Some(&index) = wrong.first() {
                let [a, b] = [ours[index], theirs[index]]
                    .map(|word| format!("{word:#x} ({})", f32::from_bits(word)));
                panic!(
                    "{what:?} on {}: {} of {} words differ; word {index} is {a}, but lavapipe has {b}",
                    gpu.label(),
                    wrong.len(),
                    ours.len()
                );
            }
        }
    }
}

pub fn properties(gpu: &Gpu, format: Format) -> vk::FormatProperties {
    // SAFETY: the physical device is the instance's.
    unsafe { gpu.instance.get_physical_device_format_properties(gpu.physical, format) }
}

/// Compiles GLSL, once for each text.
pub fn shader(stage: &str, body: &str) -> Vec<u32> {
    static BUILT: LazyLock<Mutex<HashMap<String, Vec<u32>>>> = LazyLock::new(Mutex::default);
    let build = || crate::glsl(stage, body);
    BUILT.lock().unwrap().entry(body.into()).or_insert_with(build).clone()
}

/// What a format's name says, apart from any table of ours.
pub trait FormatFacts: Copy {
    fn name(self) -> String;

    fn block_edge(self) -> u32 {
        if self.name().starts_with("BC") { 4 } else { 1 }
    }

    /// The numbers in the name's first word.
    fn channel_bits(self) -> Vec<u32> {
        let name = self.name();
        let channels = name.split('_').next().unwrap();
        channels.split(char::is_alphabetic).filter_map(|bits| bits.parse().ok()).collect()
    }

    /// The size of a texel or block of one aspect.
    fn bytes(self, aspect: Aspect) -> u32 {
        match (self.block_edge(), self.channel_bits().as_slice()) {
            _ if aspect == Aspect::STENCIL => 1,
            (4, [1 | 4]) => 8,
            (4, _) => 16,
            (_, bits) => bits.iter().sum::<u32>() / 8,
        }
    }

    /// What GLSL puts before `vec4` and `sampler`.
    fn prefix(self) -> &'static str {
        match self.name().split('_').nth(1) {
            Some("UINT") => "u",
            Some("SINT") => "i",
            _ => "",
        }
    }

    /// A GLSL value that varies with the texel `at`; a float also strays outside 0 to 1.
    fn gradient(self) -> &'static str {
        match self.prefix() {
            "" => "vec4(vec3(at, 7 - at.x) / 6.3 - 0.1, 1.2 * (at.y & 1))",
            "i" => "ivec4(at.x - 4, 9 * at.y, -at.y, at.x & 1)",
            _ => "uvec4(at.x, 9 * at.y, 255, at.x & 3)",
        }
    }

    /// The largest distance between neighbouring values of a colour channel, from 0 to 1.
    fn step(self) -> f32 {
        let bits = self.channel_bits().into_iter().filter(|&bits| bits > 2).min().unwrap_or(8);
        let name = self.name();
        match () {
            () if self.block_edge() > 1 => 1.0 / 128.0,
            () if name.contains("SRGB") => 2.3 / 255.0,
            () if name.contains("FLOAT") => 1.0 / (1 << (bits.clamp(10, 26) - 6)) as f32,
            () if name.contains("SNORM") => 2.0 / ((1 << bits) - 2) as f32,
            () => 1.0 / ((1u64 << bits) - 1) as f32,
        }
    }
}

impl FormatFacts for Format {
    fn name(self) -> String {
        format!("{self:?}")
    }
}

pub fn noise(seed: u64, words: usize) -> Vec<u32> {
    SmallRng::seed_from_u64(seed).random_iter().take(words).collect()
}

pub fn level_size(info: &ImageInfo, level: u32) -> [u32; 3] {
    [info.size[0], info.size[1], info.depth].map(|edge| (edge >> level).max(1))
}

pub fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

pub fn offset([x, y, z]: [i32; 3]) -> vk::Offset3D {
    vk::Offset3D { x, y, z }
}

pub fn layers(
    aspect_mask: Aspect,
    mip_level: u32,
    layers: std::ops::Range<u32>,
) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers {
        aspect_mask,
        mip_level,
        base_array_layer: layers.start,
        layer_count: layers.len() as u32,
    }
}

pub fn each_aspect(info: &ImageInfo) -> impl Iterator<Item = Aspect> {
    [Aspect::COLOR, Aspect::DEPTH, Aspect::STENCIL]
        .into_iter()
        .filter(|&aspect| info.aspects().contains(aspect))
}

/// Regions that put every aspect and level of an image in a buffer, and that buffer's words.
fn all_regions(info: &ImageInfo) -> (Vec<vk::BufferImageCopy>, usize) {
    let (mut regions, mut end) = (Vec::new(), 0);
    for aspect in each_aspect(info) {
        for level in 0..info.levels {
            let size = level_size(info, level);
            let region =
                vk::BufferImageCopy::default().buffer_offset(end).image_extent(extent(size));
            regions.push(region.image_subresource(layers(aspect, level, 0..info.layers)));
            let [columns, rows] =
                [size[0], size[1]].map(|edge| edge.div_ceil(info.format.block_edge()));
            end += u64::from(columns * rows * size[2] * info.layers * info.format.bytes(aspect))
                .next_multiple_of(16);
        }
    }
    (regions, end as usize / 4)
}

/// An image whose bytes are all random, except that depths lie between 0 and 1.
pub fn random_image(gpu: &Gpu, info: ImageInfo, seed: u64) -> Result<Image<'_>> {
    let (regions, words) = all_regions(&info);
    let mask =
        if info.format.name().starts_with("D32") { 0.999_999_9f32.to_bits() } else { u32::MAX };
    let staging = gpu.buffer(&Vec::from_iter(noise(seed, words).iter().map(|word| word & mask)))?;
    let image = gpu.image(info)?;
    // SAFETY: both objects outlive the submission.
    gpu.submit(|device, commands| unsafe {
        device.cmd_copy_buffer_to_image(commands, *staging.handle, *image.handle, GENERAL, &regions)
    })?;
    Ok(image)
}

/// All of an image's bytes.
pub fn contents(gpu: &Gpu, image: &Image) -> Result<Vec<u32>> {
    let (regions, words) = all_regions(&image.info);
    let staging = gpu.buffer(&vec![0; words])?;
    // SAFETY: both objects outlive the submission.
    gpu.submit(|device, commands| unsafe {
        device.cmd_copy_image_to_buffer(commands, *image.handle, GENERAL, *staging.handle, &regions)
    })?;
    Ok(staging.words())
}

/// The texels of a sampled 2D image's first level, as a shader sees them.
pub fn texels(gpu: &Gpu, image: &Image) -> Result<Vec<u32>> {
    let prefix = image.info.format.prefix();
    let spirv = shader(
        "comp",
        &format!(
            "layout(binding = 0) uniform {prefix}sampler2D image;
         layout(binding = 1) buffer Texels {{ {prefix}vec4 texels[]; }};
         void main() {{
             uvec2 at = gl_GlobalInvocationID.xy;
             texels[at.y * textureSize(image, 0).x + at.x] = texelFetch(image, ivec2(at), 0);
         }}"
        ),
    );
    let [width, height] = image.info.size;
    let (output, sampler) =
        (gpu.buffer(&vec![0; (4 * width * height) as usize])?, gpu.sampler(vk::Filter::NEAREST)?);
    let resources = [Resource::Sampled(image, *sampler), Resource::Storage(&output)];
    gpu.run(&Compute {
        spirv: &spirv,
        resources: &resources,
        groups: [width, height, 1],
        ..Compute::default()
    })?;
    Ok(output.words())
}
