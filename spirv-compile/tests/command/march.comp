#version 450
// Marches a ray through some spheres, and shades what it hits.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) uniform writeonly image2D picture;
layout(binding = 1) readonly buffer Scene { vec4 spheres[]; };
layout(binding = 2) uniform sampler2D sky;
layout(push_constant) uniform Frame { mat4 camera; uint count; uint steps; };

float nearest(vec3 at) {
    float best = 1e9;
    for (uint i = 0; i < count; i++) {
        vec4 sphere = spheres[i];
        if (sphere.w <= 0.0) continue;
        best = min(best, length(at - sphere.xyz) - sphere.w);
    }
    return best;
}

void main() {
    vec2 uv = vec2(gl_GlobalInvocationID.xy) / vec2(imageSize(picture));
    vec3 ray = normalize(mat3(camera) * vec3(uv * 2.0 - 1.0, 1.0));
    vec3 at = camera[3].xyz;
    vec4 taps[7];
    for (int i = 0; i < 7; i++) taps[i] = textureLod(sky, ray.xy, float(i));
    vec4 colour = taps[0];
    for (uint step = 0; step < steps; step++) {
        float gap = nearest(at);
        if (gap < 0.001) {
            colour = vec4(0.0);
            for (int i = 1; i < 7; i++) colour += taps[i] * sin(at.x * float(i));
            break;
        } else if (gap > 100.0) {
            colour *= textureLod(sky, at.xz, 0.0);
            break;
        }
        at += ray * gap;
    }
    imageStore(picture, ivec2(gl_GlobalInvocationID.xy), colour);
}
