// Built with denormal singles flushed, which brings in v_mad_f32 and switches of the float mode.
#include "prelude.h"

INLINE float flushed(float x) { return as_uint(x) & 0x7f800000 ? x : F(as_uint(x) & 0x80000000); }
#define FLUSHED(x) ON_GPU(x, flushed(x))

KERNEL(flushed_arithmetic) {
    START;
    float x = FLUSHED(F(a)), y = FLUSHED(F(b)), z = FLUSHED(F(c));
    PUTF(FLUSHED(x + y)); PUTF(FLUSHED(x * 0.125f)); PUTF(FLUSHED(FLUSHED(x * y) + z)); PUT(x < y);
    PUTF(FLUSHED(FLUSHED(z * 12.5f) + y)); PUTF(FLUSHED(FLUSHED(y * z) + 3.75f));
}

KERNEL(flushed_division) { START; PUTF(MODERATE(a) / MODERATE(b)); PUTF(FLUSHED(MODERATE(c) / FLUSHED(F(b)))); }

KERNEL(mixed_widths) {
    START;
    half2 x = as_half2(a | 0x04000400), y = as_half2(b | 0x04000400);
    PUTF((float)x.x * (float)y.y + MODERATE(c));
    PUTF(-(float)x.y * MODERATE(b) + __builtin_fabsf((float)y.x));
}
