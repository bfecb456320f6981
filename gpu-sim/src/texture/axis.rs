//! Turns one coordinate into the two texels that a filter takes, and their weights.

use amdgpu::descriptor::AddressMode;

use super::view::minify;
use crate::lanes::{LANES, Lanes, to_int, vectorized_into};

/// Positions are rounded to this many bits of a texel, as on the chip.
const SUBTEXEL_BITS: u32 = 8;
const SUBTEXELS: i32 = 1 << SUBTEXEL_BITS;

/// The first texel for a position counted in texels, and the weight of the next.
#[inline(always)]
pub fn subtexel(position: f32, linear: bool, truncate: bool) -> (i32, f32) {
    let point_rounding = if truncate { 0.0 } else { 0.5 };
    let bias = if linear { 0.5 - (SUBTEXELS / 2) as f32 } else { point_rounding };
    let subtexels = to_int((position * SUBTEXELS as f32 + bias).floor());
    let fraction = if linear { subtexels & (SUBTEXELS - 1) } else { 0 };
    (subtexels >> SUBTEXEL_BITS, fraction as f32 * (1.0 / SUBTEXELS as f32))
}

/// What stays the same for all probes and levels of an instruction.
#[derive(Clone, Copy)]
pub struct Axis<'a> {
    pub mode: AddressMode,
    /// The size of level 0.
    pub edge: u32,
    pub normalized: bool,
    /// Point sampling rounds down, rather than to the nearest subtexel first.
    pub truncate: bool,
    pub offsets: &'a Lanes,
    /// Which byte of `offsets` is this axis's.
    pub index: u32,
    /// 1 for the lanes that filter linearly, and 0 for the others.
    pub linear: &'a Lanes,
}

pub struct Taps {
    /// In the border, an index is -1 or the level's size.
    pub texels: [Lanes; 2],
    /// The weight of the second texel.
    pub fraction: Lanes<f32>,
}

impl Taps {
    pub const NONE: Self = Self { texels: [[0; LANES]; 2], fraction: [0.0; LANES] };

    #[inline(always)]
    pub fn weight(&self, tap: usize, lane: usize) -> f32 {
        if tap == 0 { 1.0 - self.fraction[lane] } else { self.fraction[lane] }
    }
}

impl Axis<'_> {
    pub fn has_border(&self) -> bool {
        matches!(self.mode, AddressMode::ClampToBorder | AddressMode::MirrorOnceToBorder)
    }

    pub fn resolve(self, coordinates: &Lanes<f32>, levels: &Lanes, taps: &mut Taps) {
        macro_rules! for_constant_mode {
            ($($mode:ident)*) => {
                match self.mode {
                    $(AddressMode::$mode => vectorized_into(taps, #[inline(always)] move |taps| {
                        self.with_mode(AddressMode::$mode).resolve_lanes(coordinates, levels, taps)
                    }),)*
                }
            };
        }
        for_constant_mode!(Wrap Mirror ClampToEdge MirrorOnceToEdge ClampToBorder MirrorOnceToBorder)
    }

    #[inline(always)]
    fn with_mode(self, mode: AddressMode) -> Self {
        Self { mode, ..self }
    }

    #[inline(always)]
    fn resolve_lanes(self, coordinates: &Lanes<f32>, levels: &Lanes, taps: &mut Taps) {
        for lane in 0..LANES {
            let size = minify(self.edge, levels[lane]) as i32;
            let offset = (self.offsets[lane] << (26 - 8 * self.index)) as i32 >> 26;
            let scale = if self.normalized { size as f32 } else { 1.0 };
            let position = self.reduce(coordinates[lane] * scale + offset as f32, size as f32);
            let (texel, fraction) = subtexel(position, self.linear[lane] != 0, self.truncate);
            taps.texels[0][lane] = self.wrap(texel, size) as u32;
            taps.texels[1][lane] = self.wrap(texel + 1, size) as u32;
            taps.fraction[lane] = fraction;
        }
    }

    /// Brings a position into the first period of a mode that repeats.
    #[inline(always)]
    fn reduce(self, position: f32, size: f32) -> f32 {
        let period = match self.mode {
            AddressMode::Wrap => size,
            AddressMode::Mirror => 2.0 * size,
            _ => return position,
        };
        position - (position / period).floor() * period
    }

    /// The texel for an index, which for a mode that repeats is near the first period.
    #[inline(always)]
    fn wrap(self, index: i32, size: i32) -> i32 {
        let repeat = |period: i32| {
            let index = if index < 0 { index + period } else { index };
            let index = if index >= period { index - period } else { index };
            if index >= period { index - period } else { index }
        };
        let mirrored = index.max(!index);
        let texel = match self.mode {
            AddressMode::Wrap => repeat(size),
            AddressMode::Mirror => repeat(2 * size).min(2 * size - 1 - repeat(2 * size)),
            AddressMode::ClampToEdge => index,
            AddressMode::MirrorOnceToEdge => mirrored,
            AddressMode::ClampToBorder => return index.max(-1).min(size),
            AddressMode::MirrorOnceToBorder => return mirrored.min(size),
        };
        texel.max(0).min(size - 1)
    }
}
