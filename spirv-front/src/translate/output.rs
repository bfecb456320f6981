//! Outputs. Each is a private variable, of which what may have been stored is passed on at the end,
//! or with each vertex of a geometry shader. Those of a control shader are [arrayed](super::arrayed).

use bumpalo::collections::Vec as BumpVec;
use nir::{Data, Op, Slot, Stage, Value, Varying};
use spirv::Decoration;

use super::Translator;
use super::interface::Link;
use super::pointer::{Place, Pointer};
use super::types::Ty;
use crate::binary::Id;
use crate::error::{Result, require};

#[derive(Clone, Copy)]
struct Output<'b> {
    pointer: Pointer<'b>,
    links: &'b [Link],
    stream: u32,
}

#[derive(Default)]
pub struct Outputs<'b> {
    variables: Vec<Output<'b>>,
    /// The variables and columns of outputs that are stored to, each with its row if that is known.
    /// Sorted.
    stores: Vec<(u32, u8, Option<u32>)>,
    pub any_is_invariant: bool,
    /// Transform feedback heeds their decorations.
    pub are_captured: bool,
    /// The variable in which a geometry shader [counts](super::emission) its vertices.
    pub counters: u32,
}

impl Outputs<'_> {
    pub fn note_store(&mut self, slot: Slot, row: Option<u32>) {
        let store = (slot.variable, slot.column, row);
        if let Err(at) = self.stores.binary_search(&store) {
            self.stores.insert(at, store);
        }
    }

    fn is_stored(&self, slot: Slot, row: u32) -> bool {
        let is_noted = |row| self.stores.binary_search(&(slot.variable, slot.column, row)).is_ok();
        is_noted(Some(row)) || is_noted(None)
    }
}

impl<'b> Translator<'b> {
    pub(super) fn declare_output(&mut self, id: Id, pointee: Ty<'b>) -> Result<Place<'b>> {
        if self.is_arrayed(id, false) {
            return self.declare_arrayed(id, pointee, false);
        }
        let links = self.link_variable(id, pointee, false)?;
        let place = Place::Private(self.private_storage(pointee, true)?);
        let stream = match self.stage {
            Stage::Geometry => self.block_decoration(id, pointee, Decoration::Stream).unwrap_or(0),
            _ => 0,
        };
        if self.outputs.are_captured {
            self.capture(id, pointee, links, stream)?;
        }
        self.outputs.variables.push(Output { pointer: Pointer { pointee, place }, links, stream });
        Ok(place)
    }

    pub(super) fn finish_outputs(&mut self) -> Result<()> {
        self.reflection.feedback.captures.sort_unstable();
        self.clear_line();
        if self.stage == Stage::Geometry { Ok(()) } else { self.pass_outputs_on(0) }
    }

    pub(super) fn pass_outputs_on(&mut self, stream: u32) -> Result<()> {
        // In a loop, a store that comes later in the code may have run already.
        let are_stores_known = self.innermost_loop.is_none();
        let mut values = BumpVec::with_capacity_in(self.outputs.stores.len(), self.arena);
        for index in 0..self.outputs.variables.len() {
            let output = self.outputs.variables[index];
            if output.stream != stream {
                continue;
            }
            self.charge(output.pointer.pointee)?;
            let (mut links, first) = (output.links.iter(), values.len());
            self.for_each_leaf(&output.pointer, &mut |this, place, leaf| {
                let Place::Private(place) = place else { return Ok(()) };
                for (column, &link) in (0..leaf.count).zip(&mut links) {
                    let slot = Slot { variable: place.variable, column };
                    if !are_stores_known || this.outputs.is_stored(slot, place.row.constant) {
                        values.push((link, this.load_column(slot, place.row, leaf.component())));
                    }
                }
                Ok(())
            })?;
            let is_used = |wanted| {
                are_stores_known
                    && values[first..]
                        .iter()
                        .any(|&(link, _)| matches!(link, Link::BuiltIn(b, _) if b == wanted))
            };
            self.count_distances(output.links, is_used)?;
        }
        self.write_outputs(&values)
    }

    fn write_outputs(&self, values: &[(Link, Value)]) -> Result<()> {
        let mut written = BumpVec::with_capacity_in(values.len(), self.arena);
        let mut output = |varying: Varying, value| {
            require!(!written.contains(&varying), "two outputs share {:?}", varying.location);
            written.push(varying);
            self.code.with_data(Op::Output, nir::Type::VOID, Data::Varying(varying), &[value]);
            Ok(())
        };
        for &(link, value) in values {
            let Some(first) = self.varying_of(link)? else { continue };
            let ty = self.code.ty(value);
            if let Link::BuiltIn(built_in, _) = link {
                require!(ty == nir::Type::B32, "built-in {built_in:?} has the wrong type");
            }
            if ty.bits == 64 {
                let [low, high] = self.code.int(value).halves();
                output(first, low.value)?;
                output(first.plus(1), high.value)?;
            } else {
                output(first, value)?;
            }
        }
        Ok(())
    }
}
