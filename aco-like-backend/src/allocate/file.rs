//! The state of the registers at one point of the program.

use std::num::NonZero;

use amdgpu::isa::Reg;

use crate::ir::{Bank, Class, Temp};

/// A set of one bank's registers, by their number in it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RegSet([u64; 4]);

impl RegSet {
    pub fn below(count: u32) -> Self {
        Self(std::array::from_fn(|word| match count.saturating_sub(word as u32 * 64) {
            64.. => u64::MAX,
            bits => (1 << bits) - 1,
        }))
    }

    #[inline]
    pub fn set(&mut self, reg: Reg, dwords: u32, member: bool) {
        let (first, shift) = (number(reg) as usize / 64, number(reg) % 64);
        let bits = !u64::MAX.unbounded_shl(dwords);
        let put =
            |word: &mut u64, bits: u64| *word = if member { *word | bits } else { *word & !bits };
        put(&mut self.0[first], bits << shift);
        if shift + dwords > 64 {
            put(&mut self.0[first + 1], bits >> (64 - shift));
        }
    }

    /// Whether any of so many registers from `reg` is a member.
    #[inline]
    fn meets(&self, reg: Reg, dwords: u32) -> bool {
        let (first, shift) = (number(reg) as usize / 64, number(reg) % 64);
        let bits = !u64::MAX.unbounded_shl(dwords);
        self.0[first] & bits << shift != 0
            || shift + dwords > 64 && self.0[first + 1] & bits >> (64 - shift) != 0
    }

    fn members(self) -> impl Iterator<Item = u32> {
        (0..).zip(self.0).flat_map(|(word, mut rest)| {
            std::iter::from_fn(move || {
                let bit = NonZero::new(rest)?.trailing_zeros();
                rest &= rest - 1;
                Some(word * 64 + bit)
            })
        })
    }

    pub fn within(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    /// The lowest place in the set that a temporary of this class fits.
    #[inline(always)]
    pub fn first_fit(self, class: Class) -> Option<Reg> {
        self.first_aligned(class, class.alignment())
    }

    /// A place that leaves whole groups of four for the tuples that need them, if there is one.
    #[inline(always)]
    pub fn best_fit(self, class: Class) -> Option<Reg> {
        const GROUP_STARTS: u64 = u64::MAX / 0b1111;
        let tidy = if class.dwords > 2 {
            self.first_aligned(class, 4)
        } else if let Some(hole) = self.first_hole(class) {
            Some(hole)
        } else {
            let whole_groups =
                |word: u64| (word & word >> 1 & word >> 2 & word >> 3 & GROUP_STARTS) * 0b1111;
            Self(self.0.map(|word| word & !whole_groups(word))).first_fit(class)
        };
        tidy.or_else(|| self.first_fit(class))
    }

    /// The lowest VGPR that is free between two that are not, which no tuple could use.
    #[inline]
    fn first_hole(self, class: Class) -> Option<Reg> {
        let holes = Self(self.0.map(|word| word & !(word << 1) & !(word >> 1)));
        (class == Class::V1).then(|| holes.first_fit(class))?
    }

    #[inline(always)]
    fn first_aligned(self, class: Class, alignment: u32) -> Option<Reg> {
        if class.dwords > 1 {
            return self.first_run(class, alignment);
        }
        let word = self.0.iter().position(|&word| word != 0)?;
        Some(nth(class.bank, word as u32 * 64 + self.0[word].trailing_zeros()))
    }

    fn first_run(self, class: Class, alignment: u32) -> Option<Reg> {
        let aligned = match alignment {
            1 => u64::MAX,
            2 => u64::MAX / 0b11,
            _ => u64::MAX / 0b1111,
        };
        (0..4).filter(|&word| self.0[word] != 0).find_map(|word| {
            let next = self.0.get(word + 1).copied().unwrap_or(0);
            let both = u128::from(next) << 64 | u128::from(self.0[word]);
            let starts = (0..class.dwords).fold(aligned, |starts, n| starts & (both >> n) as u64);
            (starts != 0).then(|| nth(class.bank, word as u32 * 64 + starts.trailing_zeros()))
        })
    }
}

/// A register's number in its bank.
pub fn number(reg: Reg) -> u32 {
    u32::from(reg.0) % 256
}

pub fn nth(bank: Bank, number: u32) -> Reg {
    match bank {
        Bank::Scalar => Reg::sgpr(number),
        Bank::Vector => Reg::vgpr(number),
    }
}

pub struct RegisterFile {
    /// Of the registers that are taken.
    owners: [Temp; Reg::COUNT],
    taken: [RegSet; 2],
    /// How many registers of each bank may be handed out.
    bounds: [u32; 2],
    within_bounds: [RegSet; 2],
    /// The groups of four that lie wholly within the bounds.
    whole_groups: [RegSet; 2],
}

impl RegisterFile {
    pub fn new(bounds: [u32; 2]) -> Self {
        let mut file = Self {
            owners: [Temp(0); Reg::COUNT],
            taken: Default::default(),
            bounds: [0; 2],
            within_bounds: Default::default(),
            whole_groups: Default::default(),
        };
        Bank::BOTH.into_iter().for_each(|bank| file.raise_bound(bank, bounds[bank as usize]));
        file
    }

