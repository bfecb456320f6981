#version 450
// Sums an array: first within each subgroup, then across the workgroup, then with one atomic.
#extension GL_KHR_shader_subgroup_arithmetic : require

layout(local_size_x = 256) in;
layout(constant_id = 0) const uint SCALE = 1;
layout(push_constant) uniform Push { uint count; };
layout(binding = 0) readonly buffer Input { uint values[]; };
layout(binding = 1) buffer Output { uint total; };

shared uint partial[64];

void main() {
    uint i = gl_GlobalInvocationID.x;
    uint sum = subgroupAdd(i < count ? values[i] * SCALE : 0);
    if (subgroupElect()) partial[gl_SubgroupID] = sum;
    barrier();
    if (gl_LocalInvocationIndex == 0) {
        for (uint k = 1; k < gl_NumSubgroups; k++) sum += partial[k];
        atomicAdd(total, sum);
    }
}
