//! Cooperative matrices.

use ash::khr::cooperative_matrix;
use vermilion_tests::matrices;
use vermilion_tests::vulkan::{Compute, Resource};

#[test]
fn halves_are_multiplied_into_floats() {
    super::on_newer_drawing_chips(|gpu| {
        assert_eq!(gpu.offers(cooperative_matrix::NAME), gpu.target.generation.major() >= 11);
        if gpu.offers(cooperative_matrix::NAME) {
            let ([a, b, c], expected) = matrices::operands();
            let buffers = [gpu.buffer(&a)?, gpu.buffer(&b)?, gpu.buffer(&c)?];
            let (spirv, resources) = (
                &matrices::product(gpu.subgroup_size())?,
                &buffers.each_ref().map(Resource::Storage),
            );
            gpu.run(&Compute { spirv, resources, ..Compute::default() })?;
            assert_eq!(buffers[2].words(), expected);
        }
        Ok(())
    });
}
