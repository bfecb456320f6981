//! Y′CbCr images, and the samplers that convert them.

use anyhow::Result;
use ash::vk::{self, ImageAspectFlags as Aspect};
use spirv_compile::state_file::StateFile;
use spirv_compile::{Binding, Conversion, Layout, Options, Place, Source};
use vermilion_tests::vulkan::{Gpu, ImageInfo, Resource};

use super::{DRAWING_CHIPS, computed, glsl, words_of};
use crate::on_newer_chip;

const WIDTH: usize = 8;
/// Each plane has this row twice, or if it is halved once.
const LUMA: [u8; WIDTH] = [16, 235, 81, 145, 41, 210, 106, 170];
const CB: [u8; WIDTH / 2] = [128, 90, 240, 54];
const CR: [u8; WIDTH / 2] = [128, 240, 110, 34];

/// The colours at the centres of the first row's texels.
fn sampled(
    gpu: &Gpu,
    format: vk::Format,
    planes: &[&[u8]],
    x_chroma_offset: vk::ChromaLocation,
) -> Result<Vec<f32>> {
    let info = vk::SamplerYcbcrConversionCreateInfo::default()
        .format(format)
        .ycbcr_model(vk::SamplerYcbcrModelConversion::YCBCR_601)
        .ycbcr_range(vk::SamplerYcbcrRange::ITU_NARROW)
        .chroma_filter(vk::Filter::LINEAR)
        .x_chroma_offset(x_chroma_offset);
    // SAFETY: `info` outlives the call.
    let conversion = gpu.own(unsafe { gpu.device.create_sampler_ycbcr_conversion(&info, None)? });
    let mut converts = vk::SamplerYcbcrConversionInfo::default().conversion(*conversion);
    let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::LINEAR)
        .min_filter(vk::Filter::LINEAR)
        .address_mode_u(edge)
        .address_mode_v(edge)
        .address_mode_w(edge)
        .push_next(&mut converts);
    // SAFETY: `info` outlives the call.
    let sampler = gpu.own(unsafe { gpu.device.create_sampler(&info, None)? });

    let info = ImageInfo::new(format, [WIDTH as u32, 2], vk::ImageUsageFlags::SAMPLED);
    let image = gpu.image(ImageInfo { conversion: *conversion, ..info })?;
    for (bytes, aspect) in planes.iter().zip([Aspect::PLANE_0, Aspect::PLANE_1, Aspect::PLANE_2]) {
        let staging = gpu.buffer(&words_of(bytes))?;
        let height = if aspect == Aspect::PLANE_0 { 2 } else { 1 };
        let region = vk::BufferImageCopy::default()
            .image_subresource(
                vk::ImageSubresourceLayers::default().aspect_mask(aspect).layer_count(1),
            )
            .image_extent(vk::Extent3D { width: WIDTH as u32 / 2 * height, height, depth: 1 });
        // SAFETY: both objects outlive the submission.
        gpu.submit(|device, commands| unsafe {
            device.cmd_copy_buffer_to_image(
                commands,
                *staging.handle,
                *image.handle,
                vk::ImageLayout::GENERAL,
                &[region],
            );
        })?;
    }
    let shader = glsl(
        "comp",
        "layout(local_size_x = 8) in;
        layout(binding = 0) buffer B { vec4 colours[]; };
        layout(binding = 1) uniform sampler2D video;
        void main() {
            uint x = gl_LocalInvocationIndex;
            colours[x] = textureLod(video, vec2((x + 0.5) / 8, 0.25), 0);
        }",
    );
    let words = computed(gpu, &shader, 4 * WIDTH, &[Resource::Converted(&image, *sampler)])?;
    Ok(words.into_iter().map(f32::from_bits).collect())
}

/// By the coefficients of BT.601. `first` is where in the row of luma the first chroma sample lies.
fn expected(x: usize, first: f32) -> [f32; 4] {
    let place = ((x as f32 - first) / 2.0).clamp(0.0, (CB.len() - 1) as f32);
    let [cb, cr] = [CB, CR].map(|row| {
        let [left, right] = [place.floor(), place.ceil()].map(|at| f32::from(row[at as usize]));
        (left + (right - left) * place.fract() - 128.0) / 224.0
    });
    let luma = (f32::from(LUMA[x]) - 16.0) / 219.0;
    [luma + 1.402 * cr, luma - 0.344136 * cb - 0.714136 * cr, luma + 1.772 * cb, 1.0]
}

#[test]
fn two_and_three_planes_become_colours_with_chroma_in_either_place() {
    let (luma, pairs) =
        ([LUMA; 2].concat(), Vec::from_iter(CB.into_iter().zip(CR).flat_map(<[u8; 2]>::from)));
    let formats: [(_, &[&[u8]]); 2] = [
        (vk::Format::G8_B8R8_2PLANE_420_UNORM, &[&luma, &pairs]),
        (vk::Format::G8_B8_R8_3PLANE_420_UNORM, &[&luma, &CB, &CR]),
    ];
    let locations = [(vk::ChromaLocation::COSITED_EVEN, 0.0), (vk::ChromaLocation::MIDPOINT, 0.5)];
    for target in DRAWING_CHIPS {
        on_newer_chip(target, |gpu| {
            for ((format, planes), (location, first)) in
                formats.into_iter().flat_map(|it| locations.map(|at| (it, at)))
            {
                let wanted = (0..WIDTH).flat_map(|x| expected(x, first));
                for (got, wanted) in sampled(gpu, format, planes, location)?.into_iter().zip(wanted)
                {
                    assert!(
                        (got - wanted).abs() < 0.002,
                        "{format:?}, {location:?}: {got} for {wanted}"
                    );
                }
            }
            Ok(())
        });
    }
}

#[test]
fn a_state_file_keeps_conversions() -> Result<()> {
    let spirv = std::fs::read(
        vermilion_tests::environment::repository().join("examples/shaders/reduce.comp.spv"),
    )?;
    let mut layout =
        Layout::new([Binding::new(0, 3, Place::Set { offset: 0, stride: 96, sampler_offset: 32 })]);
    layout.add_conversion(
        0,
        3,
        1,
        Conversion::new(2, [true, false], [[255.0 / 219.0, 0.0, -0.391, 1e-9]; 4]),
    );
    let mut options = Options::default();
    options.layout = Some(&layout);
    let file = StateFile::parse(&StateFile::describe(&[], &options).to_text())?;
    assert_eq!(file.pipeline(&[Source::new(&spirv)], &Options::default())?.0, layout);
    Ok(())
}
