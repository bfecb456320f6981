//! Libraries and shader objects draw what a whole pipeline does.

use anyhow::Result;
use ash::vk::{self, PipelineCreateFlags as Flag, ShaderStageFlags as Stage};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use vermilion_tests::vulkan::{Draw, Gpu, LIBRARY_PARTS, Resource, ShaderObjects};

use super::{FLOATS, covering, each_pixel, fragment, on_newer_drawing_chips};
use crate::{glsl, on_newer};

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

fn objects(
    gpu: &Gpu,
    code: &[(Stage, &[u8])],
    common: vk::ShaderCreateInfoEXT,
) -> Result<ShaderObjects, vk::Result> {
    ShaderObjects::new(gpu.shader_object_functions(), code, common)
}

fn code_of<'a>(draw: &'a Draw) -> Vec<(Stage, &'a [u8])> {
    draw.stages().map(|(stage, words)| (stage, bytemuck::cast_slice(words))).collect()
}

/// Draws with a whole pipeline, and then in each other way, and gives the colours.
fn in_every_way(
    gpu: &Gpu,
    draw: &Draw,
    record: impl Fn(&ash::Device, vk::CommandBuffer),
) -> Result<Vec<[u32; 4]>> {
    let whole = gpu.draw_with(draw, &record)?;
    let bindings = gpu.bindings(draw.resources)?;
    let keeping = Draw { flags: Flag::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT, ..*draw };
    let libraries = gpu.with_pipeline_info(&keeping, *bindings.layout, |info| {
        LIBRARY_PARTS.into_iter().map(|part| gpu.library(info, part)).collect::<Result<Vec<_>>>()
    })?;
    for flags in [Flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED, Flag::LINK_TIME_OPTIMIZATION_EXT] {
        let linked =
            gpu.link(&Vec::from_iter(libraries.iter().map(|it| **it)), *bindings.layout, flags)?;
        let frame = gpu.draw_with(draw, |device, commands| {
            // SAFETY: the command buffer is being recorded, and each structure outlives its call.
            unsafe { device.cmd_bind_pipeline(commands, GRAPHICS, *linked) };
            record(device, commands);
        })?;
        assert_eq!(frame, whole, "libraries, {flags:?}");
    }
    let sets = [*bindings.set_layout];
    for flags in [vk::ShaderCreateFlagsEXT::empty(), vk::ShaderCreateFlagsEXT::LINK_STAGE] {
        let common = vk::ShaderCreateInfoEXT::default().flags(flags).set_layouts(&sets);
        let compiled =
            objects(gpu, &code_of(draw), common.code_type(vk::ShaderCodeTypeEXT::SPIRV))?;
        let binaries = compiled.binaries()?;
        let binaries = Vec::from_iter(binaries.iter().map(|(stage, bytes)| (*stage, &bytes[..])));
        let loaded = objects(gpu, &binaries, common.code_type(vk::ShaderCodeTypeEXT::BINARY))?;
        for shaders in [compiled, loaded] {
            let frame = gpu.draw_with(draw, |device, commands| {
                shaders.bind(commands);
                shaders.set_state(commands, draw);
                record(device, commands);
            })?;
            assert_eq!(frame, whole, "shader objects, {flags:?}");
        }
    }
    Ok(whole.colours)
}

fn drawn_in_every_way(gpu: &Gpu, draw: &Draw) -> Result<Vec<[u32; 4]>> {
    // SAFETY: the command buffer is being recorded, and each structure outlives its call.
    in_every_way(gpu, draw, |device, commands| unsafe {
        device.cmd_draw(commands, draw.vertices, 1, 0, 0)
    })
}

