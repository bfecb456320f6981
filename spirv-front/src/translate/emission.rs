//! A geometry shader's vertices and strips.
//!
//! They are counted in a variable, so that unrolling makes most vertices' places constants.

use nir::{Data, Op, Slot, Stage, Type, Variable};

use super::Translator;
use super::offset::Offset;
use crate::binary::Instruction;
use crate::error::{Result, require};
use crate::limits::STREAMS;

/// The variable has a row for each stream, and these columns.
const IN_STREAM: u8 = 0;
const IN_STRIP: u8 = 1;

impl Translator<'_> {
    pub(super) fn begin_streams(&mut self) {
        if self.stage == Stage::Geometry {
            let variable = Variable { element: Type::B32, rows: STREAMS as u32, columns: 2 };
            self.outputs.counters = self.code.builder().variable(variable);
            self.forwarding.declare(self.outputs.counters, variable);
            for stream in 0..STREAMS as u32 {
                for column in [IN_STREAM, IN_STRIP] {
                    self.store_column(self.counter(column), Offset::constant(stream), self.zero);
                }
            }
        }
    }

    pub(super) fn emit_vertex(&mut self, inst: Instruction) -> Result<()> {
        let stream = self.stream(inst)?;
        self.pass_outputs_on(stream)?;
        let counts = [IN_STREAM, IN_STRIP].map(|column| {
            let (slot, row) = (self.counter(column), Offset::constant(stream));
            let count = self.load_column(slot, row, Type::B32);
            self.store_column(slot, row, (self.code.int(count) + 1).value);
            count
        });
        self.code.with_data(Op::EmitVertex, Type::VOID, Data::Index(stream), &counts);
        Ok(())
    }

    pub(super) fn end_primitive(&mut self, inst: Instruction) -> Result<()> {
        let stream = self.stream(inst)?;
        self.store_column(self.counter(IN_STRIP), Offset::constant(stream), self.zero);
        self.code.with_data(Op::EndPrimitive, Type::VOID, Data::Index(stream), &[]);
        Ok(())
    }

    fn counter(&self, column: u8) -> Slot {
        Slot { variable: self.outputs.counters, column }
    }

    fn stream(&mut self, inst: Instruction) -> Result<u32> {
        require!(self.stage == Stage::Geometry, "only a geometry shader can do this");
        let stream = inst.operands.first().map_or(Ok(0), |&id| self.literal(id))?;
        require!((stream as usize) < STREAMS, "there is no stream {stream}");
        Ok(stream)
    }
}
