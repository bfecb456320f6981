//! Buffer opcodes.

macro_rules! buffer {
    ([$next:ident $($rest:ident)*] $($rows:tt)*) => { $next! { [$($rest)*] $($rows)*
        Mubuf {
            0 buffer_load_format_x [I32] [B128 Any I32] (Channels(1)) LOAD;
            1 buffer_load_format_xy [I64] [B128 Any I32] (Channels(2)) LOAD;
            2 buffer_load_format_xyz [B96] [B128 Any I32] (Channels(3)) LOAD;
            3 buffer_load_format_xyzw [B128] [B128 Any I32] (Channels(4)) LOAD;
            4 buffer_store_format_x [] [B128 Any I32 I32] (Channels(1)) STORE;
            5 buffer_store_format_xy [] [B128 Any I32 I64] (Channels(2)) STORE;
            6 buffer_store_format_xyz [] [B128 Any I32 B96] (Channels(3)) STORE;
            7 buffer_store_format_xyzw [] [B128 Any I32 B128] (Channels(4)) STORE;
            8 buffer_load_format_d16_x [I32] [B128 Any I32] (Channels(1)) LOAD D16;
            9 buffer_load_format_d16_xy [I32] [B128 Any I32] (Channels(2)) LOAD D16;
            10 buffer_load_format_d16_xyz [I64] [B128 Any I32] (Channels(3)) LOAD D16;
            11 buffer_load_format_d16_xyzw [I64] [B128 Any I32] (Channels(4)) LOAD D16;
            12 buffer_store_format_d16_x [] [B128 Any I32 I32] (Channels(1)) STORE D16;
            13 buffer_store_format_d16_xy [] [B128 Any I32 I32] (Channels(2)) STORE D16;
            14 buffer_store_format_d16_xyz [] [B128 Any I32 I64] (Channels(3)) STORE D16;
            15 buffer_store_format_d16_xyzw [] [B128 Any I32 I64] (Channels(4)) STORE D16;
            16 buffer_load_ubyte [I32] [B128 Any I32] (U8) LOAD;
            17 buffer_load_sbyte [I32] [B128 Any I32] (I8) LOAD;
            18 buffer_load_ushort [I32] [B128 Any I32] (U16) LOAD;
            19 buffer_load_sshort [I32] [B128 Any I32] (I16) LOAD;
            20 buffer_load_dword [I32] [B128 Any I32] (Dwords) LOAD;
            21 buffer_load_dwordx2 [I64] [B128 Any I32] (Dwords) LOAD;
            22 buffer_load_dwordx3 [B96] [B128 Any I32] (Dwords) LOAD;
            23 buffer_load_dwordx4 [B128] [B128 Any I32] (Dwords) LOAD;
            24 buffer_store_byte [] [B128 Any I32 I32] (U8) STORE;
            25 buffer_store_byte_d16_hi [] [B128 Any I32 I32] (U8) STORE D16 HIGH_HALF;
            26 buffer_store_short [] [B128 Any I32 I32] (U16) STORE;
            27 buffer_store_short_d16_hi [] [B128 Any I32 I32] (U16) STORE D16 HIGH_HALF;
            28 buffer_store_dword [] [B128 Any I32 I32] (Dwords) STORE;
            29 buffer_store_dwordx2 [] [B128 Any I32 I64] (Dwords) STORE;
            30 buffer_store_dwordx3 [] [B128 Any I32 B96] (Dwords) STORE;
            31 buffer_store_dwordx4 [] [B128 Any I32 B128] (Dwords) STORE;
            32 buffer_load_ubyte_d16 [I32] [B128 Any I32] (U8) LOAD D16 PRESERVES;
            33 buffer_load_ubyte_d16_hi [I32] [B128 Any I32] (U8) LOAD D16 HIGH_HALF PRESERVES;
            34 buffer_load_sbyte_d16 [I32] [B128 Any I32] (I8) LOAD D16 PRESERVES;
            35 buffer_load_sbyte_d16_hi [I32] [B128 Any I32] (I8) LOAD D16 HIGH_HALF PRESERVES;
            36 buffer_load_short_d16 [I32] [B128 Any I32] (U16) LOAD D16 PRESERVES;
            37 buffer_load_short_d16_hi [I32] [B128 Any I32] (U16) LOAD D16 HIGH_HALF PRESERVES;
            38 buffer_load_format_d16_hi_x [I32] [B128 Any I32] (Channels(1)) LOAD D16 HIGH_HALF PRESERVES;
            39 buffer_store_format_d16_hi_x [] [B128 Any I32 I32] (Channels(1)) STORE D16 HIGH_HALF;
            62 buffer_wbinvl1 [] [] CONTROL;
            63 buffer_wbinvl1_vol [] [] CONTROL;
            64 buffer_atomic_swap [I32] [B128 Any I32 I32] (Atomic(Swap)) ATOMIC;
            65 buffer_atomic_cmpswap [I64] [B128 Any I32 I64] (Atomic(CompareSwap)) ATOMIC;
            66 buffer_atomic_add [I32] [B128 Any I32 I32] (Atomic(Add)) ATOMIC;
            67 buffer_atomic_sub [I32] [B128 Any I32 I32] (Atomic(Sub)) ATOMIC;
            68 buffer_atomic_smin [I32] [B128 Any I32 I32] (Atomic(SMin)) ATOMIC;
            69 buffer_atomic_umin [I32] [B128 Any I32 I32] (Atomic(UMin)) ATOMIC;
            70 buffer_atomic_smax [I32] [B128 Any I32 I32] (Atomic(SMax)) ATOMIC;
            71 buffer_atomic_umax [I32] [B128 Any I32 I32] (Atomic(UMax)) ATOMIC;
            72 buffer_atomic_and [I32] [B128 Any I32 I32] (Atomic(And)) ATOMIC;
            73 buffer_atomic_or [I32] [B128 Any I32 I32] (Atomic(Or)) ATOMIC;
            74 buffer_atomic_xor [I32] [B128 Any I32 I32] (Atomic(Xor)) ATOMIC;
            75 buffer_atomic_inc [I32] [B128 Any I32 I32] (Atomic(Inc)) ATOMIC;
            76 buffer_atomic_dec [I32] [B128 Any I32 I32] (Atomic(Dec)) ATOMIC;
            96 buffer_atomic_swap_x2 [I64] [B128 Any I32 I64] (Atomic(Swap)) ATOMIC;
            97 buffer_atomic_cmpswap_x2 [B128] [B128 Any I32 B128] (Atomic(CompareSwap)) ATOMIC;
            98 buffer_atomic_add_x2 [I64] [B128 Any I32 I64] (Atomic(Add)) ATOMIC;
            99 buffer_atomic_sub_x2 [I64] [B128 Any I32 I64] (Atomic(Sub)) ATOMIC;
            100 buffer_atomic_smin_x2 [I64] [B128 Any I32 I64] (Atomic(SMin)) ATOMIC;
            101 buffer_atomic_umin_x2 [I64] [B128 Any I32 I64] (Atomic(UMin)) ATOMIC;
            102 buffer_atomic_smax_x2 [I64] [B128 Any I32 I64] (Atomic(SMax)) ATOMIC;
            103 buffer_atomic_umax_x2 [I64] [B128 Any I32 I64] (Atomic(UMax)) ATOMIC;
            104 buffer_atomic_and_x2 [I64] [B128 Any I32 I64] (Atomic(And)) ATOMIC;
            105 buffer_atomic_or_x2 [I64] [B128 Any I32 I64] (Atomic(Or)) ATOMIC;
            106 buffer_atomic_xor_x2 [I64] [B128 Any I32 I64] (Atomic(Xor)) ATOMIC;
            107 buffer_atomic_inc_x2 [I64] [B128 Any I32 I64] (Atomic(Inc)) ATOMIC;
            108 buffer_atomic_dec_x2 [I64] [B128 Any I32 I64] (Atomic(Dec)) ATOMIC;
        }
        Mtbuf {
            0 tbuffer_load_format_x [I32] [B128 Any I32] (Channels(1)) LOAD;
            1 tbuffer_load_format_xy [I64] [B128 Any I32] (Channels(2)) LOAD;
            2 tbuffer_load_format_xyz [B96] [B128 Any I32] (Channels(3)) LOAD;
            3 tbuffer_load_format_xyzw [B128] [B128 Any I32] (Channels(4)) LOAD;
            4 tbuffer_store_format_x [] [B128 Any I32 I32] (Channels(1)) STORE;
            5 tbuffer_store_format_xy [] [B128 Any I32 I64] (Channels(2)) STORE;
            6 tbuffer_store_format_xyz [] [B128 Any I32 B96] (Channels(3)) STORE;
            7 tbuffer_store_format_xyzw [] [B128 Any I32 B128] (Channels(4)) STORE;
            8 tbuffer_load_format_d16_x [I32] [B128 Any I32] (Channels(1)) LOAD D16;
            9 tbuffer_load_format_d16_xy [I32] [B128 Any I32] (Channels(2)) LOAD D16;
            10 tbuffer_load_format_d16_xyz [I64] [B128 Any I32] (Channels(3)) LOAD D16;
            11 tbuffer_load_format_d16_xyzw [I64] [B128 Any I32] (Channels(4)) LOAD D16;
            12 tbuffer_store_format_d16_x [] [B128 Any I32 I32] (Channels(1)) STORE D16;
            13 tbuffer_store_format_d16_xy [] [B128 Any I32 I32] (Channels(2)) STORE D16;
            14 tbuffer_store_format_d16_xyz [] [B128 Any I32 I64] (Channels(3)) STORE D16;
            15 tbuffer_store_format_d16_xyzw [] [B128 Any I32 I64] (Channels(4)) STORE D16;
        }
    }};
}
