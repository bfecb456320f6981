//! Inputs and outputs. An input is read where it is loaded; an output is a private variable,
//! of which what may have been stored is passed on at the end.

use bumpalo::collections::Vec as BumpVec;
use nir::{Barycentric, Data, Flags, Location, Op, SamplePoint, Slot, Stage, Value, Varying};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::Translator;
use super::ids::Entry;
use super::pointer::{Offset, Place, Pointer};
use super::types::{Class, Kind, Shape, Ty};
use crate::binary::{Id, Instruction, enumerant};
use crate::error::{Result, invalid, limit, require, unsupported};
use crate::{InterfaceSlot, limits};

const DWORDS_PER_LOCATION: u32 = 4;
const PRIMITIVE_VERTICES: u32 = 3;

/// The decorations of an interface variable or member.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    location: Option<u32>,
    built_in: Option<u32>,
    component: u8,
    second_source: bool,
    flat: bool,
    no_perspective: bool,
    centroid: bool,
    sample: bool,
    invariant: bool,
    per_vertex: bool,
}
impl Placement {
    pub fn decorate(&mut self, kind: Decoration, value: u32) {
        match kind {
            Decoration::Location => self.location = Some(value),
            Decoration::BuiltIn => self.built_in = Some(value),
            Decoration::Component => self.component = value.min(DWORDS_PER_LOCATION) as u8,
            Decoration::Index => self.second_source = value != 0,
            Decoration::Flat => self.flat = true,
            Decoration::NoPerspective => self.no_perspective = true,
            Decoration::Centroid => self.centroid = true,
            Decoration::Sample => self.sample = true,
            Decoration::Invariant => self.invariant = true,
            Decoration::PerVertexKHR => self.per_vertex = true,
            _ => {}
        }
    }

    fn sample_point(self) -> SamplePoint {
        match self {
            Self { sample: true, .. } => SamplePoint::Sample,
            Self { centroid: true, .. } => SamplePoint::Centroid,
            _ => SamplePoint::Center,
        }
    }

    /// A member's, with the qualifiers of the block around it.
    fn within(self, outer: Self) -> Self {
        Self {
            flat: self.flat | outer.flat,
            no_perspective: self.no_perspective | outer.no_perspective,
            centroid: self.centroid | outer.centroid,
            sample: self.sample | outer.sample,
            invariant: self.invariant | outer.invariant,
            ..self
        }
    }
}

/// Where one scalar of an interface variable comes from or goes to.
#[derive(Clone, Copy)]
pub enum Link {
    /// With its position among the built-in's scalars.
    BuiltIn(BuiltIn, u32),
    /// Counted in dwords from the start of location 0. It is flat if it has no barycentric.
    Generic { dword: u32, barycentric: Option<Barycentric>, second_source: bool },
    /// The same, as one vertex of the primitive gave it.
    OfVertex { dword: u32, vertex: u32 },
    /// A barycentric coordinate.
    Weight { vertex: u32, barycentric: Barycentric },
}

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

#[derive(Default)]
pub struct Interface<'b> {
    outputs: Vec<(Pointer<'b>, &'b [Link])>,
    /// The columns of outputs that are stored to, each with its row if that is known.
    stores: Vec<(Slot, Option<u32>)>,
}

impl Interface<'_> {
    pub fn note_store(&mut self, slot: Slot, row: Option<u32>) {
        let row = row.filter(|&row| row < limits::LOCATIONS * DWORDS_PER_LOCATION);
        if !self.stores.contains(&(slot, row)) {
            self.stores.push((slot, row));
        }
    }

    fn is_stored(&self, slot: Slot, row: u32) -> bool {
        self.stores.iter().any(|&(other, at)| other == slot && at.is_none_or(|at| at == row))
    }
}

fn generic(dword: u32, second_source: bool) -> Varying {
    let location = if second_source {
        Location::SecondColor
    } else {
        Location::Generic((dword / DWORDS_PER_LOCATION) as u8)
    };
    Varying { location, component: (dword % DWORDS_PER_LOCATION) as u8 }
}

/// Gives each scalar of a variable its link.
struct Linker<'b, 'x> {
    links: BumpVec<'b, Link>,
    slots: &'x mut Vec<InterfaceSlot>,
    next_location: Option<u32>,
    interpolates: bool,
    /// Whether any part has these decorations.
    sample: bool,
    invariant: bool,
}

