//! Rules of floats. One that drops an operation is inexact even so, as denormals are not flushed.

use super::Match;
use crate::fold::{decode_float, encode_float};

fn is_nan(m: &Match) -> bool {
    decode_float(m.k, m.source_bits as u8).is_nan()
}

/// Whether `K` times `L` is far from overflow and underflow, which two products might avoid.
fn product_is_tame(m: &Match) -> bool {
    let bits = m.bits as u8;
    let product = decode_float(m.k, bits) * decode_float(m.l, bits);
    [product * 4.0, 4.0 / product]
        .iter()
        .all(|&it| decode_float(encode_float(it, bits), bits).is_finite())
}

/// Whether a float of the first argument's size holds every value of the integer `a`.
fn holds_integer(m: &Match) -> bool {
    m.a.bound.fits(if m.source_bits == 16 { 11 } else { 24 }) && m.a.bound.fits(m.bits - 1)
}

/// Whether the power `K` takes at most five products. A logarithm and an exponential last as long as nine.
fn is_few_squarings(m: &Match) -> bool {
    [6.0, 8.0, 10.0, 12.0, 16.0, 20.0, 24.0, 32.0].contains(&decode_float(m.k, m.bits as u8))
}

fn undoes_widening(m: &Match) -> bool {
    m.a.bits == m.bits && m.bits < m.source_bits
}

