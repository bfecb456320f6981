//! Storage images of every dimension.

use ash::vk::{self, Format, ImageViewType as View};
use vermilion_tests::vulkan::{Compute, ImageInfo, Resource};

use super::support::*;

#[test]
fn every_dimension_is_loaded_stored_and_measured() {
    let Some(pair) = Pair::on_every_chip() else { return };
    for (glsl_type, view_type, [width, height, depth], layers, at) in [
        ("1D", View::TYPE_1D, [37, 1, 1], 1, "id.x"),
        ("1DArray", View::TYPE_1D_ARRAY, [21, 1, 1], 3, "id.xz"),
        ("2D", View::TYPE_2D, [13, 6, 1], 1, "id.xy"),
        ("2DArray", View::TYPE_2D_ARRAY, [5, 7, 1], 3, "id"),
        ("3D", View::TYPE_3D, [6, 3, 5], 1, "id"),
        ("Cube", View::CUBE, [3, 3, 1], 6, "id"),
        ("CubeArray", View::CUBE_ARRAY, [3, 3, 1], 12, "id"),
    ] {
        let source = format!(
            "layout(binding = 0, r32ui) coherent uniform uimage{glsl_type} image;
             int joined(int size) {{ return size; }}
             int joined(ivec2 size) {{ return size.x | size.y << 8; }}
             int joined(ivec3 size) {{ return joined(size.xy) | size.z << 16; }}
             void main() {{
                 ivec3 id = ivec3(gl_GlobalInvocationID);
                 imageStore(image, {at}, imageLoad(image, {at}) ^ joined(imageSize(image)));
                 memoryBarrierImage();
                 imageAtomicAdd(image, {at}, joined(id));
             }}"
        );
        let spirv = &shader("comp", &source);
        let info = ImageInfo::new(Format::R32_UINT, [width, height], vk::ImageUsageFlags::STORAGE);
        pair.agree(glsl_type, |gpu| {
            let image = random_image(gpu, ImageInfo { view_type, depth, layers, ..info }, 5)?;
            let (resources, groups) =
                (&[Resource::StorageImage(&image)], [width, height, depth * layers]);
            gpu.run(&Compute { spirv, resources, groups, ..Compute::default() })?;
            contents(gpu, &image)
        });
    }
}
