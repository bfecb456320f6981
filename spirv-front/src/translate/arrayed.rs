//! The varyings of a patch or a primitive: the inputs of the tessellation and geometry stages, and a
//! control or a mesh shader's outputs. All but those of the patch itself are arrays, by vertex.
//!
//! They lie in memory, so any index may be dynamic.

use bumpalo::collections::Vec as BumpVec;
use nir::{Code, Data, Flags, Op, Stage, Type, Value, Varying};
use spirv::BuiltIn;

use super::Translator;
use super::interface::Link;
use super::offset::Offset;
use super::pointer::Place;
use super::types::{Kind, Ty};
use crate::binary::Id;
use crate::error::{Result, invalid, require};

#[derive(Clone, Copy)]
pub struct ArrayedPlace<'b> {
    /// For each scalar from the pointee's first on, its first component. `None` has no effect.
    varyings: &'b [Option<Varying>],
    /// Absent for the patch's own, and until it is chosen.
    pub vertex: Value,
    /// The components by which dynamic indices have moved the pointee.
    pub offset: Value,
    /// The next index chooses the vertex.
    has_all_vertices: bool,
    pub is_output: bool,
}

impl ArrayedPlace<'_> {
    pub fn skip(&mut self, scalars: u32) {
        self.varyings = self.varyings.get(scalars as usize..).unwrap_or_default();
    }

    pub fn enter_element(&mut self, code: &Code, scalars: u32, length: u32, index: Offset) {
        if std::mem::take(&mut self.has_all_vertices) {
            self.vertex = index.value(code, Flags::empty());
        } else if let Some(index) = index.known() {
            self.skip(if index < length { index * scalars } else { u32::MAX });
        } else if let [Some(first), .., Some(second)] =
            self.varyings.get(..=scalars as usize).unwrap_or_default()
            && let Some(stride) = second.position().checked_sub(first.position())
        {
            // The bound also tells linking which components are reached.
            let index = code.int(index.dynamic).umin(u64::from(length.saturating_sub(1)));
            self.offset = (code.int(self.offset) + index * u64::from(stride)).value;
        }
    }

    fn varying(&self, scalar: usize) -> Option<Varying> {
        *self.varyings.get(scalar)?
    }
}

impl<'b> Translator<'b> {
    pub(super) fn is_arrayed(&self, id: Id, is_input: bool) -> bool {
        use BuiltIn::*;
        let is_varying = || {
            let varyings =
                [Position, PointSize, ClipDistance, CullDistance, TessLevelOuter, TessLevelInner];
            self.placement(id)
                .built_in
                .is_none_or(|it| varyings.iter().any(|&known| known as u32 == it))
        };
        match self.stage {
            Stage::TessControl => is_varying(),
            Stage::TessEvaluation | Stage::Geometry => is_input && is_varying(),
            Stage::Mesh => !is_input,
            _ => false,
        }
    }

    pub(super) fn declare_arrayed(
        &mut self,
        id: Id,
        ty: Ty<'b>,
        is_input: bool,
    ) -> Result<Place<'b>> {
        let is_patch = self.belongs_to_patch(id, ty);
        let has_patch =
            self.stage == if is_input { Stage::TessEvaluation } else { Stage::TessControl };
        require!(
            has_patch || !is_patch,
            "only what passes between the tessellation stages has Patch"
        );
        let of_one = match ty.kind {
            _ if is_patch => ty,
            Kind::Array { element, .. } => element,
            _ => return Err(invalid!("it must be an array, with an element for each vertex")),
        };
        let mut varyings = BumpVec::new_in(self.arena);
        for &link in self.link_variable(id, of_one, is_input)? {
            let varying = match link {
                Link::Generic { dword, .. } if is_patch => {
                    Some(Varying::nth(nir::Location::Patch, dword))
                }
                _ => self.varying_of(link)?,
            };
            require!(
                varying.is_none_or(|it| it.is_per_patch() == is_patch),
                "only a part of it has Patch"
            );
            varyings.push(varying);
        }
        Ok(Place::Arrayed(ArrayedPlace {
            varyings: varyings.into_bump_slice(),
            vertex: Value::NONE,
            offset: self.zero,
            has_all_vertices: !is_patch,
            is_output: !is_input,
        }))
    }

    /// Compilers decorate either a block's variable or its members, and some no built-in.
    fn belongs_to_patch(&self, id: Id, ty: Ty) -> bool {
        let levels = [BuiltIn::TessLevelOuter, BuiltIn::TessLevelInner].map(|it| Some(it as u32));
        let members = match ty.innermost().kind {
            Kind::Struct(members) => members,
            _ => &[],
        };
        let mut placements =
            members.iter().map(|member| member.placement).chain([self.placement(id)]);
        placements.any(|it| it.patch || levels.contains(&it.built_in))
    }

    pub(super) fn read_arrayed(
        &self,
        place: &ArrayedPlace,
        leaf: Type,
        scalars: &mut BumpVec<Value>,
    ) -> Result<()> {
        let (code, ty) = (self.code, leaf.component());
        let op = if place.is_output { Op::LoadOutput } else { Op::LoadInput };
        let load = |varying, ty| {
            code.with_data(op, ty, Data::Varying(varying), &[place.vertex, place.offset])
        };
        for scalar in 0..leaf.count.into() {
            scalars.push(match place.varying(scalar) {
                None => code.undef(ty),
                Some(flag) if flag.location == nir::Location::Culled && ty == Type::BOOL => {
                    code.int(load(flag, Type::B32)).ne(0).value
                }
                Some(first) if has_two_components(first, ty)? => {
                    let [low, high] =
                        [first, first.plus(1)].map(|it| code.int(load(it, Type::B32)));
                    low.pack(high).value
                }
                Some(only) => load(only, ty),
            });
        }
        Ok(())
    }

    pub(super) fn write_arrayed(&self, place: &ArrayedPlace, scalars: &[Value]) -> Result<()> {
        let code = self.code;
        let store = |varying, value| {
            let args = [place.vertex, place.offset, value];
            code.with_data(Op::StoreOutput, Type::VOID, Data::Varying(varying), &args);
        };
        for (scalar, &value) in scalars.iter().enumerate() {
            match place.varying(scalar) {
                None => {}
                Some(flag) if flag.location == nir::Location::Culled => {
                    store(flag, code.int(value).resize(32, false).value)
                }
                Some(first) if has_two_components(first, code.ty(value))? => {
                    let [low, high] = code.int(value).halves();
                    store(first, low.value);
                    store(first.plus(1), high.value);
                }
                Some(only) => store(only, value),
            }
        }
        Ok(())
    }
}

fn has_two_components(varying: Varying, ty: Type) -> Result<bool> {
    let is_built_in =
        !matches!(varying.location, nir::Location::Generic(_) | nir::Location::Patch(_));
    require!(!is_built_in || ty == Type::B32, "built-in {:?} has the wrong type", varying.location);
    Ok(ty.bits == 64)
}