    pub fn clear(&mut self, bank: Bank) {
        self.taken[bank as usize] = RegSet::default();
    }

    pub fn taken_count(&self, bank: Bank) -> u32 {
        let words = self.taken[bank as usize].0.into_iter();
        words.filter(|&word| word != 0).map(u64::count_ones).sum()
    }

    pub fn bound(&self, bank: Bank) -> u32 {
        self.bounds[bank as usize]
    }

    pub fn raise_bound(&mut self, bank: Bank, bound: u32) {
        if bound > self.bound(bank) {
            self.bounds[bank as usize] = bound;
            self.within_bounds[bank as usize] = RegSet::below(bound);
            self.whole_groups[bank as usize] = RegSet::below(bound / 4 * 4);
        }
    }

    pub fn whole_groups(&self, bank: Bank) -> RegSet {
        self.whole_groups[bank as usize]
    }

    pub fn owner(&self, reg: Reg) -> Option<Temp> {
        self.taken[usize::from(reg.is_vgpr())].meets(reg, 1).then(|| self.owners[reg.index()])
    }

    #[inline(always)]
    pub fn take(&mut self, reg: Reg, class: Class, owner: Temp) {
        self.taken[class.bank as usize].set(reg, class.dwords.into(), true);
        match class.dwords {
            1 => self.owners[reg.index()] = owner,
            dwords => self.owners[reg.index()..][..dwords.into()].fill(owner),
        }
    }

    #[inline(always)]
    pub fn release(&mut self, reg: Reg, class: Class) {
        self.taken[class.bank as usize].set(reg, class.dwords.into(), false);
    }

    /// The free registers within the bound.
    pub fn free(&self, bank: Bank) -> RegSet {
        self.within_bounds[bank as usize].without(self.taken[bank as usize])
    }

    /// Whether a temporary of this class may take the registers from `reg`.
    #[inline]
    pub fn fits(&self, reg: Reg, class: Class) -> bool {
        let in_bounds = number(reg) + u32::from(class.dwords) <= self.bound(class.bank);
        (in_bounds || (reg == Reg::VCC && class.is_lane_mask))
            && reg.is_vgpr() == (class.bank == Bank::Vector)
            && number(reg).is_multiple_of(class.alignment())
            && !self.taken[class.bank as usize].meets(reg, class.dwords.into())
    }

    /// Each temporary of a bank within the bound, with its first register.
    pub fn contents(&self, bank: Bank) -> impl Iterator<Item = (Temp, Reg)> {
        let mut previous = None;
        let taken = self.taken[bank as usize].within(self.within_bounds[bank as usize]);
        taken.members().map(move |number| nth(bank, number)).filter_map(move |reg| {
            let owner = self.owners[reg.index()];
            (previous.replace(owner) != Some(owner)).then_some((owner, reg))
        })
    }
}
