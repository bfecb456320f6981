//! Values for registers, gathered field by field.

use amdgpu::registers::{MovingField, Register, RegisterMap};

use crate::command::Stream;

pub type Setting = (Register, u32);

const USUAL_REGISTERS: usize = 40;

/// Fields may share a register on one chip and not on another, so values are joined by address.
pub struct Settings {
    pub map: RegisterMap,
    list: Vec<Setting>,
}

impl Settings {
    pub fn new(map: RegisterMap) -> Self {
        Self { map, list: Vec::with_capacity(USUAL_REGISTERS) }
    }

    /// It allocates nothing yet.
    pub fn empty(map: RegisterMap) -> Self {
        Self { map, list: Vec::new() }
    }

    /// Sets these bits of a register. Those that nothing sets are zero.
    pub fn set(&mut self, register: Register, bits: u32) {
        let (map, address) = (self.map, register.address(self.map));
        match self.list.iter_mut().find(|(known, _)| known.address(map) == address) {
            Some((_, word)) => *word |= bits,
            None => self.list.push((register, bits)),
        }
    }

    pub fn set_all(&mut self, settings: impl IntoIterator<Item = Setting>) {
        settings.into_iter().for_each(|(register, bits)| self.set(register, bits));
    }

    /// A field that the chip lacks must be given zero.
    #[track_caller]
    pub fn put(&mut self, field: impl Into<MovingField>, value: impl Into<u32>) {
        let field = field.into();
        let bits = field.of(self.map, value);
        if field.mask(self.map) != 0 {
            self.set(field.register, bits);
        }
    }

    /// For a field that the chips which lack it do not need.
    pub fn put_if_present(&mut self, field: impl Into<MovingField>, value: impl Into<u32>) {
        if let Some(field) = field.into().on(self.map) {
            self.set(field.register, field.of(value));
        }
    }

    /// For whole registers that nothing else sets.
    pub fn add_all(&mut self, settings: impl IntoIterator<Item = Setting>) {
        self.list.extend(settings);
    }

    /// Moves the values to a stream.
    pub fn write(&mut self, stream: &mut Stream) {
        self.list.iter().for_each(|&(register, value)| stream.set(register, value));
        self.list.clear();
    }

    pub fn finish(self) -> Vec<Setting> {
        self.list
    }
}
