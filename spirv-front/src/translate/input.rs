//! Inputs, which are read where they are loaded.

use bumpalo::collections::Vec as BumpVec;
use nir::{Barycentric, Data, Flags, Op, SamplePoint, Value};

use super::Translator;
use super::interface::{Link, generic};
use super::offset::Offset;
use super::pointer::Place;
use super::types::{Class, Ty};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, require, unsupported};

#[derive(Clone, Copy)]
pub struct InputPlace<'b> {
    /// By scalar of the whole variable.
    links: &'b [Link],
    pub scalar: Offset,
    /// The values that the dynamic part of `scalar` may have.
    candidates: &'b [u32],
}

/// Where to interpolate in place of the input's own point, with the arguments of `barycentric`.
pub type Interpolation = (SamplePoint, [Value; 2]);

impl<'b> Translator<'b> {
    pub(super) fn declare_input(&mut self, id: Id, ty: Ty<'b>) -> Result<Place<'b>> {
        if self.is_arrayed(id, true) {
            return self.declare_arrayed(id, ty, true);
        }
        let links = self.link_variable(id, ty, true)?;
        self.count_distances(links, |_| true)?;
        Ok(Place::Input(InputPlace { links, scalar: Offset::ZERO, candidates: &[0] }))
    }

    pub(super) fn input_element(
        &self,
        place: InputPlace<'b>,
        size: u32,
        length: u32,
        index: Offset,
    ) -> Result<InputPlace<'b>> {
        let scalar = place.scalar.plus(
            self.code,
            index.times(self.code, size, Flags::NO_WRAP),
            Flags::NO_WRAP,
        );
        if index.known().is_some() {
            return Ok(InputPlace { scalar, ..place });
        }
        self.charge_scalars(place.candidates.len() * length as usize)?;
        let candidates =
            place.candidates.iter().flat_map(|&start| (0..length).map(move |at| start + at * size));
        let candidates = BumpVec::from_iter_in(candidates, self.arena).into_bump_slice();
        Ok(InputPlace { scalar, candidates, ..place })
    }

    pub(super) fn read_input(
        &mut self,
        place: &InputPlace,
        leaf: nir::Type,
        interpolation: Option<Interpolation>,
        scalars: &mut BumpVec<Value>,
    ) -> Result<()> {
        let (code, ty) = (self.code, leaf.component());
        self.charge_scalars(place.candidates.len())?;
        for component in 0..usize::from(leaf.count) {
            let mut chosen = None;
            for &candidate in place.candidates {
                let link = place
                    .links
                    .get(place.scalar.constant as usize + candidate as usize + component);
                let Some(&link) = link else { continue };
                let value = self.read_link(link, ty, interpolation)?;
                let choose = |other| {
                    code.int(place.scalar.dynamic).eq(u64::from(candidate)).choose(value, other)
                };
                chosen = Some(chosen.map_or(value, choose));
            }
            scalars.push(chosen.unwrap_or_else(|| code.undef(ty)));
        }
        Ok(())
    }

    fn read_link(
        &self,
        link: Link,
        ty: nir::Type,
        interpolation: Option<Interpolation>,
    ) -> Result<Value> {
        let code = self.code;
        let flat = |dword, ty| {
            let varying = Data::Varying(generic(dword, false));
            match link {
                Link::OfVertex { vertex, .. } => {
                    code.with_data(Op::VertexInput, ty, varying, &[code.u32(vertex).value])
                }
                _ => code.with_data(Op::Input, ty, varying, &[]),
            }
        };
        let weights = |own: Barycentric| {
            let (at, args) = interpolation.unwrap_or((own.at, [Value::NONE; 2]));
            self.weights(Barycentric { at, ..own }, args)
        };
        let value = match link {
            Link::BuiltIn(built_in, position) => self.read_built_in(built_in, position)?,
            Link::Weight { vertex, barycentric } => code.with_data(
                Op::VertexWeight,
                nir::Type::B32,
                Data::Index(vertex),
                &[weights(barycentric)],
            ),
            Link::Generic { dword, barycentric: Some(own), .. } => {
                let ty = nir::Type::scalar(ty.bits.clamp(16, 32));
                code.with_data(
                    Op::InterpolatedInput,
                    ty,
                    Data::Varying(generic(dword, false)),
                    &[weights(own)],
                )
            }
            Link::Generic { dword, .. } | Link::OfVertex { dword, .. } if ty.bits == 64 => {
                let [low, high] =
                    [dword, dword + 1].map(|dword| code.int(flat(dword, nir::Type::B32)));
                low.pack(high).value
            }
            Link::Generic { dword, .. } | Link::OfVertex { dword, .. } => {
                flat(dword, nir::Type::scalar(ty.bits.max(16)))
            }
        };
        require!(code.ty(value) == ty, "the input has the wrong type");
        Ok(value)
    }

    pub(super) fn weights(&self, barycentric: Barycentric, args: [Value; 2]) -> Value {
        self.code.with_data(
            Op::Barycentric,
            nir::Type::vector(32, 2),
            Data::Barycentric(barycentric),
            &args,
        )
    }

    /// `InterpolateAtCentroid` and its kin, whose own operands start at `first`.
    pub(super) fn interpolate_at(
        &mut self,
        inst: Instruction,
        first: usize,
        at: SamplePoint,
    ) -> Result<()> {
        self.require_fragment_stage()?;
        let pointer = self.pointer(inst.word(first)?)?;
        let (Place::Input(place), Some(leaf)) = (&pointer.place, pointer.pointee.leaf) else {
            return Err(unsupported!("interpolation of what is not an input scalar or vector"));
        };
        let args = match at {
            SamplePoint::Sample => [self.index(inst.word(first + 1)?)?, Value::NONE],
            SamplePoint::Offset => match self.vector(inst.word(first + 1)?, Class::Float)?.1 {
                &[x, y] => [x, y].map(|offset| self.code.float(offset).resize(32).value),
                _ => return Err(invalid!("an offset has two components")),
            },
            _ => [Value::NONE; 2],
        };
        let mut scalars = self.scalars_for(pointer.pointee)?;
        self.read_input(place, leaf, Some((at, args)), &mut scalars)?;
        self.result(inst, scalars.into_bump_slice())
    }
}
