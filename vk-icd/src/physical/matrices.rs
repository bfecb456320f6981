//! The cooperative matrices that a chip multiplies.

use amdgpu::Target;
use ash::vk::{self, ComponentTypeKHR as Type};

use super::PhysicalDevice;
use crate::Result;
use crate::ffi::newer::{COMPONENT_TYPE_BFLOAT16, COMPONENT_TYPES_FLOAT8};
use crate::ffi::{List, Wanted};

const SIDE: u32 = 16;

/// Gfx11 has the instructions too, but they do not round as Vulkan asks.
pub(super) fn has_bfloat16(target: &Target) -> bool {
    target.has_matrix_products && target.has_float8
}

pub fn products(
    physical: &PhysicalDevice,
    list: List<vk::CooperativeMatrixPropertiesKHR>,
) -> Result {
    let target = &physical.chip.target;
    let pairs = |[a, b]: [Type; 2]| [[a, a], [a, b], [b, a], [b, b]];
    // The factors, the sum, and whether that saturates.
    let mut all = Vec::new();
    if target.has_float8 {
        all.extend(pairs(COMPONENT_TYPES_FLOAT8).map(|factors| (factors, Type::FLOAT32, false)));
    }
    for (half, is_present) in
        [(Type::FLOAT16, true), (COMPONENT_TYPE_BFLOAT16, has_bfloat16(target))]
    {
        all.extend(
            [half, Type::FLOAT32].map(|sum| ([half; 2], sum, false)).iter().filter(|_| is_present),
        );
    }
    for factors in pairs([Type::UINT8, Type::SINT8]) {
        // The chip saturates only to the signed range. Khronos' suite crashes if the list ends with such a one.
        let sums = [(Type::SINT32, true), (Type::SINT32, false), (Type::UINT32, false)];
        all.extend(sums.map(|(sum, saturates)| (factors, sum, saturates)));
    }
    all.retain(|_| target.has_matrix_products);
    list.fill_with(all, |wanted: &mut Wanted<_>, ([a, b], sum, saturates)| {
        [wanted.m_size, wanted.n_size, wanted.k_size] = [SIDE; 3];
        [wanted.a_type, wanted.b_type, wanted.c_type, wanted.result_type] = [a, b, sum, sum];
        wanted.saturating_accumulation = saturates.into();
        wanted.scope = vk::ScopeKHR::SUBGROUP;
    })
}
