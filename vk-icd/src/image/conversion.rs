//! Sampler Y′CbCr conversions. The swizzle, the range and the colour model make one matrix, which the
//! shader applies to what it samples from the planes.

use ash::vk::{self, ComponentSwizzle as Swizzle, SamplerYcbcrModelConversion as Model};
use spirv_compile::Conversion;

use crate::Result;
use crate::ffi::Given;
use crate::format::Planar;

/// Factors of the sampled Y′, Cb and Cr, and a constant.
type Row = [f64; 4];

const ONE: Row = [0.0, 0.0, 0.0, 1.0];

pub struct YcbcrConversion(pub Conversion);

fn sum<const N: usize>(terms: [(f64, Row); N]) -> Row {
    std::array::from_fn(|column| terms.iter().map(|(factor, row)| factor * row[column]).sum())
}

impl YcbcrConversion {
    pub fn new(info: &Given<vk::SamplerYcbcrConversionCreateInfo>) -> Result<Self> {
        let Some(planar) = Planar::of(info.format) else {
            log::error!("{:?} has no Y′CbCr conversion, since it has only one plane", info.format);
            return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED);
        };
        let [red, green, blue, alpha] = swizzled(info.components, planar.bits);
        let [red, green, blue] = match info.ycbcr_model {
            Model::RGB_IDENTITY => [red, green, blue],
            model => to_rgb(model, expanded([green, blue, red], info.ycbcr_range, planar.bits)),
        };
        let locations = [info.x_chroma_offset, info.y_chroma_offset];
        let is_cosited = |axis: usize| {
            planar.halved[axis] && locations[axis] == vk::ChromaLocation::COSITED_EVEN
        };
        let matrix = [red, green, blue, alpha].map(|row| row.map(|factor| factor as f32));
        Ok(Self(Conversion::new(planar.planes, [0, 1].map(is_cosited), matrix)))
    }
}

fn swizzled(vk::ComponentMapping { r, g, b, a }: vk::ComponentMapping, bits: u32) -> [Row; 4] {
    // The chip divides by the largest number that fills the bytes.
    let stored = bits.next_multiple_of(8);
    let scale = f64::from((1 << stored) - 1) / f64::from(((1 << bits) - 1) << (stored - bits));
    let own = [[0.0, 0.0, scale, 0.0], [scale, 0.0, 0.0, 0.0], [0.0, scale, 0.0, 0.0], ONE];
    std::array::from_fn(|component| match [r, g, b, a][component] {
        Swizzle::ZERO => [0.0; 4],
        Swizzle::ONE => ONE,
        Swizzle::R => own[0],
        Swizzle::G => own[1],
        Swizzle::B => own[2],
        Swizzle::A => own[3],
        _ => own[component],
    })
}

/// Luma from 0 to 1, and chroma around 0.
fn expanded([luma, cb, cr]: [Row; 3], range: vk::SamplerYcbcrRange, bits: u32) -> [Row; 3] {
    // In steps of an 8-bit number.
    let full = f64::from((1 << bits) - 1) / f64::from(1 << (bits - 8));
    let (black, luma_span, chroma_span) = match range {
        vk::SamplerYcbcrRange::ITU_NARROW => (16.0, 219.0, 224.0),
        _ => (0.0, full, full),
    };
    let expand = |row, zero: f64, span: f64| sum([(full / span, row), (-zero / span, ONE)]);
    [expand(luma, black, luma_span), expand(cb, 128.0, chroma_span), expand(cr, 128.0, chroma_span)]
}

fn to_rgb(model: Model, [luma, cb, cr]: [Row; 3]) -> [Row; 3] {
    // The shares of red and of blue in luma.
    let (kr, kb) = match model {
        Model::YCBCR_601 => (0.299, 0.114),
        Model::YCBCR_709 => (0.2126, 0.0722),
        Model::YCBCR_2020 => (0.2627, 0.0593),
        _ => return [cr, luma, cb],
    };
    let red = sum([(1.0, luma), (2.0 * (1.0 - kr), cr)]);
    let blue = sum([(1.0, luma), (2.0 * (1.0 - kb), cb)]);
    let kg = 1.0 - kr - kb;
    [red, sum([(1.0 / kg, luma), (-kr / kg, red), (-kb / kg, blue)]), blue]
}
