//! The division of an edge into segments.

use super::{MAX_LEVEL, ONE};

/// A shorter segment could be rounded away in a triangle's inner rings, and two points would be one.
const SHORTEST: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::draw) enum Spacing {
    Equal,
    FractionalOdd,
    FractionalEven,
}

impl Spacing {
    /// The level as it takes effect, and the number of its segments. What is no number is the least.
    fn round(self, level: f32) -> (f64, usize) {
        let clamp = |least: f32, most: f32| f64::from(level.max(least).min(most));
        match self {
            Self::Equal => {
                let level = clamp(1.0, MAX_LEVEL).ceil();
                (level, level as usize)
            }
            Self::FractionalOdd => {
                let level = clamp(1.0, MAX_LEVEL - 1.0);
                (level, level.ceil() as usize | 1)
            }
            Self::FractionalEven => {
                let level = clamp(2.0, MAX_LEVEL);
                (level, (level.ceil() as usize).next_multiple_of(2))
            }
        }
    }

    pub(super) fn segments(self, level: f32) -> usize {
        self.round(level).1
    }

    /// The ends of the segments, from 0 to [`ONE`]. They rise strictly, and mirror each other.
    ///
    /// As in Direct3D 11, a fractional level blends the even divisions below and above it. So two
    /// segments grow from nothing. As the level rises they split each older one in turn, from the
    /// outside in, and start again when all are halved.
    pub(super) fn divide(self, level: f32) -> Vec<u32> {
        let (level, segments) = self.round(level);
        let older = segments.saturating_sub(2);
        let least = f64::from(SHORTEST) * segments as f64 / f64::from(ONE);
        let grown = if older == 0 { 1.0 } else { ((level - older as f64) / 2.0).max(least) };
        let split = (older / 2).checked_ilog2().map_or(0, |log| 2 * (older / 2 - (1 << log)) + 1);
        let end = |index: usize| {
            let below = (index - usize::from(index > split)) as f64 / older.max(1) as f64;
            let above = index as f64 / segments as f64;
            ((below + grown * (above - below)) * f64::from(ONE)).round() as u32
        };
        let mirrored =
            |index| if 2 * index <= segments { end(index) } else { ONE - end(segments - index) };
        (0..=segments).map(mirrored).collect()
    }

    /// The same for an inner level, which gives at least one point inside. With odd spacing a level of 1
    /// has short segments of no length, so that the inner triangles do not depend on the outer levels.
    pub(super) fn divide_inside(self, level: f32) -> Vec<u32> {
        if self == Self::FractionalOdd && self.segments(level) == 1 {
            return vec![0, 0, ONE, ONE];
        }
        self.divide(level.max(1_f32.next_up()))
    }
}
