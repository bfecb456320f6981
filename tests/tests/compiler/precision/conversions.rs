//! Conversions between all sizes of integers and floats, and packing.

use super::exact::expect_float;
use super::integers::{self, Int};
use super::range::Format;
use super::{Checker, Floats, expect_bits};

const INTEGER_SIZES: [u32; 4] = [8, 16, 32, 64];

fn truncated(value: i128, bits: u32) -> u64 {
    value as u64 & u64::MAX >> (64 - bits)
}

/// The nearest float, without rounding to a double on the way.
fn nearest(value: i128, format: Format) -> f64 {
    if format == Format(32) { (value as f32).into() } else { value as f64 }
}

#[test]
fn from_integers() {
    type Reading = fn(Int) -> i128;
    let readings: [(char, Reading); 2] = [('U', |int| int.u), ('S', |int| int.s)];
    Checker::run(Floats::Strict, |checker| {
        for (bits, (sign, read)) in
            INTEGER_SIZES.into_iter().flat_map(|bits| readings.map(|it| (bits, it)))
        {
            let (ty, values) = (format!("u{bits}"), integers::edge_values(bits));
            for size in INTEGER_SIZES.into_iter().filter(|&size| size != bits) {
                checker.check(
                    &format!("%r = Op{sign}Convert %u{size} %a"),
                    &ty,
                    &values,
                    |[a, ..], result| {
                        expect_bits(Some(truncated(read(Int::new(a, bits)), size)), result)
                    },
                );
            }
            for format in Format::ALL {
                checker.check(
                    &format!("%r = OpConvert{sign}ToF %{} %a", format.name()),
                    &ty,
                    &values,
                    |[a, ..], result| {
                        expect_float(format, Some(nearest(read(Int::new(a, bits)), format)), result)
                    },
                );
            }
        }
    });
}

#[test]
fn from_floats() {
    Checker::run(Floats::Strict, |checker| {
        for format in Format::ALL {
            let mut values = format.edge_values();
            // The ends of each integer's range.
            for power in [7, 8, 15, 16, 31, 32, 63, 64].map(|bits| f64::from(bits).exp2()) {
                values.extend([format.encode(power) - 1, format.encode(-power)]);
            }
            for other in Format::ALL.into_iter().filter(|&other| other != format) {
                checker.check(
                    &format!("%r = OpFConvert %{} %a", other.name()),
                    &format.name(),
                    &values,
                    |[a, ..], result| expect_float(other, Some(format.decode(a)), result),
                );
            }
            for bits in INTEGER_SIZES {
                for (sign, range) in
                    [('U', 0..1i128 << bits), ('S', -1 << (bits - 1)..1 << (bits - 1))]
                {
                    checker.check(
                        &format!("%r = OpConvertFTo{sign} %u{bits} %a"),
                        &format.name(),
                        &values,
                        |[a, ..], result| {
                            let whole = Some(format.decode(a))
                                .filter(|value| !value.is_nan())
                                .map(|value| value as i128);
                            expect_bits(
                                whole
                                    .filter(|whole| range.contains(whole))
                                    .map(|whole| truncated(whole, bits)),
                                result,
                            )
                        },
                    );
                }
            }
        }
    });
}

#[test]
fn quantizing_to_half() {
    let (single, half) = (Format(32), Format(16));
    Checker::run(Floats::Strict, |checker| {
        checker.check("OpQuantizeToF16 %a", "f32", &single.edge_values(), |[a, ..], result| {
            let (value, result) = (single.decode(a), single.decode(result));
            let nearest = half.encode(value);
            // It may round either way, and what is too small for a normal half gives either zero.
            let is_neighbour =
                half.encode(result).abs_diff(nearest) <= u64::from(half.decode(nearest) != value);
            let is_right = match value.abs() {
                magnitude if magnitude.is_nan() => result.is_nan(),
                magnitude if magnitude < half::f16::MIN_POSITIVE.into() => result == 0.0,
                _ => is_neighbour && half.decode(half.encode(result)) == result,
            };
            if is_right { Ok(()) } else { Err(format!("about {}", half.decode(nearest))) }
        });
    });
}

#[test]
fn packing() {
    let single = Format(32);
    let numbers = Vec::from_iter(
        single.edge_values().into_iter().filter(|&bits| !single.decode(bits).is_nan()),
    );
    Checker::run(Floats::Relaxed, |checker| {
        for (name, count, least) in [
            ("Unorm4x8", 4, 0.0),
            ("Snorm4x8", 4, -1.0),
            ("Unorm2x16", 2, 0.0),
            ("Snorm2x16", 2, -1.0),
        ] {
            let bits = 32 / count;
            let scale = f64::from((1 << (bits - u32::from(least < 0.0))) - 1);
            let field = |word: u64, index: u32| {
                let int = Int::new(truncated((word >> (index * bits)).into(), bits), bits);
                (if least < 0.0 { int.s } else { int.u }) as f64
            };
            let parts = ["%a %b", "%a %b %b %a"][count as usize / 4];
            let pack = format!(
                "%u = OpCompositeConstruct %f32v{count} {parts};%r = OpExtInst %u32 %std Pack{name} %u"
            );
            checker.check(&pack, "f32", &numbers, |[a, b, _], result| {
                let exact = [a, b, b, a].map(|bits| single.decode(bits).clamp(least, 1.0) * scale);
                let is_right = (0..count)
                    .all(|index| (field(result, index) - exact[index as usize]).abs() <= 0.505);
                if is_right { Ok(()) } else { Err(format!("{exact:?}")) }
            });
            for index in 0..count {
                let unpack = format!(
                    "%u = OpExtInst %f32v{count} %std Unpack{name} %a;%r = OpCompositeExtract %f32 %u {index}"
                );
                checker.check(&unpack, "u32", &integers::edge_values(32), |[a, ..], result| {
                    let exact = (field(a, index) / scale).max(least);
                    let is_right = (single.decode(result) - exact).abs()
                        <= 2.5 * f64::from(f32::EPSILON) * exact.abs();
                    if is_right { Ok(()) } else { Err(exact.to_string()) }
                });
            }
        }
    });
}

#[test]
fn halves_and_doubles_survive_unpacking_and_packing() {
    let through_floats = "%u = OpExtInst %f32v2 %std UnpackHalf2x16 %a;%v = OpVectorShuffle %f32v2 %u %u 1 0;%r = OpExtInst %u32 %std PackHalf2x16 %v";
    let through_dwords = "%u = OpExtInst %u32v2 %std UnpackDouble2x32 %a;%v = OpVectorShuffle %u32v2 %u %u 1 0;%r = OpExtInst %f64 %std PackDouble2x32 %v";
    Checker::run(Floats::Strict, |checker| {
        let pairs = [0x3c00_c000, 0x7bff_0400, 0xfc00_3555, 0x0000_8000];
        checker.check(through_floats, "u32", &pairs, |[a, ..], result| {
            expect_bits(Some((a as u32).rotate_left(16).into()), result)
        });
        let doubles = [0x4009_21fb_5444_2d18, 0x3ff0_0000_4000_0000];
        checker.check(through_dwords, "f64", &doubles, |[a, ..], result| {
            expect_bits(Some(a.rotate_left(32)), result)
        });
    });
}