#[test]
fn prologs_fetch_attributes_and_epilogs_export_what_blending_needs() {
    on_newer_drawing_chips(|gpu| {
        let inputs = "layout(location = 0) in vec4 bytes; layout(location = 5) in vec4 half_;
            layout(location = 2) flat out vec4 first; layout(location = 3) flat out vec4 second;";
        let vertex = covering(inputs, "first = bytes; second = half_;");
        let fragment = glsl(
            "frag",
            "layout(location = 2) flat in vec4 first; layout(location = 3) flat in vec4 second;
            layout(location = 0, index = 0) out vec4 a; layout(location = 0, index = 1) out vec4 b;
            void main() { if (gl_FragCoord.x > 4) discard; a = first; b = second; gl_FragDepth = 0.25; }",
        );
        let buffer = gpu.buffer(&[0x0403_0201, 0x3800, 0x0807_0605, 0x4000])?;
        let attribute = |location, format, offset| vk::VertexInputAttributeDescription {
            location,
            binding: 0,
            format,
            offset,
        };
        let blend = Draw::default()
            .blend
            .blend_enable(true)
            .src_color_blend_factor(vk::BlendFactor::SRC1_COLOR);
        let draw = Draw {
            vertex: &vertex,
            fragment: &fragment,
            buffers: &[vk::VertexInputBindingDescription {
                binding: 0,
                stride: 8,
                input_rate: vk::VertexInputRate::INSTANCE,
            }],
            attributes: &[
                attribute(0, vk::Format::R8G8B8A8_USCALED, 0),
                attribute(5, vk::Format::R16_SFLOAT, 4),
            ],
            format: FLOATS,
            blend: blend.src_alpha_blend_factor(vk::BlendFactor::SRC1_ALPHA),
            ..Draw::default()
        };
        // SAFETY: the command buffer is being recorded, and each structure outlives its call.
        let colours = in_every_way(gpu, &draw, |device, commands| unsafe {
            device.cmd_bind_vertex_buffers(commands, 0, &[*buffer.handle], &[0]);
            device.cmd_draw(commands, 3, 1, 0, 1);
        })?;
        let blended = [10.0, 0.0, 0.0, 8.0].map(f32::to_bits);
        assert_eq!(colours, each_pixel(|x, _| if x < 4 { blended } else { [0; 4] }));
        Ok(())
    });
}

/// A function that keeps an array in scratch memory, and gives `7 * index`.
const FROM_SCRATCH: &str = "layout(binding = 0) uniform Counts { uint count; };
    uint from_scratch(uint index) {
        uint all[300];
        for (uint i = 0; i < count; i++) all[i] = 7 * i;
        return all[index];
    }";

#[test]
fn merged_stages_meet_though_each_is_compiled_alone() {
    on_newer_drawing_chips(|gpu| {
        let vertex = format!(
            "{FROM_SCRATCH} layout(location = 0) in uint given;
            layout(location = 1) out uint unread; layout(location = 4) out uvec2 index;
            void main() {{ unread = 9; index = uvec2(gl_VertexIndex, from_scratch(given)); }}"
        );
        let control = format!(
            "{FROM_SCRATCH} layout(vertices = 2) out;
            layout(location = 4) in uvec2 index[];
            layout(location = 7) out uvec2 ends[]; layout(location = 2) patch out uint size;
            void main() {{
                ends[gl_InvocationID] = index[gl_InvocationID * (gl_PatchVerticesIn - 1)];
                size = from_scratch(gl_PatchVerticesIn);
                for (int i = 0; i < 4; i++) gl_TessLevelInner[i / 2] = gl_TessLevelOuter[i] = 1;
            }}"
        );
        let evaluation = "layout(quads) in;
            layout(location = 7) in uvec2 ends[]; layout(location = 2) patch in uint size;
            layout(location = 3) flat out uvec4 value;
            void main() {
                vec2 pixel = vec2(gl_PrimitiveID % 8, gl_PrimitiveID / 8) + gl_TessCoord.xy;
                gl_Position = vec4(pixel / 4 - 1, 0, 1);
                value = uvec4(ends[0].x, ends[gl_PatchVerticesIn - 1], size);
            }";
        let geometry = "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
            layout(location = 3) in uvec4 given[]; layout(location = 3) flat out uvec4 value;
            void main() {
                for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; value = given[i]; EmitVertex(); }
            }";
        let between = [
            (Stage::TESSELLATION_CONTROL, &glsl("tesc", &control)[..]),
            (Stage::TESSELLATION_EVALUATION, &glsl("tese", evaluation)),
            (Stage::GEOMETRY, &glsl("geom", geometry)),
        ];
        let (given, counts) = (gpu.buffer(&[3])?, gpu.buffer(&[40])?);
        for (stages, patch_vertices) in [(2, 3), (3, 32)] {
            let draw = Draw {
                vertex: &glsl("vert", &vertex),
                between: &between[..stages],
                fragment: &fragment("layout(location = 3) flat in uvec4 value;", "colour = value;"),
                resources: &[Resource::Uniform(&counts)],
                buffers: &[Default::default()],
                attributes: &[
                    vk::VertexInputAttributeDescription::default().format(vk::Format::R32_UINT)
                ],
                topology: vk::PrimitiveTopology::PATCH_LIST,
                patch_vertices,
                ..Draw::default()
            };
            // SAFETY: the command buffer is being recorded, and each structure outlives its call.
            let colours = in_every_way(gpu, &draw, |device, commands| unsafe {
                device.cmd_bind_vertex_buffers(commands, 0, &[*given.handle], &[0]);
                device.cmd_draw(commands, 64 * patch_vertices, 1, 0, 0);
            })?;
            let first = |x, y| (8 * y + x) * patch_vertices;
            assert_eq!(
                colours,
                each_pixel(|x, y| [
                    first(x, y),
                    first(x, y) + patch_vertices - 1,
                    21,
                    7 * patch_vertices
                ])
            );
        }
        Ok(())
    });
}

