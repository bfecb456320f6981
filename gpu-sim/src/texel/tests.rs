use amdgpu::format::DataFormat::*;
use amdgpu::format::NumberFormat::*;

use super::*;

/// The conversions of a single element, to hold those of a wave against.
impl Codec {
    fn decode(&self, raw: [u32; 4]) -> [u32; 4] {
        let mut values = [0, 0, 0, self.one()];
        for (channel, field) in self.fields().iter().enumerate() {
            values[channel] = match self.data {
                DataFormat::D5_9_9_9 => shared_exponent::decode(raw[0], channel).to_bits(),
                _ => field.decode(raw[usize::from(field.word)]),
            };
        }
        values
    }

    fn encode(&self, values: [u32; 4]) -> [u32; 4] {
        let mut raw = [0; 4];
        if self.data == DataFormat::D5_9_9_9 {
            raw[0] = shared_exponent::encode([0, 1, 2].map(|i| f32::from_bits(values[i])));
            return raw;
        }
        for (field, value) in self.fields().iter().zip(values) {
            raw[usize::from(field.word)] |= field.encode(value);
        }
        raw
    }
}

fn floats(values: [f32; 4]) -> [u32; 4] {
    values.map(f32::to_bits)
}

fn encode(data: DataFormat, number: NumberFormat, values: [f32; 4]) -> u32 {
    Codec::new(data, number).unwrap().encode(floats(values))[0]
}

#[test]
fn known_encodings() {
    assert_eq!(encode(D8_8_8_8, Unorm, [0.5, -1.0, 2.0, f32::NAN]), 0x00ff_0080);
    assert_eq!(encode(D8_8_8_8, Snorm, [-2.0, 1.0, f32::NAN, -0.5]), 0xc000_7f81);
    assert_eq!(encode(D8_8_8_8, Srgb, [0.5, 0.001, 1.0, 0.5]), 0x80ff_03bc);
    assert_eq!(encode(D2_10_10_10, Unorm, [1.0, 0.0, 0.0, 1.0]), 0xc000_03ff);
    assert_eq!(encode(D5_6_5, Unorm, [0.0, 1.0, 0.0, 0.0]), 0x07e0);
    assert_eq!(encode(D10_11_11, Float, [1.0, -1.0, 1e9, 0.0]), 0x3c0 | 0x3df << 22);
    assert_eq!(encode(D5_9_9_9, Float, [1.0, 0.5, 0.0, 0.0]), 16 << 27 | 128 << 9 | 256);
}

#[test]
fn absent_channels_are_padded() {
    assert_eq!(Codec::new(D8, Sint).unwrap().decode([0x80, 0, 0, 0]), [-128i32 as u32, 0, 0, 1]);
    assert_eq!(
        Codec::new(D8, Snorm).unwrap().decode([0x80, 0, 0, 0]),
        floats([-1.0, 0.0, 0.0, 1.0])
    );
}

#[test]
fn halves_agree_with_the_half_crate() {
    for bits in 0..=u16::MAX {
        let value = half::f16::from_bits(bits).to_f32();
        if value.is_nan() {
            assert!(half_to_f32(bits.into()).is_nan());
            continue;
        }
        assert_eq!(half_to_f32(bits.into()).to_bits(), value.to_bits());
        for nudge in [0, 0xfff, 0x1000, 0x1001].into_iter().filter(|_| value.is_finite()) {
            let near = f32::from_bits(value.to_bits() + nudge);
            assert_eq!(f32_to_half(near), half::f16::from_f32(near).to_bits().into(), "{near}");
        }
    }
}

#[test]
fn every_format_round_trips_by_lane_and_by_wave() {
    let word = |seed: usize| (seed as u32).wrapping_mul(0x9e37_79b9).rotate_left(seed as u32);
    let raw: [Lanes; 4] = std::array::from_fn(|w| std::array::from_fn(|i| word(w * LANES + i)));
    let codecs = DataFormat::ALL.iter().flat_map(|&data| {
        NumberFormat::ALL.iter().filter_map(move |&number| Codec::new(data, number))
    });
    for codec in
        codecs.filter(|codec| codec.number != Snorm || codec.fields().iter().all(|f| f.bits > 1))
    {
        let (mut values, mut encoded) = ([[0; LANES]; 4], [[0; LANES]; 4]);
        codec.decode_lanes(&raw, &mut values);
        codec.encode_lanes(values.each_ref(), &mut encoded);
        for lane in 0..LANES {
            let [raw, values, encoded] =
                [&raw, &values, &encoded].map(|all| all.each_ref().map(|l| l[lane]));
            assert_eq!(codec.decode(raw), values, "{codec:?}");
            assert_eq!(codec.encode(values), encoded, "{codec:?}");
            if !values.iter().any(|&value| codec.number == Float && f32::from_bits(value).is_nan())
            {
                assert_eq!(codec.decode(encoded), values, "{codec:?}");
            }
        }
    }
}
