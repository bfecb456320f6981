//! Where groups are meant to go. Others keep off those registers while they have a choice.

use amdgpu::isa::Reg;

use super::file::RegSet;
use crate::ir::{Bank, Class, Temp};

pub struct Plans {
    /// The first register, by group.
    planned: Vec<Option<Reg>>,
    reserved: [RegSet; 2],
    /// Each reservation, and the position at which it lapses.
    reservations: Vec<(u32, Reg, Class)>,
    next_lapse: u32,
    /// The temporary whose affinities the one being placed takes.
    pub stand_in: Option<Temp>,
}

impl Plans {
    pub fn new(temps: usize) -> Self {
        Self {
            planned: vec![None; temps],
            reserved: Default::default(),
            reservations: Vec::with_capacity(32),
            next_lapse: u32::MAX,
            stand_in: None,
        }
    }

    /// A group's first register.
    pub fn start_of(&self, group: Temp) -> Option<Reg> {
        self.planned[group.index()]
    }

    pub fn reserved(&self, bank: Bank) -> RegSet {
        self.reserved[bank as usize]
    }

    pub fn plan(&mut self, group: Temp, reg: Reg, class: Class, until: u32) {
        if self.planned[group.index()].replace(reg) != Some(reg) {
            self.reserve(reg, class, until);
        }
    }

    pub fn reserve(&mut self, reg: Reg, class: Class, until: u32) {
        self.reserved[class.bank as usize].set(reg, class.dwords.into(), true);
        self.reservations.push((until, reg, class));
        self.next_lapse = self.next_lapse.min(until);
    }

    #[inline]
    pub fn expire(&mut self, position: u32) {
        if position <= self.next_lapse {
            return;
        }
        self.reservations.retain(|&(until, ..)| until >= position);
        (self.reserved, self.next_lapse) = (Default::default(), u32::MAX);
        for &(until, reg, class) in &self.reservations {
            self.reserved[class.bank as usize].set(reg, class.dwords.into(), true);
            self.next_lapse = self.next_lapse.min(until);
        }
    }
}