#[test]
fn a_fragment_shader_has_the_primitive_id_and_shuffles_before_its_epilog() {
    on_newer_drawing_chips(|gpu| {
        let vertex = "void main() {
            gl_Position = vec4((vec2(gl_VertexIndex % 8, gl_VertexIndex / 8) + 0.5) / 4 - 1, 0, 1);
            gl_PointSize = 1;
        }";
        let fragment = fragment(
            "#extension GL_KHR_shader_subgroup_shuffle : require",
            "colour = uvec4(gl_PrimitiveID, subgroupShuffle(gl_PrimitiveID + 1, gl_SubgroupInvocationID), 0, 0);",
        );
        let (topology, vertex) = (vk::PrimitiveTopology::POINT_LIST, &glsl("vert", vertex));
        let draw = Draw { vertex, fragment: &fragment, topology, vertices: 64, ..Draw::default() };
        assert_eq!(
            drawn_in_every_way(gpu, &draw)?,
            each_pixel(|x, y| [8 * y + x, 8 * y + x + 1, 0, 0])
        );
        Ok(())
    });
}

#[test]
fn a_library_finds_its_dynamic_buffers_without_the_other_sets() {
    // SAFETY: each structure outlives the call that reads it, and each object its use.
    on_newer(|gpu| unsafe {
        let device = &gpu.device;
        let ty = vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC;
        let binding = [vk::DescriptorSetLayoutBinding::default()
            .descriptor_type(ty)
            .descriptor_count(1)
            .stage_flags(Stage::ALL)];
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&binding);
        let set = gpu.own(device.create_descriptor_set_layout(&info, None)?);
        let layout = |sets: [vk::DescriptorSetLayout; 2]| -> Result<_> {
            let info = vk::PipelineLayoutCreateInfo::default()
                .flags(vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT);
            Ok(gpu.own(device.create_pipeline_layout(&info.set_layouts(&sets), None)?))
        };
        let none = vk::DescriptorSetLayout::null();
        let (whole, first, second) =
            (layout([*set; 2])?, layout([*set, none])?, layout([none, *set])?);
        let draw = Draw {
            vertex: &covering(
                "layout(set = 0, binding = 0) uniform A { uint a; }; layout(location = 0) flat out uint v;",
                "v = a;",
            ),
            fragment: &fragment(
                "layout(set = 1, binding = 0) uniform B { uint b; }; layout(location = 0) flat in uint v;",
                "colour = uvec4(v, b, 0, 0);",
            ),
            ..Draw::default()
        };
        let libraries = LIBRARY_PARTS.into_iter().zip([&whole, &first, &second, &whole]);
        let libraries = libraries.map(|(part, layout)| {
            gpu.with_pipeline_info(&draw, **layout, |info| gpu.library(info, part))
        });
        let libraries = libraries.collect::<Result<Vec<_>>>()?;
        let linked =
            gpu.link(&Vec::from_iter(libraries.iter().map(|it| **it)), *whole, Flag::empty())?;

        let sizes = [vk::DescriptorPoolSize { ty, descriptor_count: 1 }];
        let pool = gpu.own(device.create_descriptor_pool(
            &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
            None,
        )?);
        let bound = device.allocate_descriptor_sets(
            &vk::DescriptorSetAllocateInfo::default().descriptor_pool(*pool).set_layouts(&[*set]),
        )?[0];
        let buffer = gpu.buffer(&[10, 11, 12])?;
        let range = [vk::DescriptorBufferInfo::default().buffer(*buffer.handle).range(4)];
        device.update_descriptor_sets(
            &[vk::WriteDescriptorSet::default()
                .dst_set(bound)
                .descriptor_type(ty)
                .buffer_info(&range)],
            &[],
        );
        let plain = Draw { vertex: &covering("", ""), fragment: &fragment("", ""), ..draw };
        let frame = gpu.draw_with(&plain, |device, commands| {
            device.cmd_bind_pipeline(commands, GRAPHICS, *linked);
            device.cmd_bind_descriptor_sets(commands, GRAPHICS, *whole, 0, &[bound; 2], &[8, 4]);
            device.cmd_draw(commands, 3, 1, 0, 0);
        })?;
        assert_eq!(frame.colours, [[12, 11, 0, 0]; 64]);
        Ok(())
    });
}

