//! Links each scalar of an input or output to its location or its built-in.

use bumpalo::collections::Vec as BumpVec;
use nir::{Barycentric, Location, SamplePoint, Stage, Varying};
use spirv::{BuiltIn, Decoration, StorageClass};

use super::Translator;
use super::ids::Entry;
use super::types::{Class, Kind, Shape, Ty};
use crate::binary::{Id, enumerant};
use crate::error::{Result, invalid, limit, require};
use crate::{InterfaceSlot, limits};

const DWORDS_PER_LOCATION: u32 = 4;
const PRIMITIVE_VERTICES: u32 = 3;

/// The decorations of an interface variable or member.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    location: Option<u32>,
    pub built_in: Option<u32>,
    component: u8,
    second_source: bool,
    flat: bool,
    no_perspective: bool,
    centroid: bool,
    sample: bool,
    invariant: bool,
    per_vertex: bool,
    pub patch: bool,
    per_primitive: bool,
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
            Decoration::Patch => self.patch = true,
            Decoration::PerPrimitiveEXT => (self.per_primitive, self.flat) = (true, true),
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
            per_primitive: self.per_primitive | outer.per_primitive,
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

pub fn generic(dword: u32, second_source: bool) -> Varying {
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
    /// A bit for each location that has this one.
    per_primitive: u64,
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
        self.per_primitive |=
            (u64::from(placement.per_primitive) * ((1 << locations) - 1)) << location;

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

    pub(super) fn placement(&self, id: Id) -> Placement {
        let mut placement = Placement::default();
        self.decorations().of(id).for_each(|record| placement.decorate(record.kind, record.value));
        placement
    }

    pub(super) fn link_variable(
        &mut self,
        id: Id,
        ty: Ty<'b>,
        is_input: bool,
    ) -> Result<&'b [Link]> {
        limit!(ty.weight, limits::VARYING_SCALARS, "scalars in an input or output");
        self.interface_scalars += ty.weight;
        limit!(self.interface_scalars, limits::INTERFACE_SCALARS, "scalars in inputs and outputs");
        let placement = self.placement(id);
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
            per_primitive: 0,
        };
        let declared = linker.slots.len();
        let has_per_vertex_members = match ty.elements().map(|(element, _)| element.kind) {
            Some(Kind::Struct(members)) => members.iter().any(|member| member.placement.per_vertex),
            _ => false,
        };
        match placement.per_vertex || has_per_vertex_members {
            true => linker.link_vertices(ty, placement)?,
            false => linker.link(ty, placement)?,
        }
        let has_varyings = match self.stage {
            Stage::Mesh => !is_input,
            stage => !stage.has_workgroups() && !stage.is_called(),
        };
        require!(
            has_varyings || linker.slots.len() == declared,
            "a {:?} shader has only built-in inputs",
            self.stage
        );
        self.reflection.per_primitive |= linker.per_primitive;
        self.reflection.fragment.sample_shading |= linker.sample && interpolates;
        self.outputs.any_is_invariant |= linker.invariant && !is_input;
        Ok(linker.links.into_bump_slice())
    }

    /// What a link's first component is to the next stage.
    #[inline]
    pub(super) fn varying_of(&self, link: Link) -> Result<Option<Varying>> {
        match link {
            Link::BuiltIn(built_in, position) => self.built_in_varying(built_in, position),
            Link::Generic { dword, second_source, .. } => Ok(Some(generic(dword, second_source))),
            Link::OfVertex { .. } | Link::Weight { .. } => {
                unreachable!("only fragment inputs have these")
            }
        }
    }

    /// Takes the lengths of the clip and cull arrays among the links, if they are used.
    pub(super) fn count_distances(
        &mut self,
        links: &[Link],
        is_used: impl Fn(BuiltIn) -> bool,
    ) -> Result<()> {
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
}
