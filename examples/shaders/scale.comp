#version 450
// The shader that docs/architecture.md follows through the passes.
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint count; float factor; };
layout(binding = 0) buffer Values { float values[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < count) values[i] = clamp(values[i] * factor + 0.5, 0, 1);
}
