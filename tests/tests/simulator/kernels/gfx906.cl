// What gfx906 adds to gfx900.
#include "prelude.h"

KERNEL(fused) {
    START;
    half2 x = as_half2(a);
    PUTF(FMA(F(a), F(b), F(c))); PUTF(FMA((float)x.y, -MODERATE(b), (float)x.x)); PUT(~(a ^ b));
}

INLINE long dot(uint a, uint b, int bits, bool is_signed) {
    long sum = 0;
    for (int shift = 0; shift < 32; shift += bits)
        sum += is_signed ? (long)((int)(a << shift) >> 32 - bits) * ((int)(b << shift) >> 32 - bits)
                         : (long)(a << shift >> 32 - bits) * (b << shift >> 32 - bits);
    return sum;
}

#define SIGNED_SATURATED(sum) CLAMP((sum) + (int)c, (long)INT_MIN, (long)INT_MAX)

KERNEL(dot_products) {
    START;
    PUT(ON_GPU(__builtin_amdgcn_sdot2(as_short2(a), as_short2(b).yx, c, true),
               SIGNED_SATURATED(dot(a, b << 16 | b >> 16, 16, true))));
    PUT(ON_GPU(__builtin_amdgcn_udot2(as_ushort2(a), as_ushort2(b), c, false), dot(a, b, 16, false) + c));
    PUT(ON_GPU(__builtin_amdgcn_sdot4(a, b, c, true), SIGNED_SATURATED(dot(a, b, 8, true))));
    PUT(ON_GPU(__builtin_amdgcn_udot4(a, b, c, true), MIN(dot(a, b, 8, false) + c, (long)UINT_MAX)));
    PUT(ON_GPU(__builtin_amdgcn_sdot8(a, b, c, false), dot(a, b, 4, true) + c));
    PUT(ON_GPU(__builtin_amdgcn_udot8(a, b, c, false), dot(a, b, 4, false) + c));
    // Small integers, since how this one rounds is not documented.
    half2 x = (half2)((char)a, (char)b), y = (half2)((char)c, a >> 24);
    PUTF(ON_GPU(__builtin_amdgcn_fdot2(x, y, 0.5f, false), (float)x.x * y.x + (float)x.y * y.y + 0.5f));
}
