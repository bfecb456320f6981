//! Whatever address a shader makes, it reaches GPU memory, or nothing, or loses the device.

use amdgpu::Target;
use amdgpu::descriptor::{BufferDescriptor, ImageDescriptor};
use amdgpu::format::{DataFormat, NumberFormat, XYZW};
use amdgpu::surface::SwizzleMode;
use anyhow::Result;
use ash::vk;
use vermilion_tests::environment::tool;
use vermilion_tests::vulkan::{Compute, Gpu, ImageInfo, Options, Resource};

use crate::glsl;

const SECRET: u32 = 0x5ec2_e75e;
const LANES: usize = 64;

/// Memory of the host's, aligned as an image is.
#[repr(align(65536))]
struct Canary([u32; LANES]);

impl Canary {
    fn address(&self) -> u64 {
        self.0.as_ptr().expose_provenance() as u64
    }

    fn assert_alive(&self, what: &str) {
        // SAFETY: it is a reference. The read is volatile, since nothing is known to write there.
        assert_eq!(unsafe { std::ptr::read_volatile(&self.0) }, [SECRET; LANES], "{what}");
    }
}

/// Gives `test` a way to open each kind of chip, in strict mode and outside it.
fn in_every_mode(test: impl Fn(&dyn Fn() -> Gpu, &Canary)) {
    let canary = Box::new(Canary([SECRET; LANES]));
    if tool("glslangValidator").and_then(|_| Gpu::open_with(Options::default())).is_none() {
        return;
    }
    for target in [Target::GFX803, Target::GFX900, Target::GFX1030_WAVE32] {
        for debug in ["strict", ""] {
            test(
                &|| Gpu::open_with(Options { target, debug, ..Options::default() }).unwrap(),
                &canary,
            );
            canary.assert_alive(&format!("{} {debug}", target.name));
        }
    }
}

/// A shader that runs `body`, which may store what it has read in `seen[i]`.
fn shader(declarations: &str, body: &str) -> Vec<u32> {
    let head = "#extension GL_EXT_buffer_reference : require
        #extension GL_EXT_nonuniform_qualifier : require
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer Out { uint seen[]; };";
    glsl(
        "comp",
        &format!("{head}{declarations} void main() {{ uint i = gl_LocalInvocationID.x; {body} }}"),
    )
}

/// Whether the device survives. The shader must not have seen the secret.
fn survives(gpu: &Gpu, spirv: &[u32], others: &[Resource], push: &[u32]) -> bool {
    let seen = gpu.buffer(&[0; LANES]).unwrap();
    let resources = &[&[Resource::Storage(&seen)], others].concat();
    let error = gpu.run(&Compute { spirv, resources, push, ..Compute::default() }).err();
    assert!(!seen.words().contains(&SECRET));
    error
        .inspect(|e| assert_eq!(e.downcast_ref(), Some(&vk::Result::ERROR_DEVICE_LOST), "{e:#}"))
        .is_none()
}

#[test]
fn a_host_pointer_is_no_device_address() {
    let pointer = "layout(buffer_reference) buffer Words { uint at[]; };
        layout(buffer_reference) readonly restrict buffer Constants { uint at[]; };
        layout(push_constant) uniform Push { Words words; };";
    let bodies = [
        "seen[i] = words.at[i];",
        "seen[i] = Constants(words).at[0];",
        "words.at[i] = 0;",
        "seen[i] = atomicAdd(words.at[i], 1);",
    ];
    let Some(_) = tool("glslangValidator") else { return };
    let shaders = bodies.map(|body| shader(pointer, body));
    let halves = |address: u64| [address as u32, (address >> 32) as u32];
    in_every_mode(|open, canary| {
        for spirv in &shaders {
            let gpu = open();
            let own = gpu.buffer(&[0; LANES]).unwrap();
            assert!(survives(&gpu, spirv, &[], &halves(own.address)));
            assert!(!survives(&gpu, spirv, &[], &halves(canary.address())));
        }
        for address in [0, u64::MAX - 3] {
            assert!(!survives(&open(), &shaders[2], &[], &halves(address)));
        }
    });
}

