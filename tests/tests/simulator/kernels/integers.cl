// Scalar, vector, packed and SDWA integer instructions.

#define ARITHMETIC(x, y, z)                                                                       \
    PUT(x + y); PUT(x - y); PUT(x * y); PUT(x + y + z); PUT((x << 2) + y); PUT((x + y) << (z & 31)); \
    PUT((ulong)x * y >> 32); PUT((long)(int)x * (int)y >> 32); PUT((x ^ y) + z); PUT(x * 1234 + 77); \
    PUT(MIN(x, y)); PUT(MAX(x, y)); PUT(MIN((int)x, (int)y)); PUT(MAX((int)x, (int)y));          \
    PUT((int)x < 0 ? -x : x); PUT(x < y ? z : x); PUT((int)x >= (int)z ? y : 5)

#define LOGIC(x, y, z)                                                                            \
    PUT(x & ~y); PUT(x | ~z); PUT(~(x ^ y)); PUT(~(y & z)); PUT(~(y | z)); PUT(x & y | ~x & z);  \
    PUT(x | y | z); PUT(x & z | y); PUT(x << (y & 31) | z); PUT(x >> (y & 31));                  \
    PUT((int)x >> (y & 31)); PUT(x >> 5 & 0x7ff); PUT((int)(x << 7) >> 20); PUT((char)x);        \
    PUT((short)y); PUT(((1u << (x & 31)) - 1) << (y & 31)); PUT(x >> (y & 31) & (1u << (z & 31)) - 1)

#define COUNTS(x, y)                                                                              \
    PUT(__builtin_popcount(x) + y); PUT(x ? __builtin_clz(x) : -1); PUT(x ? __builtin_ctz(x) : -1); \
    PUT(__builtin_bitreverse32(x)); PUT(__builtin_bswap32(x)); PUT(__builtin_rotateright32(x, y)); \
    PUT(__builtin_clrsb(x)); PUT(__builtin_popcountl(WIDE(x, y)));                                \
    PUT(__builtin_clzl(WIDE(x | 1, y))); PUT(__builtin_ctzl(WIDE(x, y | 1u << 31)));              \
    PUT64(__builtin_bitreverse64(WIDE(x, y)))

#define LONGS(x, y, by)                                                                           \
    PUT64(x + y); PUT64(x - y); PUT64(x * y); PUT64(x << (by & 63)); PUT64(x >> (by & 63));      \
    PUT64((long)x >> (by & 63)); PUT64(MIN(x, y)); PUT64(MAX((long)x, (long)y)); PUT64(x & ~y);  \
    PUT64((long)(int)x * (int)by + y); PUT64((long)(x << 9) >> 30); PUT(x == y)

#define COMPARISONS(x, y) PUT((x < y) | (x <= y) << 1 | (x == y) << 2 | (x != y) << 3 | (x > y) << 4 | (x >= y) << 5)

KERNEL(vector_arithmetic) { START; ARITHMETIC(a, b, c); }
KERNEL(scalar_arithmetic) { START; ARITHMETIC(UNIFORM(0), UNIFORM(1), UNIFORM(2)); }
KERNEL(vector_logic) { START; LOGIC(a, b, c); }
KERNEL(scalar_logic) { START; LOGIC(UNIFORM(3), UNIFORM(4), UNIFORM(5)); }
KERNEL(vector_bit_counts) { START; COUNTS(a, b); }
KERNEL(scalar_bit_counts) { START; COUNTS(UNIFORM(6), UNIFORM(7)); }
KERNEL(vector_longs) { START; LONGS(WIDE(a, b), WIDE(c, a), c); }
KERNEL(scalar_longs) { START; LONGS(WIDE(UNIFORM(8), UNIFORM(9)), WIDE(UNIFORM(10), UNIFORM(11)), UNIFORM(12)); }

KERNEL(integer_comparisons) {
    START;
    COMPARISONS(a, b); COMPARISONS((int)a, (int)c); COMPARISONS((ushort)a, (ushort)b);
    COMPARISONS((short)b, (short)c); COMPARISONS(WIDE(a, b), WIDE(c, b));
    COMPARISONS((long)WIDE(a, b), (long)WIDE(b, c)); COMPARISONS(UNIFORM(0), UNIFORM(1));
    COMPARISONS((int)UNIFORM(2), -1000); COMPARISONS(UNIFORM(3), 40000u);
}

