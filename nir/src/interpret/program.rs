//! What the subgroups of a shader have in common: above all, which registers hold what.

use super::{Datum, Doubt};
use crate::analysis::Structure;
use crate::{Shader, Type};

pub(super) struct Program<'a> {
    pub shader: &'a Shader,
    pub structure: Structure,
    pub has_doubts: bool,
    /// For each value, its first register.
    pub homes: Vec<usize>,
    /// For each variable, the first of the registers that hold its cells, row by row.
    pub variable_homes: Vec<usize>,
    /// What each register holds at the start, in all lanes.
    pub registers: Vec<Datum>,
}

impl<'a> Program<'a> {
    pub fn new(shader: &'a Shader, has_doubts: bool) -> Self {
        let mut program = Self {
            shader,
            structure: Structure::analyze(shader),
            has_doubts,
            // What is absent or has no result shares the first register.
            homes: vec![0; shader.value_count()],
            variable_homes: Vec::new(),
            registers: vec![Datum::exact(0)],
        };
        for &value in shader.body.iter().flat_map(|value| shader.args(*value).iter().chain([value]))
        {
            let ty = shader[value].ty;
            if program.homes[value.index()] == 0 && ty.count != 0 {
                let start = shader.constant(value).map_or(Datum::UNDEFINED, Datum::exact);
                program.homes[value.index()] = program.reserve(start, ty, ty.count.into());
            }
        }
        for variable in &shader.variables {
            let cells = variable.rows as usize * usize::from(variable.columns);
            let home = program.reserve(Datum::UNDEFINED, variable.element, cells);
            program.variable_homes.push(home);
        }
        program
    }

    fn reserve(&mut self, start: Datum, ty: Type, count: usize) -> usize {
        self.registers.extend(std::iter::repeat_n(self.settled(start, ty), count));
        self.registers.len() - count
    }

    /// As a register of this type holds it.
    #[inline]
    pub fn settled(&self, Datum { bits, doubt }: Datum, ty: Type) -> Datum {
        Datum { bits: bits & ty.mask(), doubt: if self.has_doubts { doubt } else { Doubt::None } }
    }
}