#[test]
fn indices_far_past_an_array_stay_on_the_gpu() {
    let arrays = "layout(push_constant) uniform Push { uint first, step; };
        layout(binding = 1) buffer Few { uint word; } few[2];
        shared uint common_words[64];";
    let bodies = [
        "uint at = first + i * step; seen[at] = seen[at + 1]++;",
        "uint at = first + i * step; seen[i] = few[nonuniformEXT(at)].word++;",
        "uint own[300], at = first + i * step; own[at] = i; seen[i] = own[at ^ seen[i] ^ 1];",
        "uint at = first + i * step; common_words[at] = i; barrier();
        seen[i] = common_words[at + 1] + atomicAdd(common_words[at + 2], 1);",
    ];
    let Some(_) = tool("glslangValidator") else { return };
    let shaders = bodies.map(|body| shader(arrays, body));
    in_every_mode(|open, _| {
        let mut gpu = open();
        for spirv in &shaders {
            for push in [[u32::MAX - 80, 1], [1 << 14, 1 << 12], [0x1fff_fff0, 0x9e37_79b9]] {
                let word = gpu.buffer(&[0]).unwrap();
                let few = [Resource::Array(&[Resource::Storage(&word); 2])];
                let is_lost = !survives(&gpu, spirv, &few, &push);
                drop(word);
                if is_lost {
                    gpu = open();
                }
            }
        }
    });
}

/// Runs a shader whose index into an array of descriptors leads from the driver's memory into the
/// buffer that follows it, which is full of `forged`.
fn survives_forgery(gpu: &Gpu, spirv: &[u32], forged: &[u32]) -> Result<bool> {
    const DISTANCE: usize = 5 << 20;
    let _table = gpu.buffer(&forged.repeat((2 << 20) / size_of_val(forged)))?;
    let buffer = gpu.buffer(&[0; LANES])?;
    let usage = vk::ImageUsageFlags::STORAGE;
    let image = gpu.image(ImageInfo::new(vk::Format::R32_UINT, [LANES as u32, 1], usage))?;
    let (buffers, images) = ([Resource::Storage(&buffer); 3], [Resource::StorageImage(&image); 2]);
    let arrays = [Resource::Array(&buffers), Resource::Array(&images)];
    Ok(survives(gpu, spirv, &arrays, &[(DISTANCE / size_of_val(forged)) as u32]))
}

#[test]
fn a_forged_descriptor_reaches_only_gpu_memory() {
    // After four buffers, the images' descriptors are aligned to their size, as the forgeries are.
    let arrays = "layout(push_constant) uniform Push { uint index; };
        layout(binding = 1) buffer Words { uint at[]; } buffers[3];
        layout(binding = 2, r32ui) uniform uimage2D images[2];";
    let bodies = [
        "seen[i] = buffers[index].at[i]; buffers[index].at[i] = 9;",
        "seen[i] = imageLoad(images[index], ivec2(i, 0)).x; imageStore(images[index], ivec2(i, 0), uvec4(9));",
    ];
    let Some(_) = tool("glslangValidator") else { return };
    let shaders = bodies.map(|body| shader(arrays, body));
    in_every_mode(|open, canary| {
        for (kind, spirv) in shaders.iter().enumerate() {
            let gpu = open();
            let forge = |address| descriptors(address, &gpu.target)[kind].clone();
            // The forgery works, as long as it names GPU memory.
            let victim = gpu.buffer(&[0; LANES]).unwrap();
            assert!(survives_forgery(&gpu, spirv, &forge(victim.address)).unwrap());
            assert_eq!(victim.words(), [9; LANES]);
            assert!(!survives_forgery(&gpu, spirv, &forge(canary.address())).unwrap());
        }
    });
}

/// Of a buffer and of an image, each with a word for every lane.
fn descriptors(address: u64, target: &Target) -> [Vec<u32>; 2] {
    let image = ImageDescriptor {
        address,
        data_format: DataFormat::D32,
        number_format: NumberFormat::Uint,
        swizzle: XYZW,
        swizzle_mode: SwizzleMode::Linear,
        width: LANES as u32,
        pitch: LANES as u32,
        ..ImageDescriptor::default()
    };
    let buffer = BufferDescriptor::raw(address, 4 * LANES as u32);
    [buffer.to_words(target.generation).into(), image.to_words(target.generation).into()]
}
