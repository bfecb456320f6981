// Floats of each width. Kernels whose names start with `inexact` may differ a little from the host.

#define BASICS(put, x, y, z)                                                                      \
    put(x + y); put(x - z); put(x * y); put(FMA(x, y, z)); put(FMA(-x, __builtin_elementwise_abs(y), -z)); \
    put(-__builtin_elementwise_abs(x) * z); put(__builtin_elementwise_copysign(x, z))

#define ROUNDINGS(put, x)                                                                         \
    put(__builtin_elementwise_floor(x)); put(__builtin_elementwise_ceil(x));                     \
    put(__builtin_elementwise_trunc(x)); put(__builtin_elementwise_roundeven(x))

#define ORDERINGS(x, y)                                                                           \
    PUT((x < y) | (x <= y) << 1 | (x == y) << 2 | (x != y) << 3 | (x > y) << 4 | (x >= y) << 5); \
    PUT(!(x < y) ? a : b); PUT(!(x >= y) ? a : c); PUT(__builtin_islessgreater(x, y));           \
    PUT(__builtin_isunordered(x, y)); PUT(__builtin_isfpclass(x, 0x2a4)); PUT(__builtin_isfpclass(y, 0x159))

KERNEL(singles) { START; BASICS(PUTF, F(a), F(b), F(c)); ROUNDINGS(PUTF, F(a)); ROUNDINGS(PUTF, MODERATE(b)); }
KERNEL(doubles) { START; BASICS(PUTD, D(a, b), D(b, c), D(c, a)); ROUNDINGS(PUTD, D(a, b)); }
KERNEL(halves) { START; BASICS(PUTH, H(a), H(b >> 16), H(c)); ROUNDINGS(PUTH, H(a >> 16)); }
KERNEL(float_comparisons) { START; ORDERINGS(F(a), F(b)); ORDERINGS(D(a, b), D(a, c)); ORDERINGS(H(a >> 16), H(c)); }

KERNEL(float_extremes) {
    START;
    float x = MODERATE(a), y = MODERATE(b), z = MODERATE(c), quiet = F(c) * 3.0f;
    PUTF(__builtin_fminf(x, quiet)); PUTF(__builtin_fmaxf(quiet, y));
    PUTF(__builtin_fminf(__builtin_fminf(x, y), z)); PUTF(__builtin_fmaxf(__builtin_fmaxf(-x, y), z));
    PUTF(__builtin_fminf(__builtin_fmaxf(x * 0.01f, 0.0f), 1.0f));
    PUTF(__builtin_fminf(__builtin_fmaxf(y + z, -2.0f), 4.0f));
    PUTD(__builtin_fmin((double)x, D(a, b) * 3.0));
}

KERNEL(packed_halves) {
    START;
    half2 x = as_half2(a), y = as_half2(b), z = as_half2(c);
    half2 results[] = {x + y.yx, x * -z, FMA(x, y, z.xx), y - z, x * 2.0h};
    for (int i = 0; i < 5; i++) { PUTH(results[i].x); PUTH(results[i].y); }
}

KERNEL(single_division) { START; PUTF(F(a) / F(b)); PUTF(MODERATE(a) / MODERATE(c)); PUTF(1.0f / F(c)); }
KERNEL(double_division) { START; PUTD(D(a, b) / D(b, c)); PUTD((double)MODERATE(a) / MODERATE(c)); }
KERNEL(square_roots) { START; PUTF(__builtin_sqrtf(F(a))); PUTF(__builtin_sqrtf(F(b >> 1))); PUTD(__builtin_sqrt(D(a, c >> 1))); }

KERNEL(from_integers) {
    START;
    PUTF((float)a); PUTF((float)(int)b); PUTD((double)a); PUTD((double)(int)c); PUTH((half)(short)a);
    PUTH((half)(ushort)b); PUTF((float)WIDE(a, b)); PUTD((double)(long)WIDE(b, c));
}

KERNEL(to_integers) {
    START;
    float x = MODERATE(a);
    PUT((int)(x * 1e7f)); PUT((uint)(__builtin_fabsf(x) * 3e7f)); PUT((int)((double)x * 1e6));
    PUT((uint)((double)x * x)); PUT((short)(half)x); PUT64((long)(x * 1e15f)); PUT64((long)((double)x * 1e15));
}

KERNEL(between_widths) {
    START;
    PUTH((half)F(a)); PUTH((half)MODERATE(b)); PUTF((float)H(b)); PUTF((float)H(c >> 16)); PUTD((double)F(c));
    PUTF((float)D(a, b)); PUTF((float)D(a, b >> 4 | 0x38000000));
    PUT(as_uint((half2)((half)MODERATE(a), (half)MODERATE(c))));
}

KERNEL(exponents) {
    START;
    int exponent, by = (int)b >> 23;
    float x = F(a & ~0x800000);
    PUTF(__builtin_ldexpf(F(a), by)); PUTD(__builtin_ldexp(D(a, c), 8 * by));
    PUTF(__builtin_frexpf(x, &exponent)); PUT(exponent);
    PUTD(__builtin_frexp(D(b, c & ~0x100000), &exponent)); PUT(exponent);
    float y = MODERATE(c);
    PUTF(ON_GPU(__builtin_amdgcn_fractf(y), y - __builtin_floorf(y)));
}

KERNEL(inexact_functions) {
    START;
    float x = MODERATE(a), y = __builtin_fabsf(MODERATE(b));
    PUTF(ON_GPU(__builtin_amdgcn_rcpf(x), 1.0 / x));
    PUTF(ON_GPU(__builtin_amdgcn_rsqf(y), 1.0 / __builtin_sqrt(y)));
    PUTF(ON_GPU(__builtin_amdgcn_sqrtf(y), __builtin_sqrt(y)));
    PUTF(ON_GPU(__builtin_amdgcn_exp2f(x * 0.5f), __builtin_exp2(x * 0.5)));
    PUTF(ON_GPU(__builtin_amdgcn_logf(y), __builtin_log2(y)));
    PUTF(ON_GPU(__builtin_amdgcn_sinf(x), __builtin_sin(x * 2.0 * M_PI)));
    PUTF(ON_GPU(__builtin_amdgcn_cosf(x), __builtin_cos(x * 2.0 * M_PI)));
}

// The host rounds towards zero by stepping back from a nearest result that lies too far out.
INLINE float towards_zero(double exact) {
    float nearest = exact;
    return F(as_uint(nearest) - (__builtin_fabs(nearest) > __builtin_fabs(exact)));
}

INLINE float product_towards_zero(float x, float y) {
#ifdef __AMDGCN__
    float product;
    __asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 3\n s_nop 1\n v_mul_f32 %0, %1, %2\n"
                   "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0\n s_nop 1"
                   : "=v"(product) : "v"(x), "v"(y));
    return product;
#else
    return towards_zero((double)x * y);
#endif
}

KERNEL(rounding_modes) {
    START;
    PUTF(product_towards_zero(F(a), F(b)));
    half nearest = F(c);
    ushort truncated = as_ushort(nearest) - (__builtin_fabsf(nearest) > __builtin_fabsf(F(c)));
    PUTH(ON_GPU(as_half2(__builtin_amdgcn_cvt_pkrtz(0.0f, F(c))).y, as_half(truncated)));
}