#[test]
fn damaged_shader_binaries_are_refused() {
    on_newer(|gpu| {
        let common = vk::ShaderCreateInfoEXT::default();
        let vertex = covering("", "");
        let code = [(Stage::VERTEX, bytemuck::cast_slice(&vertex))];
        let (_, whole) = objects(gpu, &code, common.code_type(vk::ShaderCodeTypeEXT::SPIRV))?
            .binaries()?
            .remove(0);
        let load = |stage, bytes: &[u8]| {
            objects(gpu, &[(stage, bytes)], common.code_type(vk::ShaderCodeTypeEXT::BINARY)).err()
        };
        let refusal = Some(vk::Result::INCOMPATIBLE_SHADER_BINARY_EXT);
        assert_eq!(load(Stage::VERTEX, &whole), None);
        assert_eq!(load(Stage::FRAGMENT, &whole), refusal);
        let mut random = SmallRng::seed_from_u64(1);
        for _ in 0..2000 {
            assert_eq!(load(Stage::VERTEX, &damaged(&whole, &mut random)), refusal);
        }
        Ok(())
    });
}

#[test]
fn an_identifier_stands_for_a_module_that_a_cache_has_seen() {
    // SAFETY: each structure outlives the call that reads it, and each object its use.
    on_newer(|gpu| unsafe {
        let functions = ash::ext::shader_module_identifier::Device::new(&gpu.instance, &gpu.device);
        let cache = gpu.own(gpu.device.create_pipeline_cache(&Default::default(), None)?);
        let draw = Draw {
            vertex: &covering("", ""),
            fragment: &fragment("", "colour.x = 1;"),
            ..Draw::default()
        };
        gpu.with_pipeline_info(&draw, *gpu.bindings(&[])?.layout, |info| {
            let mut stages = std::slice::from_raw_parts(info.p_stages, 2).to_vec();
            let mut given = vk::ShaderModuleIdentifierEXT::default();
            (functions.fp().get_shader_module_identifier_ext)(
                gpu.device.handle(),
                stages[1].module,
                &mut given,
            );
            let mut named = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default()
                .identifier(given.identifier_as_slice());
            stages[1] = stages[1].module(vk::ShaderModule::null()).push_next(&mut named);
            let by_name = info.stages(&stages).flags(Flag::FAIL_ON_PIPELINE_COMPILE_REQUIRED);
            let refusal =
                gpu.create_pipeline(by_name, *cache).err().and_then(|it| it.downcast().ok());
            assert_eq!(refusal, Some(vk::Result::PIPELINE_COMPILE_REQUIRED));
            gpu.create_pipeline(info, *cache)?;
            gpu.create_pipeline(by_name, *cache).map(drop)
        })
    });
}

/// The structures of `VK_KHR_pipeline_binary`, which `ash` lacks: a type, a chain and three words.
#[repr(C)]
struct Tagged(u32, usize, [usize; 3]);

fn address<T>(value: &T) -> usize {
    std::ptr::from_ref(value).expose_provenance()
}

