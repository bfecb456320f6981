//! [`DataFormat::D5_9_9_9`](super::DataFormat::D5_9_9_9), which the chip reads but cannot write, so
//! that drivers encode it too.

const MANTISSA_BITS: u32 = 9;
const MAX_MANTISSA: u32 = (1 << MANTISSA_BITS) - 1;
const MAX_EXPONENT: u32 = 31;
const BIAS: u32 = 15;

/// What a mantissa counts.
#[inline(always)]
fn unit(exponent: u32) -> f32 {
    (1u32 << exponent) as f32 / (1 << (BIAS + MANTISSA_BITS)) as f32
}

#[inline(always)]
pub fn decode(word: u32, channel: usize) -> f32 {
    let mantissa = word >> (MANTISSA_BITS * channel as u32) & MAX_MANTISSA;
    mantissa as f32 * unit(word >> (3 * MANTISSA_BITS))
}

/// Takes the smallest exponent with which every mantissa fits.
pub fn encode(color: [f32; 3]) -> u32 {
    let mantissas = |exponent| color.map(|value| (value / unit(exponent)).round() as u32);
    let fits =
        |&exponent: &u32| mantissas(exponent).iter().all(|&mantissa| mantissa <= MAX_MANTISSA);
    let exponent = (0..MAX_EXPONENT).find(fits).unwrap_or(MAX_EXPONENT);
    mantissas(exponent)
        .iter()
        .rfold(exponent, |word, &mantissa| word << MANTISSA_BITS | mantissa.min(MAX_MANTISSA))
}