rules! {
    FAdd {
        (a [0.0]) ~ a;
        (a [-0.0]) ~ a;
        ((FAdd a K) L) ~ (FAdd a (FAdd K L));
        ((FNeg (FAdd a K)) L) ~ (FAdd (FNeg a) (FAdd L (FNeg K)));
        ((Select c K L) M) = (Select c (FAdd K M) (FAdd L M));
        ((FNeg a) a) ~ [0.0];
        ((FNeg a) (FNeg b)) ~ (FNeg (FAdd a b));
        ((FNeg (FFloor a)) a) ~ (FFract a);
    }
    FMul {
        (a [0.0]) ~ [0.0];
        (a [-0.0]) ~ [0.0];
        (a [1.0]) ~ a;
        (a [-1.0]) ~ (FNeg a);
        ((FMul a K) L) ~ (FMul a (FMul K L)) if product_is_tame;
        ((FNeg a) K) = (FMul a (FNeg K));
        ((Select c K L) M) = (Select c (FMul K M) (FMul L M));
        ((FNeg a) (FNeg b)) = (FMul a b);
        ((FNeg a) b) = (FNeg (FMul a b));
        ((FAbs a) (FAbs a)) = (FMul a a);
        ((FSqrt a) (FSqrt a)) ~ a;
    }
    Fma {
        (a [0.0] b) ~ b;
        (a [1.0] b) = (FAdd a b);
        (a [-1.0] b) = (FAdd (FNeg a) b);
        (a b [0.0]) ~ (FMul a b);
        (K L a) ~ (FAdd a (FMul K L));
    }
    FNeg {
        ((FNeg a)) = a;
    }
    FAbs {
        ((FNeg a)) = (FAbs a);
        ((FAbs a)) = (FAbs a);
        ((FSaturate a)) = (FSaturate a);
        ((FMul a a)) = (FMul a a);
        ((UToF a)) = (UToF a);
    }
    FMin {
        (a a) ~ a;
        ((FMax a [0.0]) [1.0]) = (FSaturate a);
                ((FSaturate a) [1.0]) = (FSaturate a);
        ((FMax (FSaturate a) b) [1.0]) = (FSaturate (FMax (FSaturate a) b));
        ((FMin a K) L) = (FMin a (FMin K L));
        ((FMin a b) a) = (FMin a b);
    }
    FMax {
        (a a) ~ a;
        ((FMin a [1.0]) [0.0]) ~ (FSaturate a);
        ((FSaturate a) [0.0]) = (FSaturate a);
        ((FAbs a) [0.0]) ~ (FAbs a);
        ((FMax a K) L) = (FMax a (FMax K L));
        ((FMax a b) a) = (FMax a b);
        ((FNeg a) a) ~ (FAbs a);
    }
    FSaturate {
        ((FSaturate a)) = (FSaturate a);
        ((FMax a [0.0])) = (FSaturate a);
        ((FMin a [1.0])) ~ (FSaturate a);
        ((Select c K L)) = (Select c (FSaturate K) (FSaturate L));
    }
    FFloor {
        ((FFloor a)) = (FFloor a);
        ((UToF a)) = (UToF a);
        ((SToF a)) = (SToF a);
    }
    FRoundEven {
        ((FFloor a)) = (FFloor a);
        ((FRoundEven a)) = (FRoundEven a);
        ((UToF a)) = (UToF a);
        ((SToF a)) = (SToF a);
    }
    FRcp {
        ((FRcp a)) ~ a;
        ((FSqrt a)) ~ (FRsq a);
        ((FRsq a)) ~ (FSqrt a);
        ((FExp2 a)) ~ (FExp2 (FNeg a));
    }
    FSqrt {
        ((FMul a a)) ~ (FAbs a);
    }
    FExp2 {
        ((FLog2 a)) ~ a;
        ((FNeg (FLog2 a))) ~ (FRcp a);
        ((FMul (FLog2 a) [0.5])) ~ (FSqrt a);
        ((FMul (FLog2 a) [-0.5])) ~ (FRsq a);
        ((FMul (FLog2 a) [2.0])) ~ (FMul a a);
        ((FMul (FLog2 a) [3.0])) ~ (FMul (FMul a a) a);
        ((FMul (FLog2 a) [4.0])) ~ (FMul (FMul a a) (FMul a a));
        ((FMul (FLog2 a) [5.0])) ~ (FMul (FMul (FMul a a) (FMul a a)) a);
        ((FMul (FLog2 a) [1.5])) ~ (FMul (FSqrt a) a);
        ((FMul (FLog2 a) K)) ~ (FExp2 (FMul (FLog2 (FMul a a)) (FMul K [0.5]))) if is_few_squarings;
    }
    FLog2 {
        ((FSqrt a)) ~ (FMul (FLog2 a) [0.5]);
        ((FExp2 a)) ~ a;
    }
    FLdexp {
        (a 0) ~ a;
    }

    FEq {
        ((FNeg a) K) = (FEq a (FNeg K));
        ((FAbs a) [0.0]) = (FEq a [0.0]);
        ((Select c K L) M) = (Select c (FEq K M) (FEq L M));
    }
    FNe {
        ((FNeg a) K) = (FNe a (FNeg K));
        ((FAbs a) [0.0]) = (FNe a [0.0]);
        ((Select c K L) M) = (Select c (FNe K M) (FNe L M));
    }
    FLt {
        (a a) = 0;
        (a K) = 0 if is_nan;
        (K a) = 0 if is_nan;
        ((FNeg a) K) = (FLt (FNeg K) a);
        (K (FNeg a)) = (FLt a (FNeg K));
        ((FAdd a (FNeg b)) [0.0]) ~ (FLt a b);
        ([0.0] (FAdd a (FNeg b))) ~ (FLt b a);
        ((FAdd a K) [0.0]) ~ (FLt a (FNeg K));
        ((Select c K L) M) = (Select c (FLt K M) (FLt L M));
        (M (Select c K L)) = (Select c (FLt M K) (FLt M L));
    }
    FGe {
        (a K) = 0 if is_nan;
        (K a) = 0 if is_nan;
        ((FNeg a) K) = (FGe (FNeg K) a);
        (K (FNeg a)) = (FGe a (FNeg K));
        ((Select c K L) M) = (Select c (FGe K M) (FGe L M));
        (M (Select c K L)) = (Select c (FGe M K) (FGe M L));
    }

    FResize {
        ((FResize a)) ~ a if undoes_widening;
    }
    FResizeNearestEven {
        ((FResize a)) ~ a if undoes_widening;
    }
    FToS {
        ((FTrunc a)) = (FToS a);
        ((UToF a)) = (UResize a) if holds_integer;
    }
    FToU {
        ((FTrunc a)) = (FToU a);
        ((FFloor a)) = (FToU a);
        ((UToF a)) = (UResize a) if holds_integer;
    }
}
