//! Cooperative matrices: 16 by 16 elements, spread over the lanes of a subgroup.

/// What a matrix holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    F16,
    /// The upper half of a 32-bit float.
    BF16,
    F32,
    /// Floats of 8 bits, by those of their exponent and their mantissa. The first has no infinity.
    E4M3,
    E5M2,
    S8,
    U8,
    I32,
}

impl Element {
    pub const fn bits(self) -> u8 {
        match self {
            Self::E4M3 | Self::E5M2 | Self::S8 | Self::U8 => 8,
            Self::F16 | Self::BF16 => 16,
            Self::F32 | Self::I32 => 32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    pub a: Element,
    pub b: Element,
    pub sum: Element,
    /// A signed sum stops at the ends of its range.
    pub saturates: bool,
}

/// Which elements a lane holds. They are of one *line*, a row of A or a column of any other matrix,
/// whose number is the lane's within its *group* of sixteen.
#[derive(Clone, Copy, Debug)]
pub struct Spread {
    /// How many elements that is, and how far apart they are in the line.
    pub count: u32,
    pub step: u32,
    /// What each bit of the group's number adds to the place of its first.
    pub starts: [u32; 2],
}

impl Spread {
    pub const SIDE: u32 = 16;

    /// Where the chip `repeats` factors, each group has all of A and of B, and takes turns with the
    /// others in a sum. Elsewhere each has a piece of every line.
    pub fn new(lanes: u32, repeats: bool, is_sum: bool) -> Self {
        let groups = lanes / Self::SIDE;
        let (count, step, starts) = match (repeats, is_sum) {
            (true, false) => (Self::SIDE, 1, [0, 0]),
            (true, true) => (Self::SIDE / groups, groups, [1, 2]),
            (false, _) => (Self::SIDE / groups, 1, [8, 4]),
        };
        Self { count, step, starts }
    }

    /// The place in its line of one of a lane's elements.
    pub fn place(self, lane: u32, index: u32) -> u32 {
        let group = lane / Self::SIDE;
        (group & 1) * self.starts[0] + (group >> 1) * self.starts[1] + index * self.step
    }
}
