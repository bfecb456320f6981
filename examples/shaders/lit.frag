#version 450
// A textured surface under one light, with an alpha test.

layout(push_constant) uniform Light { vec3 direction; float ambient; };
layout(binding = 1) uniform sampler2D albedo;
layout(location = 0) in vec3 normal;
layout(location = 1) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    vec4 texel = texture(albedo, uv);
    if (texel.a < 0.5) discard;
    float light = ambient + max(dot(normalize(normal), direction), 0.0);
    color = vec4(texel.rgb * light, 1.0);
}