impl Linker<'_, '_> {
    fn link(&mut self, ty: Ty, placement: Placement) -> Result<()> {
        self.next_location = placement.location.or(self.next_location);
        self.sample |= placement.sample;
        self.invariant |= placement.invariant;
        if let Some(built_in) = placement.built_in {
            let built_in = enumerant!(BuiltIn, built_in)?;
            self.sample |= matches!(built_in, BuiltIn::SampleId | BuiltIn::SamplePosition);
            let perspective = built_in == BuiltIn::BaryCoordKHR;
            let are_weights =
                self.interpolates && (perspective || built_in == BuiltIn::BaryCoordNoPerspKHR);
            let barycentric = Barycentric { perspective, at: placement.sample_point() };
            self.links.extend((0..ty.scalars).map(|position| match position {
                vertex @ ..PRIMITIVE_VERTICES if are_weights => {
                    Link::Weight { vertex, barycentric }
                }
                _ => Link::BuiltIn(built_in, position),
            }));
            return Ok(());
        }
        match (ty.shape, ty.kind, ty.elements()) {
            (Some(shape), ..) => self.link_vector(ty, shape, placement),
            (_, Kind::Struct(members), _) => members
                .iter()
                .try_for_each(|member| self.link(member.ty, member.placement.within(placement))),
            (.., Some((element, length))) => (0..length)
                .try_for_each(|_| self.link(element, Placement { location: None, ..placement })),
            _ => Err(invalid!("type %{} cannot be an input or output", ty.id)),
        }
    }

    /// An array with an element for each vertex, all at the same locations.
    fn link_vertices(&mut self, ty: Ty, placement: Placement) -> Result<()> {
        let vertices =
            ty.elements().filter(|&(_, length)| self.interpolates && length <= PRIMITIVE_VERTICES);
        let (element, length) = vertices.ok_or_else(|| {
            invalid!("PerVertexKHR needs a fragment input of up to three elements")
        })?;
        self.link(element, placement)?;
        let of_one = self.links.split_off(0);
        for vertex in 0..length {
            self.links.extend(of_one.iter().map(|&link| match link {
                Link::Generic { dword, .. } => Link::OfVertex { dword, vertex },
                other => other,
            }));
        }
        Ok(())
    }

    fn link_vector(
        &mut self,
        ty: Ty,
        Shape { class, bits, count }: Shape,
        placement: Placement,
    ) -> Result<()> {
        let location =
            self.next_location.ok_or_else(|| invalid!("an input or output has no Location"))?;
        require!(bits >= 16, "type %{} cannot be an input or output", ty.id);
        let (component, size) = (u32::from(placement.component), u32::from(bits).div_ceil(32));
        let locations = (size * u32::from(count)).div_ceil(DWORDS_PER_LOCATION);
        require!(
            component + size * u32::from(count) <= locations * DWORDS_PER_LOCATION,
            "the Component is too large"
        );
        limit!(location.saturating_add(locations), limits::LOCATIONS, "locations");
        self.next_location = Some(location + locations);

        let at = placement.sample_point();
        let smooth = self.interpolates && !placement.flat && class == Class::Float && bits <= 32;
        let barycentric =
            smooth.then_some(Barycentric { perspective: !placement.no_perspective, at });
        let (first, second_source) =
            (location * DWORDS_PER_LOCATION + component, placement.second_source);
        let link =
            |position| Link::Generic { dword: first + position * size, barycentric, second_source };
        self.links.extend((0..count.into()).map(link));
        let (index, numeric) = (second_source.into(), ty.numeric_kind());
        self.slots.push(InterfaceSlot { location, component, index, numeric, bits, count });
        Ok(())
    }
}

impl<'b> Translator<'b> {
    pub(super) fn declare_interface(&mut self, interface: &[Id]) -> Result<()> {
        for &id in interface {
            if let Entry::Unused(variable) = self.definition(id)?.entry
                && matches!(
                    self.result_type(variable)?.pointer()?.0.class,
                    StorageClass::Input | StorageClass::Output
                )
            {
                self.entry(id)?;
            }
        }
        Ok(())
    }

