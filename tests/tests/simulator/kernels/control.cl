// Branches, loops, calls and indexed registers.

KERNEL(divergent_branches) {
    START;
    uint result = c;
    if (a & 1) {
        result += in[b % WORDS];
        if (b & 2) result ^= in[c % WORDS];
    } else if (a & 2) {
        result *= in[a % WORDS];
    }
    PUT(result);
}

KERNEL(divergent_loop) {
    START;
    uint steps = 0;
    for (uint n = a % 1000 + 1; n != 1 && steps < 90; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
    PUT(steps);
}

KERNEL(nested_exits) {
    START;
    uint sum = 0;
    for (uint i = 0; i < UNIFORM(0) % 5 + 3; i++)
        for (uint j = 0; j < b % 7; j++) {
            uint value = in[(a + 31 * i + j) % WORDS];
            if (value % 5 == 0) continue;
            if (value % 7 == 0) break;
            if (value % 31 == 0) goto done;
            sum += value;
        }
done:
    PUT(sum);
}

KERNEL(switches) {
    START;
    for (int round = 0; round < 2; round++) {
        switch ((round ? UNIFORM(1) : a) % 6) {
        case 0: c += in[b % WORDS];
        case 1: c ^= b; break;
        case 2: c = in[c % WORDS]; break;
        case 4: c *= 3;
        default: c -= in[a % WORDS];
        }
        PUT(c);
    }
}

static __attribute__((noinline)) uint scramble(uint x, uint y) { return (x ^ y >> 7) * 0x2545f491; }
static __attribute__((noinline)) uint scramble_twice(uint x, uint y) { return scramble(scramble(x, y), x) + 1; }

KERNEL(calls) { START; PUT(a & 4 ? scramble_twice(a, b) : scramble(c, a)); }

KERNEL(indexed_registers) {
    START;
    uint16 values = ((global const uint16 *)in)[ID];
    values[UNIFORM(0) % 16] = a;
    PUT(values[UNIFORM(1) % 16]);
    values[UNIFORM(2) % 16] += b;
    for (int i = 0; i < 16; i++) PUT(values[i]);
}

KERNEL(indexed_scalars) {
    START;
    uint16 values = ((global const uint16 *)in)[GROUP_ID];
    PUT(values[UNIFORM(0) % 16] + a);
}