#[test]
fn a_pipeline_binary_stands_for_the_shaders_unless_it_is_damaged() {
    type Create = extern "system" fn(vk::Device, &Tagged, usize, &mut Tagged) -> vk::Result;
    type Read =
        extern "system" fn(vk::Device, &Tagged, &mut [u64; 7], &mut usize, *mut u8) -> vk::Result;
    type Destroy = extern "system" fn(vk::Device, usize, usize);
    // SAFETY: each structure outlives the call that reads it, and each object its use.
    on_newer(|gpu| unsafe {
        let device = gpu.device.handle();
        let function = |name: &std::ffi::CStr| {
            gpu.instance.get_device_proc_addr(device, name.as_ptr()).unwrap() as *const ()
        };
        let create =
            std::mem::transmute::<*const (), Create>(function(c"vkCreatePipelineBinariesKHR"));
        let read = std::mem::transmute::<*const (), Read>(function(c"vkGetPipelineBinaryDataKHR"));
        let destroy =
            std::mem::transmute::<*const (), Destroy>(function(c"vkDestroyPipelineBinaryKHR"));
        let binary_of = |source| {
            let mut handle = 0usize;
            let mut handles = Tagged(1000483009, 0, [1, (&raw mut handle).expose_provenance(), 0]);
            create(device, &Tagged(1000483001, 0, source), 0, &mut handles)
                .result()
                .map(|()| handle)
        };
        let bindings = gpu.bindings(&[])?;
        let plain =
            Draw { vertex: &covering("", ""), fragment: &fragment("", ""), ..Draw::default() };
        let saved = gpu.graphics_pipeline(
            &Draw { fragment: &fragment("", "colour = uvec4(7);"), ..plain },
            *bindings.layout,
        )?;
        let binary = binary_of([0, vk::Handle::as_raw(*saved) as usize, 0])?;
        let (mut key, mut whole, mut length) =
            ([1000483003, 0, 0, 0, 0, 0, 0], vec![0; 1 << 16], 1 << 16);
        read(
            device,
            &Tagged(1000483006, 0, [binary, 0, 0]),
            &mut key,
            &mut length,
            whole.as_mut_ptr(),
        )
        .result()?;
        whole.truncate(length);
        destroy(device, binary, 0);

        gpu.with_pipeline_info(&plain, *bindings.layout, |info| {
            let load = |bytes: &[u8]| {
                let data = [bytes.len(), bytes.as_ptr().expose_provenance()];
                let binary = binary_of([address(&[1, address(&key), address(&data)]), 0, 0])?;
                let given =
                    Tagged(1000483002, info.p_next.expose_provenance(), [1, address(&binary), 0]);
                let info =
                    vk::GraphicsPipelineCreateInfo { p_next: (&raw const given).cast(), ..info };
                let pipeline = gpu.create_pipeline(info, vk::PipelineCache::null());
                destroy(device, binary, 0);
                pipeline
            };
            let loaded = load(&whole)?;
            let frame = gpu.draw_with(&plain, |device, commands| {
                device.cmd_bind_pipeline(commands, GRAPHICS, *loaded);
                device.cmd_draw(commands, 3, 1, 0, 0);
            })?;
            assert_eq!(frame.colours, [[7; 4]; 64]);
            let mut random = SmallRng::seed_from_u64(2);
            assert!((0..20).all(|_| load(&damaged(&whole, &mut random)).is_err()));
            Ok(())
        })
    });
}

fn damaged(whole: &[u8], random: &mut SmallRng) -> Vec<u8> {
    let (mut damaged, at) = (whole.to_vec(), random.random_range(0..whole.len()));
    match random.random() {
        true => damaged.truncate(at),
        false => damaged[at] ^= random.random_range(1..=u8::MAX),
    }
    damaged
}

#[test]
fn a_fragment_shader_weighs_the_vertices_of_whichever_primitive_is_drawn() {
    use vk::PrimitiveTopology as Topology;
    on_newer_drawing_chips(|gpu| {
        if !gpu.offers(ash::khr::fragment_shader_barycentric::NAME) {
            return Ok(());
        }
        // The line runs along the first row.
        let vertex = "layout(location = 0) out uint index;
            void main() {
                index = gl_VertexIndex;
                gl_Position = vec4(vec2(index & 1, index >> 1) * 4 - vec2(1, 0.875), 0, 1);
            }";
        let fragment = fragment(
            "#extension GL_EXT_fragment_shader_barycentric : require
            layout(location = 0) pervertexEXT in uint index[];",
            "colour = uvec4(round(32 * gl_BaryCoordEXT), 100 * index[0] + 10 * index[1] + index[2]);",
        );
        let draw = Draw { vertex: &glsl("vert", vertex), fragment: &fragment, ..Draw::default() };
        assert_eq!(drawn_in_every_way(gpu, &draw)?[8 * 3 + 2], [21, 5, 6, 12]);
        let line = Draw { topology: Topology::LINE_LIST, ..draw };
        assert_eq!(drawn_in_every_way(gpu, &line)?[2], [27, 5, 0, 11]);
        Ok(())
    });
}
