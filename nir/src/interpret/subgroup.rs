//! A subgroup's state, and the reading and writing of its registers.

use std::collections::BTreeMap;

use super::control::Frame;
use super::inputs::Inputs;
use super::program::Program;
use super::register::{MAX_LANES, Register};
use super::{Datum, Emitted, Fate, GARBAGE, Patch, lanes, mask_of};
use crate::analysis::Structure;
use crate::{Shader, Value, Varying};

pub(super) struct Subgroup<'a> {
    pub program: &'a Program<'a>,
    pub shader: &'a Shader,
    pub inputs: Inputs<'a>,
    pub registers: Vec<Register>,
    /// For each lane.
    pub scratch: Vec<Vec<u8>>,
    pub outputs: Vec<BTreeMap<Varying, Datum>>,
    /// What a control shader's lanes have written together, and what each of a geometry shader's has emitted.
    pub patch: Patch,
    pub emitted: Vec<(usize, Emitted)>,
    pub position: usize,
    pub frames: Vec<Frame>,
    pub active: u64,
    /// The lanes that have not stopped for good.
    pub running: u64,
    pub helpers: u64,
    /// The lanes that have branched on a value in doubt, and for each the construct that it is in.
    pub adrift: u64,
    pub regions: [usize; MAX_LANES],
}

impl<'a> Subgroup<'a> {
    pub fn new(program: &'a Program, inputs: Inputs<'a>, count: u32) -> Self {
        let shader = program.shader;
        let running = u64::MAX >> (MAX_LANES as u32 - count);
        let helpers = match inputs {
            Inputs::Graphics(all) => mask_of(running, |lane| all[lane].helper),
            Inputs::Compute { .. } => 0,
        };
        Self {
            program,
            shader,
            inputs,
            registers: program.registers.iter().map(|&start| Register::new(start)).collect(),
            scratch: vec![vec![GARBAGE as u8; shader.info.scratch_bytes as usize]; count as usize],
            outputs: vec![BTreeMap::new(); count as usize],
            patch: Patch::default(),
            emitted: Vec::new(),
            position: 0,
            frames: Vec::new(),
            active: running,
            running,
            helpers,
            adrift: 0,
            regions: [Structure::ROOT; MAX_LANES],
        }
    }

    pub fn into_fates(self) -> Vec<Fate> {
        let live = self.running & !self.helpers;
        let fate = |(lane, outputs)| match (self.adrift >> lane & 1, live >> lane & 1) {
            (1, _) => Fate::Unknown,
            (_, 1) => Fate::Wrote(outputs),
            _ => Fate::Dropped,
        };
        self.outputs.into_iter().enumerate().map(fate).collect()
    }

    #[inline]
    pub fn register(&self, value: Value, component: usize) -> &Register {
        &self.registers[self.program.homes[value.index()] + component]
    }

    #[inline]
    pub fn register_mut(&mut self, value: Value, component: usize) -> &mut Register {
        &mut self.registers[self.program.homes[value.index()] + component]
    }

    /// A scalar in one lane. An absent argument reads zero.
    #[inline]
    pub fn datum(&self, value: Value, lane: usize) -> Datum {
        self.register(value, 0).get(lane)
    }

    /// Zero past the end of the vector, or if it is absent.
    pub fn component(&self, vector: Value, index: usize, lane: usize) -> Datum {
        if index < self.shader[vector].ty.count.into() {
            self.register(vector, index).get(lane)
        } else {
            Datum::exact(0)
        }
    }

    #[inline]
    pub fn bits(&self, value: Value, lane: usize) -> u64 {
        self.datum(value, lane).bits
    }

    #[inline]
    pub fn set(&mut self, value: Value, component: usize, lane: usize, datum: Datum) {
        self.register_mut(value, component).lanes_mut()[lane] =
            self.program.settled(datum, self.shader[value].ty);
    }

    pub fn fill(&mut self, value: Value, component: usize, datum: Datum) {
        let datum = self.program.settled(datum, self.shader[value].ty);
        self.register_mut(value, component).fill(datum);
    }

    /// The active lanes in which a condition holds.
    pub fn holds(&self, condition: Value) -> u64 {
        self.lanes_where(condition, |datum| datum.bits != 0)
    }

    pub fn lanes_where(&self, value: Value, test: impl Fn(Datum) -> bool) -> u64 {
        let register = self.register(value, 0);
        match register.common() {
            Some(common) => self.active * u64::from(test(common)),
            None => mask_of(self.active, |lane| test(register.get(lane))),
        }
    }

    /// The active lanes that are no helpers.
    pub fn live(&self) -> u64 {
        self.active & !self.helpers
    }

    /// Defines a component of a value in each active lane.
    #[inline]
    pub fn define_component(
        &mut self,
        value: Value,
        component: usize,
        mut result: impl FnMut(&Self, usize) -> Datum,
    ) {
        let (home, ty) = (self.program.homes[value.index()] + component, self.shader[value].ty);
        for lane in lanes(self.active) {
            let datum = self.program.settled(result(self, lane), ty);
            self.registers[home].lanes_mut()[lane] = datum;
        }
    }

    pub fn define_vector(
        &mut self,
        value: Value,
        mut result: impl FnMut(&Self, usize, usize) -> Datum,
    ) {
        for component in 0..self.shader[value].ty.count.into() {
            self.define_component(value, component, |this, lane| result(this, lane, component));
        }
    }

    pub fn define(&mut self, value: Value, mut result: impl FnMut(&Self, usize) -> Datum) {
        self.define_vector(value, |this, lane, _| result(this, lane));
    }

    /// Gives a value's register the active lanes of another. No other lane can come to read it.
    pub fn assign(&mut self, from: usize, to: usize) {
        if let Ok([from, to]) = self.registers.get_disjoint_mut([from, to]) {
            to.assign(from, self.active);
        }
    }

    /// The same for a register that outlives a change of lanes.
    pub fn merge(&mut self, from: usize, to: usize) {
        if self.active == self.running {
            self.assign(from, to);
        } else if let Ok([from, to]) = self.registers.get_disjoint_mut([from, to]) {
            to.merge(from, self.active);
        }
    }
}
