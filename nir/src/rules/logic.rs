//! Rules of bitwise operations, booleans, integer comparisons and selects.

use super::{Match, both_natural};

fn is_boolean(m: &Match) -> bool {
    m.bits == 1
}

/// Whether `a` is a boolean, and `K` is 0 or 1.
fn compares_boolean(m: &Match) -> bool {
    m.a.bits == 1 && m.k <= 1
}

rules! {
    And {
        (a a) = a;
        (a K) = a if |m| m.a.bound.possible_ones() & !m.k == 0;
        ((And a K) L) = (And a (And K L));
        ((Or a K) L) = (And a L) if |m| m.k & m.l == 0;
        ((Or a b) K) = (And a K) if |m| m.b.bound.possible_ones() & m.k == 0;
        ((IAdd a b) K) = (And a K) if |m| m.k.unbounded_shr(m.b.bound.trailing_zeros) == 0;
        ((IAdd a K) L) = (IAdd a (And K L)) if |m| (!m.l & m.mask()).unbounded_shr(m.a.bound.trailing_zeros) == 0;
        ((Not a) a) = 0;
        ((And a b) a) = (And a b);
        ((Or a b) a) = a;
        ((Or (Not a) b) a) = (And a b);
        ((Not a) (Not b)) = (Not (Or a b));
    }
    Or {
        (a a) = a;
        (a 0) = a;
        (a ONES) = ONES;
        ((Or a K) L) = (Or a (Or K L));
        ((Not a) a) = ONES;
        ((Or a b) a) = (Or a b);
        ((And a b) a) = a;
        ((And (Not a) b) a) = (Or a b);
        ((And a b) (Not a)) = (Or (Not a) b);
        ((Not a) (Not b)) = (Not (And a b));
        ((And a K) (And a L)) = (And a (Or K L));
    }
    Xor {
        (a a) = 0;
        (a 0) = a;
        (a ONES) = (Not a);
        ((Xor a K) L) = (Xor a (Xor K L));
        ((Xor a b) a) = b;
    }
    Not {
        ((Not a)) = a;
        ((IEq a b)) = (INe a b);
        ((INe a b)) = (IEq a b);
        ((SLt a b)) = (SGe a b);
        ((SGe a b)) = (SLt a b);
        ((ULt a b)) = (UGe a b);
        ((UGe a b)) = (ULt a b);
        ((FEq a b)) = (FNe a b);
        ((FNe a b)) = (FEq a b);
    }

    IEq {
        (a a) = 1;
        (a K) = (Xor a (Not K)) if |m| m.a.bits == 1;
        (a K) = 0 if |m| m.k > m.a.bound.max;
        ((UResize a) K) = (Xor a {|m| m.k ^ 1}) if compares_boolean;
        ((IAdd a K) L) = (IEq a (ISub L K));
        ((ISub a b) 0) = (IEq a b);
        ((Xor a b) 0) = (IEq a b);
        ((Select c K L) M) = (Select c (IEq K M) (IEq L M));
    }
    INe {
        (a a) = 0;
        (a b) = (Xor a b) if |m| m.a.bits == 1;
        (a K) = 1 if |m| m.k > m.a.bound.max;
        ((UResize a) K) = (Xor a {|m| m.k}) if compares_boolean;
        ((IAdd a K) L) = (INe a (ISub L K));
        ((ISub a b) 0) = (INe a b);
        ((Xor a b) 0) = (INe a b);
        ((Select c K L) M) = (Select c (INe K M) (INe L M));
    }
    ULt {
        (a a) = 0;
        (a 0) = 0;
        (a K) = 1 if |m| m.a.bound.max < m.k;
        (K a) = 0 if |m| m.a.bound.max <= m.k;
        (a 1) = (IEq a 0);
        (0 a) = (INe a 0);
    }
    UGe {
        (a a) = 1;
        (a 0) = 1;
        (a K) = 0 if |m| m.a.bound.max < m.k;
        (K a) = 1 if |m| m.a.bound.max <= m.k;
        (a 1) = (INe a 0);
        (0 a) = (IEq a 0);
    }
    SLt {
        (a a) = 0;
        (a b) = (ULt a b) if both_natural;
    }
    SGe {
        (a a) = 1;
        (a b) = (UGe a b) if both_natural;
    }

    Select {
        (1 a b) = a;
        (0 a b) = b;
        (c a a) = a;
        ((Not c) a b) = (Select c b a);
        (c (Select c a b) d) = (Select c a d);
        (c a (Select c b d)) = (Select c a d);
        (c a 0) = (And c a) if is_boolean;
        (c 1 a) = (Or c a) if is_boolean;
        (c 0 a) = (And (Not c) a) if is_boolean;
        (c a 1) = (Or (Not c) a) if is_boolean;
        (c c a) = (Or c a);
        (c a c) = (And c a);
        (c 1 0) = (UResize c) if |m| m.bits > 1;
        ((IEq a b) a b) = b;
        ((INe a b) a b) = a;
        ((IEq a 0) ONES (LeadingZeros a)) = (LeadingZeros a);
        ((IEq a 0) ONES (TrailingZeros a)) = (TrailingZeros a);
        ((ULt a b) a b) = (UMin a b);
        ((ULt a b) b a) = (UMax a b);
        ((UGe a b) a b) = (UMax a b);
        ((UGe a b) b a) = (UMin a b);
        ((SLt a b) a b) = (SMin a b);
        ((SLt a b) b a) = (SMax a b);
        ((SGe a b) a b) = (SMax a b);
        ((SGe a b) b a) = (SMin a b);
    }
}
