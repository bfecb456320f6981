//! One component of a value, in every lane. Most hold the same in all, and are then worked on once.

use super::{Datum, Doubt, lanes};

pub(super) const MAX_LANES: usize = 64;

#[derive(Clone)]
pub(super) struct Register {
    common: Option<Datum>,
    /// Stale while there is a common value, and empty until there has been none.
    lanes: Vec<Datum>,
}

impl Register {
    pub fn new(common: Datum) -> Self {
        Self { common: Some(common), lanes: Vec::new() }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Datum {
        match self.common {
            Some(common) => common,
            None => self.lanes[lane],
        }
    }

    #[inline(always)]
    pub fn common(&self) -> Option<Datum> {
        self.common
    }

    #[inline(always)]
    pub fn fill(&mut self, common: Datum) {
        self.common = Some(common);
    }

    #[inline]
    pub fn lanes_mut(&mut self) -> &mut [Datum] {
        if let Some(common) = self.common.take() {
            self.lanes.clear();
            self.lanes.resize(MAX_LANES, common);
        }
        &mut self.lanes
    }

    pub fn put_in_doubt(&mut self, mask: u64) {
        let own = self.lanes_mut();
        lanes(mask).for_each(|lane| own[lane].doubt = Doubt::Total);
    }

    /// Takes these lanes from another register, and keeps the rest.
    pub fn merge(&mut self, other: &Self, mask: u64) {
        if self.common.is_none() || self.common != other.common {
            let own = self.lanes_mut();
            for lane in lanes(mask) {
                own[lane] = other.get(lane);
            }
        }
    }

    /// Takes these lanes from another register. The rest may become anything.
    pub fn assign(&mut self, other: &Self, mask: u64) {
        let first = other.get(mask.trailing_zeros() as usize);
        if other.common.is_some() || lanes(mask).all(|lane| other.lanes[lane] == first) {
            return self.fill(first);
        }
        self.common = None;
        self.lanes.clone_from(&other.lanes);
    }
}
