//! Which of a format's channels is which component.

use crate::field::hardware_enum;

hardware_enum! {
    /// Where one component of a loaded value comes from (`DST_SEL_*`).
    #[derive(Default)]
    pub enum Channel {
        #[default]
        Zero = 0,
        One = 1,
        X = 4,
        Y = 5,
        Z = 6,
        W = 7,
    }
}

impl Channel {
    /// The index of the format's channel; `None` for a constant.
    pub const fn index(self) -> Option<usize> {
        (self as usize).checked_sub(Self::X as usize)
    }
}

/// The sources of red, green, blue and alpha.
pub type Swizzle = [Channel; 4];

pub const XYZW: Swizzle = [Channel::X, Channel::Y, Channel::Z, Channel::W];

/// The swizzle that passes `channels` channels on and fills the rest from (0, 0, 0, 1).
pub fn padded_swizzle(channels: usize) -> Swizzle {
    let padding = [Channel::Zero, Channel::Zero, Channel::Zero, Channel::One];
    std::array::from_fn(|i| if i < channels { XYZW[i] } else { padding[i] })
}

/// The component (0 for red to 3 for alpha) that each channel of a colour target holds, for a
/// value of `CB_COLOR_INFO.COMP_SWAP`.
pub fn swapped_components(channels: usize, swap: u32) -> &'static [usize] {
    const SWAPS: [[&[usize]; 4]; 4] = [
        [&[0], &[1], &[2], &[3]],
        [&[0, 1], &[0, 3], &[1, 0], &[3, 0]],
        [&[0, 1, 2], &[0, 1, 3], &[2, 1, 0], &[3, 1, 0]],
        [&[0, 1, 2, 3], &[2, 1, 0, 3], &[3, 2, 1, 0], &[3, 0, 1, 2]],
    ];
    SWAPS[channels.clamp(1, 4) - 1][swap as usize % 4]
}