    fn link_variable(&mut self, id: Id, ty: Ty<'b>, is_input: bool) -> Result<&'b [Link]> {
        limit!(ty.weight, limits::LOCATIONS * DWORDS_PER_LOCATION, "scalars in an input or output");
        self.charge(ty)?;
        let mut placement = Placement::default();
        self.decorations().of(id).for_each(|record| placement.decorate(record.kind, record.value));
        let interpolates = is_input && self.stage == Stage::Fragment;
        let mut linker = Linker {
            links: BumpVec::with_capacity_in(ty.scalars as usize, self.arena),
            slots: if is_input {
                &mut self.reflection.inputs
            } else {
                &mut self.reflection.outputs
            },
            next_location: None,
            interpolates,
            sample: false,
            invariant: false,
        };
        let declared = linker.slots.len();
        let has_per_vertex_members = matches!(ty.elements().map(|(element, _)| element.kind), Some(Kind::Struct(members)) if members.iter().any(|member| member.placement.per_vertex));
        match placement.per_vertex || has_per_vertex_members {
            true => linker.link_vertices(ty, placement)?,
            false => linker.link(ty, placement)?,
        }
        limit!(
            linker.slots.len(),
            (2 * limits::LOCATIONS * DWORDS_PER_LOCATION) as usize,
            "inputs or outputs"
        );
        require!(
            self.stage != Stage::Compute || linker.slots.len() == declared,
            "a compute shader has only built-in inputs"
        );
        self.reflection.fragment.sample_shading |= linker.sample && interpolates;
        if linker.invariant && !is_input {
            // Which values feed the output is not known until variables are SSA, after rules have run.
            self.float_flags |= Flags::EXACT;
        }
        Ok(linker.links.into_bump_slice())
    }

    pub(super) fn declare_input(&mut self, id: Id, ty: Ty<'b>) -> Result<Place<'b>> {
        let links = self.link_variable(id, ty, true)?;
        self.count_distances(links, |_| true)?;
        Ok(Place::Input(InputPlace { links, scalar: Offset::ZERO, candidates: &[0] }))
    }

    pub(super) fn declare_output(&mut self, id: Id, pointee: Ty<'b>) -> Result<Place<'b>> {
        let links = self.link_variable(id, pointee, false)?;
        let place = Place::Private(self.private_storage(pointee, true)?);
        self.interface.outputs.push((Pointer { pointee, place }, links));
        Ok(place)
    }

    /// Takes the lengths of the clip and cull arrays among the links, if they are used.
    fn count_distances(&mut self, links: &[Link], is_used: impl Fn(BuiltIn) -> bool) -> Result<()> {
        let reflection = &mut self.reflection;
        for &link in links {
            let (built_in, position, count) = match link {
                Link::BuiltIn(b @ BuiltIn::ClipDistance, position) => {
                    (b, position, &mut reflection.clip_distances)
                }
                Link::BuiltIn(b @ BuiltIn::CullDistance, position) => {
                    (b, position, &mut reflection.cull_distances)
                }
                _ => continue,
            };
            if is_used(built_in) {
                *count = position.min(limits::CLIP_CULL_DISTANCES) as u8 + 1;
            }
        }
        let total = u32::from(reflection.clip_distances + reflection.cull_distances);
        limit!(total, limits::CLIP_CULL_DISTANCES, "clip and cull distances");
        Ok(())
    }

    pub(super) fn input_element(
        &self,
        place: InputPlace<'b>,
        size: u32,
        length: u32,
        index: Offset,
    ) -> InputPlace<'b> {
        let scalar = place.scalar.plus(
            self.code,
            index.times(self.code, size, Flags::NO_WRAP),
            Flags::NO_WRAP,
        );
        if index.known().is_some() {
            return InputPlace { scalar, ..place };
        }
        let candidates =
            place.candidates.iter().flat_map(|&start| (0..length).map(move |at| start + at * size));
        InputPlace {
            scalar,
            candidates: BumpVec::from_iter_in(candidates, self.arena).into_bump_slice(),
            ..place
        }
    }

    pub(super) fn read_input(
        &mut self,
        place: &InputPlace,
        leaf: nir::Type,
        interpolation: Option<Interpolation>,
        scalars: &mut BumpVec<Value>,
    ) -> Result<()> {
        let (code, ty) = (self.code, leaf.component());
        self.total_scalars += place.candidates.len() as u64;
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
        if at != SamplePoint::Centroid {
            self.needs_helpers();
        }
        let mut scalars = self.scalars_for(pointer.pointee)?;
        self.read_input(place, leaf, Some((at, args)), &mut scalars)?;
        self.result(inst, scalars.into_bump_slice())
    }

    pub(super) fn write_outputs(&mut self) -> Result<()> {
        self.clear_line();
        let mut values = BumpVec::with_capacity_in(self.interface.stores.len(), self.arena);
        for (pointer, all_links) in std::mem::take(&mut self.interface.outputs) {
            let (mut links, first) = (all_links.iter(), values.len());
            self.for_each_leaf(&pointer, &mut |this, place, leaf| {
                let Place::Private(place) = place else { return Ok(()) };
                for (column, &link) in (0..leaf.count).zip(&mut links) {
                    let slot = Slot { variable: place.variable, column };
                    if this.interface.is_stored(slot, place.row.constant) {
                        values.push((link, this.load_column(slot, place.row, leaf.component())));
                    }
                }
                Ok(())
            })?;
            let is_used = |wanted| {
                values[first..]
                    .iter()
                    .any(|&(link, _)| matches!(link, Link::BuiltIn(b, _) if b == wanted))
            };
            self.count_distances(all_links, is_used)?;
        }

        let mut written = BumpVec::with_capacity_in(values.len(), self.arena);
        let mut output = |varying: Varying, value| {
            require!(!written.contains(&varying), "two outputs share {:?}", varying.location);
            written.push(varying);
            self.code.with_data(Op::Output, nir::Type::VOID, Data::Varying(varying), &[value]);
            Ok(())
        };
        for &(link, value) in &values {
            match link {
                Link::BuiltIn(built_in, position) => {
                    require!(
                        self.code.ty(value) == nir::Type::B32,
                        "built-in {built_in:?} has the wrong type"
                    );
                    self.built_in_output(built_in, position)?
                        .map_or(Ok(()), |varying| output(varying, value))?;
                }
                Link::OfVertex { .. } | Link::Weight { .. } => {
                    unreachable!("only inputs have these")
                }
                Link::Generic { dword, second_source, .. } => {
                    let parts = self.regroup(&[value], self.code.ty(value).bits.min(32));
                    (dword..).zip(parts).try_for_each(|(dword, part)| {
                        output(generic(dword, second_source), part)
                    })?;
                }
            }
        }
        Ok(())
    }
}
