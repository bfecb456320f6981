//! The passes that only keep code safe are noticed when they are left out.

use vermilion_tests::generator::{Case, Judge, Party, Pipeline};
use vermilion_tests::shaders::glsl;
use vermilion_tests::vulkan::{Compute, Gpu, Options, Resource};

fn assert_noticed(debug: &'static str) {
    let mut judge = Judge::default();
    let mut cases = (0..400).map(|seed| Case::generate(Pipeline::Compute, seed));
    let failing = cases.find(|case| judge.check(case, &[Party::Simulator(debug)]).is_err());
    let failing = failing.unwrap_or_else(|| panic!("no program fails with {debug}"));
    judge.check(&failing, &[Party::Simulator("strict")]).expect("the omission is what fails");
}

#[test]
fn waits() {
    assert_noticed("strict,omit-waits");
}

#[test]
fn hazards() {
    assert_noticed("strict,omit-hazards");
}

/// Each workgroup looks at all parts, which its cache may keep, and then adds its own. The last to
/// finish must see them all.
#[test]
fn memory_legalizer() {
    const GROUPS: u32 = 64;
    let source = "#version 450
        #extension GL_KHR_memory_scope_semantics : require
        #pragma use_vulkan_memory_model
        layout(binding = 0) nonprivate buffer Memory { uint sum, finished, early, parts[]; };
        uint total() {
            uint all = 0;
            for (uint group = 0; group < gl_NumWorkGroups.x; group++) all += parts[group];
            return all;
        }
        void main() {
            atomicOr(early, total());
            parts[gl_WorkGroupID.x] = gl_WorkGroupID.x + 1;
            const int order = gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible;
            uint before = atomicAdd(finished, 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, order);
            if (before + 1 == gl_NumWorkGroups.x) sum = total();
        }";
    let sum = |debug| {
        let (spirv, gpu) =
            (glsl("comp", source)?, Gpu::open_with(Options { debug, ..Options::default() })?);
        let memory = gpu.buffer(&[0; 3 + GROUPS as usize]).unwrap();
        let resources = &[Resource::Storage(&memory)];
        let ran = gpu.run(&Compute {
            spirv: &spirv,
            resources,
            groups: [GROUPS, 1, 1],
            ..Compute::default()
        });
        Some(ran.ok().map(|()| memory.words()[0]))
    };
    let Some(legalized) = sum("strict") else { return };
    assert_eq!(legalized, Some(GROUPS * (GROUPS + 1) / 2));
    assert_ne!(sum("strict,omit-memory-legalizer"), Some(legalized));
}