KERNEL(integer_division) {
    START;
    uint divisor = b >> (c & 31) | 1;
    int signed_divisor = (int)b >> (c & 31) & ~3 | 2;
    PUT(a / divisor); PUT(a % divisor); PUT((int)a / signed_divisor); PUT((int)a % signed_divisor);
    PUT(a / 7); PUT((int)a / -13); PUT(UNIFORM(0) / (UNIFORM(1) >> 9 | 1));
}

KERNEL(long_division) {
    START;
    ulong divisor = WIDE(b, c) >> (a & 63) & ~3ul | 2;
    PUT64(WIDE(a, b) / divisor); PUT64((long)WIDE(c, a) % (long)divisor);
}

KERNEL(products_of_24_bits) {
    START;
    uint x = a & 0xffffff, y = b & 0xffffff;
    int p = (int)(a << 8) >> 8, q = (int)(c << 8) >> 8;
    PUT(x * y + c); PUT((uint)p * q + b); PUT64((ulong)x * (c & 0xffffff)); PUT64((long)p * ((int)b >> 8));
}

KERNEL(three_way_extremes) {
    START;
    PUT(MIN(MIN(a, b), c)); PUT(MAX(MAX((int)a, (int)b), (int)c)); PUT(CLAMP((int)a, -5, 60));
    PUT(CLAMP(b, 3u, 50u)); PUT(MIN(MIN((short)a, (short)b), (short)c));
    PUT(MAX(MAX((ushort)a, (ushort)b), (ushort)c)); PUT(CLAMP((short)c, (short)-9, (short)9));
    PUT(MAX(a, c) - MIN(a, c) + b);
}

#define SATURATING(x, y) PUT(__builtin_elementwise_add_sat(x, y)); PUT(__builtin_elementwise_sub_sat(x, y))

KERNEL(saturation) {
    START;
    SATURATING(a, b); SATURATING((int)a, (int)c); SATURATING((ushort)a, (ushort)b); SATURATING((short)b, (short)c);
    PUT(as_uint(__builtin_elementwise_add_sat(as_short2(a), as_short2(b))));
    PUT(as_uint(__builtin_elementwise_sub_sat(as_ushort2(a), as_ushort2(c))));
}

KERNEL(shorts) {
    START;
    ushort x = a, y = b >> 16, z = c;
    PUT((ushort)(x + y)); PUT((ushort)(x - z)); PUT((ushort)((uint)x * y + z)); PUT((ushort)(x << (z & 15)));
    PUT(y >> (z & 15)); PUT((short)x >> (y & 15)); PUT(MIN(x, y)); PUT(MAX((short)y, (short)z));
}

KERNEL(packed_shorts) {
    START;
    ushort2 x = as_ushort2(a), y = as_ushort2(b), z = as_ushort2(c);
    PUT(as_uint(x + y.yx)); PUT(as_uint(x - z.xx)); PUT(as_uint(x * y + z)); PUT(as_uint(y * z));
    PUT(as_uint(x << z)); PUT(as_uint(x >> y)); PUT(as_uint(as_short2(x) >> as_short2(z)));
    PUT(as_uint(MIN(x, y))); PUT(as_uint(MAX(as_short2(y), as_short2(z)))); PUT(as_uint(x + (ushort)3));
    PUT(as_uint(y + (ushort)-2)); PUT(as_uint((ushort2)(UNIFORM(0) >> 16, UNIFORM(1) >> 16) + z));
}

KERNEL(bytes) {
    START;
    uchar4 x = as_uchar4(a), y = as_uchar4(b);
    char4 z = as_char4(c);
    PUT(as_uint(x + y)); PUT(as_uint(x * y.wzyx)); PUT(as_uint(MAX(z, as_char4(x)))); PUT(x.z + z.y);
    PUT(as_uint((uchar4)(x.w, y.x, 0, y.z))); PUT(x.y < y.w ? b : c); PUT((a >> 16) * (b & 0xffff));
    PUTF((float)x.y + (float)x.w); PUTF((float)z.z);
}

INLINE uint byte_differences(uint a, uint b, uint sum) {
    for (int shift = 0; shift < 32; shift += 8)
        sum += __builtin_abs((int)(a >> shift & 255) - (int)(b >> shift & 255));
    return sum;
}

KERNEL(media) {
    START;
    PUT(ON_GPU(__builtin_amdgcn_sad_u8(a, b, c), byte_differences(a, b, c)));
    PUT(ON_GPU(__builtin_amdgcn_lerp(a, b, 0), (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f)));
    PUT(ON_GPU(__builtin_amdgcn_alignbyte(a, b, c), WIDE(b, a) >> 8 * (c & 3)));
}
