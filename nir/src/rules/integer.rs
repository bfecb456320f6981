//! Rules of integer arithmetic, shifts and changes of size.

use super::{Match, both_natural};

/// Whether shifts by `K` and then `L` together stay within the size.
fn shifts_add(m: &Match) -> bool {
    m.k + m.l < m.bits.into()
}

/// Whether `K` keeps every bit of a shift count that matters.
fn keeps_count(m: &Match) -> bool {
    !m.k & u64::from(m.bits - 1) == 0
}

fn count_is_too_large(m: &Match) -> bool {
    m.k >= m.bits.into()
}

/// Whether a mask `K` and then a shift `L` leave a field that starts at bit 0.
fn cuts_field(m: &Match) -> bool {
    m.bits == 32 && (1..32).contains(&m.l) && ((m.k >> m.l) + 1).is_power_of_two()
}

fn field_width(m: &Match) -> u64 {
    (m.k >> m.l).count_ones().into()
}

rules! {
    IAdd {
        (a 0) = a;
        ((IAdd a K) L) = (IAdd a (IAdd K L));
        ((ISub K a) L) = (ISub (IAdd K L) a);
        ((Select c K L) M) = (Select c (IAdd K M) (IAdd L M));
        ((ISub 0 b) a) = (ISub a b);
        ((ISub a b) b) = a;
    }
    ISub {
        (a a) = 0;
        (a K) = (IAdd a (ISub 0 K));
        (K (IAdd a L)) = (ISub (ISub K L) a);
        (K (ISub L a)) = (IAdd a (ISub K L));
        (a (ISub 0 b)) = (IAdd a b);
        (a (ISub a b)) = b;
        ((IAdd a b) b) = a;
        (a (IAdd a b)) = (ISub 0 b);
        ((IAdd a b) (IAdd a c)) = (ISub b c);
    }
    IMul {
        (a 0) = 0;
        (a ONES) = (ISub 0 a);
        (a K) = (Shl a {|m| m.k.trailing_zeros().into()}) if |m| m.k.is_power_of_two();
        ((IMul a K) L) = (IMul a (IMul K L));
        ((Shl a K) L) = (IMul a (Shl L K));
        ((Shl 1 b) a) = (Shl a b);
        ((UResize b) a) = (Select b a 0) if |m| m.b.bits == 1;
    }
    UDiv {
        (a K) = (UShr a {|m| m.k.trailing_zeros().into()}) if |m| m.k.is_power_of_two();
        (a (Shl 1 b)) = (UShr a b);
    }
    URem {
        (a K) = (And a (IAdd K ONES)) if |m| m.k.is_power_of_two();
        (a K) = a if |m| m.a.bound.max < m.k;
    }
    SDiv {
        (a 1) = a;
        (a ONES) = (ISub 0 a);
        (a b) = (UDiv a b) if both_natural;
    }
    SRem {
        (a 1) = 0;
        (a b) = (URem a b) if both_natural;
    }
    IAbs {
        (a) = a if |m| m.a.is_natural();
        ((IAbs a)) = (IAbs a);
        ((ISub 0 a)) = (IAbs a);
    }
    UMin {
        (a a) = a;
        (a K) = a if |m| m.a.bound.max <= m.k;
        ((UMin a K) L) = (UMin a (UMin K L));
    }
    UMax {
        (a a) = a;
        (a 0) = a;
        (a K) = K if |m| m.a.bound.max <= m.k;
        ((UMax a K) L) = (UMax a (UMax K L));
    }
    SMin {
        (a a) = a;
        (a K) = a if |m| m.a.bound.max <= m.k && m.is_natural(m.k);
        ((SMin a K) L) = (SMin a (SMin K L));
    }
    SMax {
        (a a) = a;
        (a 0) = a if |m| m.a.is_natural();
        ((SMax a K) L) = (SMax a (SMax K L));
    }

    Shl {
        (a 0) = a;
        (a K) = (Shl a {|m| m.k % u64::from(m.bits)}) if count_is_too_large;
        (a (And b K)) = (Shl a b) if keeps_count;
        ((Shl a K) L) = (Shl a (IAdd K L)) if shifts_add;
        ((IMul a K) L) = (IMul a (Shl K L));
        ((UShr a K) K) = (And a (Shl ONES K));
        ((SShr a K) K) = (And a (Shl ONES K));
        ((Select c K L) M) = (Select c (Shl K M) (Shl L M));
    }
    UShr {
        (a 0) = a;
        (a K) = (UShr a {|m| m.k % u64::from(m.bits)}) if count_is_too_large;
        (a (And b K)) = (UShr a b) if keeps_count;
        ((UShr a K) L) = (UShr a (IAdd K L)) if shifts_add;
        ((Shl a K) K) = (And a (UShr ONES K));
        ((And (UShr a M) K) L) = (UBitField a (IAdd M L) {field_width}) if |m| cuts_field(m) && m.m + m.l < 32;
        ((And a K) L) = (UBitField a L {field_width}) if cuts_field;
        (a K) = (UResize (UShr (HighHalf a) {|m| m.k - 32})) if |m| m.bits == 64 && (32..64).contains(&m.k);
    }
    SShr {
        (a 0) = a;
        (a b) = (UShr a b) if |m| m.a.is_natural();
        (a (And b K)) = (SShr a b) if keeps_count;
        ((SShr a K) L) = (SShr a (IAdd K L)) if shifts_add;
    }
    UBitField {
        (a 0 K) = (And a {|m| (1 << (m.k % 32)) - 1});
        (a K L) = (UShr a K) if |m| m.a.bound.fits(m.k as u32 % 32 + m.l as u32 % 32);
    }
    SBitField {
        (a K L) = (SShr a K) if |m| m.k % 32 + m.l % 32 >= 32;
    }
    BitSelect {
        (0 a b) = b;
        (ONES a b) = a;
        (a b 0) = (And a b);
        (K 0 a) = (And a (Not K));
    }
    BitReverse {
        ((BitReverse a)) = a;
    }

    UResize {
        (a) = a if |m| m.a.bits == m.bits;
        ((UResize a)) = (UResize a) if |m| m.bits <= m.source_bits || m.a.bound.fits(m.source_bits);
        ((SResize a)) = (SResize a) if |m| m.bits <= m.source_bits;
        ((Pack a b)) = (UResize a) if |m| m.bits <= m.a.bits;
        ((And a K)) = (UResize a) if |m| m.bits <= m.source_bits && !m.k & m.mask() == 0;
        ((Select c K L)) = (Select c (UResize K) (UResize L));
    }
    SResize {
        (a) = (UResize a) if |m| m.bits <= m.a.bits || m.a.is_natural();
        ((SResize a)) = (SResize a) if |m| m.a.bits <= m.source_bits;
    }
    Pack {
        (a 0) = (UResize a);
        ((UResize a) (HighHalf a)) = a;
    }
    HighHalf {
        ((Pack a b)) = b;
    }
    UToF {
        ((UResize a)) = (Select a [1.0] [0.0]) if |m| m.a.bits == 1;
        ((UResize a)) = (UToF a) if |m| m.a.bits == 32 && m.source_bits == 64;
        ((Select c K L)) = (Select c (UToF K) (UToF L));
    }
    SToF {
        (a) = (UToF a) if |m| m.a.is_natural();
        ((SResize a)) = (SToF a) if |m| m.a.bits == 32 && m.source_bits == 64;
        ((Select c K L)) = (Select c (SToF K) (SToF L));
    }
}
