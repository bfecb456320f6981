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
    /// All segments but two are one over the level long. The two share what is left, and lie on
    /// either side of the middle point or segment.
    pub(super) fn divide(self, level: f32) -> Vec<u32> {
        let (level, segments) = self.round(level);
        let fixed = |lengths: f64| (lengths / level * f64::from(ONE)).round() as u32;
        let half = segments / 2;
        let mut ends = Vec::from_iter((0..half).map(|index| fixed(index as f64)));
        let middle = if segments % 2 == 0 { ONE / 2 } else { ONE / 2 - fixed(0.5) };
        ends.push(ends.last().map_or(0, |_| middle.max(SHORTEST)));
        if half > 1 {
            ends[half - 1] = ends[half - 1].min(middle - SHORTEST);
        }
        for index in half + 1..=segments {
            ends.push(ONE - ends[segments - index]);
        }
        ends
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
