#version 460
#extension GL_AMD_shader_trinary_minmax : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require

// What a lane reads. The floats are multiples of a quarter, so short sums and products are exact.
struct Lane {
    uint a, b, c, d;
    float x, y, z;
    float odd; // Also NaNs and infinities.
    f16vec2 h, g;
    double p;
};
layout(binding = 0) readonly buffer Lanes { Lane lanes[]; };
layout(binding = 1) buffer Results { uint failed; float sum; uint counters[2]; uvec4 results[]; };
layout(binding = 2) buffer Words { uint words[]; };
layout(binding = 3) uniform sampler2D picture;
layout(push_constant) uniform Push { uint64_t u; uint s, t; };

#define i gl_LocalInvocationIndex
#define my lanes[i]
#define KEEP_DENORMALS spirv_execution_mode(capabilities = [4464], 4459, 32);
#define KEEP_SPECIALS spirv_execution_mode(capabilities = [4466], 4461, 32);

void put(uint value) { results[i].x = value; }
void put(int value) { put(uint(value)); }
void put(uvec2 value) { results[i].xy = value; }
void put(uint64_t value) { put(unpack32(value)); }
void put(float value) { put(floatBitsToUint(value)); }
void put(vec4 value) { results[i] = floatBitsToUint(value); }
void put(double value) { put(unpackDouble2x32(value)); }
void put(f16vec2 value) { put(packFloat2x16(value)); }
void put(float16_t value) { put(uint(float16BitsToUint16(value))); }
void check(bool holds) { if (!holds) failed = 1; }
