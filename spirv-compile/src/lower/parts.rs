//! The seams between the [parts](crate::parts) of a hardware shader.
//!
//! A part hands the next one its arguments, in the registers that the wave would have started with.
//! Attributes and a fragment's outputs are more such arguments. Two merged stages that know nothing of
//! each other agree on one layout of user SGPRs, and the first writes to LDS the slots of four
//! components that the second reads, without gaps.

use amdgpu::isa::Reg;
use nir::{Builder, Code, Data, Inst, Location, Numeric, Op, Rebuilder, Type, Value, Varying};
use serde::{Deserialize, Serialize};

use super::arguments::{Argument, Component};
use super::fragment_output::color_target;
use super::place::Place;
use super::user_data::shared_user_data;
use super::workgroup::{Lanes, close_if, declare_workgroup};
use super::{Lowering, bit_field, numeric};
use crate::error::Result;
use crate::link::{Record, SLOT_BYTES, slot_of};
use crate::parts::Assembly;
use crate::{FragmentInterface, HardwareStage, MAX_COLOR_TARGETS, StageInterface, UserData};

/// The largest workgroup of the geometry stage.
const GEOMETRY_THREADS: u32 = 256;
/// A fragment's outputs after its colours, as a [`Component`] numbers them.
const OTHER_OUTPUTS: [Location; 4] =
    [Location::SecondColor, Location::Depth, Location::Stencil, Location::SampleMask];

/// The registers in which a prolog must leave a shader's arguments, or an epilog finds its outputs.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Handover {
    pub(crate) stage: HardwareStage,
    pub(crate) wave_size: u32,
    pub(super) arguments: Vec<(Argument, u16)>,
    /// The shader may kill, or has an ordered section.
    pub(super) needs_export: bool,
}

impl Handover {
    pub(super) fn register_of(&self, argument: Argument) -> Option<Reg> {
        self.arguments.iter().find(|it| it.0 == argument).map(|it| Reg(it.1))
    }
}

fn output_location(number: u8) -> Location {
    let other = usize::from(number).checked_sub(MAX_COLOR_TARGETS);
    other.map_or(Location::Generic(number), |index| OTHER_OUTPUTS[index])
}

impl Lowering<'_> {
    pub(super) fn hand_over(&mut self, b: &mut Builder, op: Op, argument: Argument, value: Value) {
        let index = Data::Index(self.arguments.index(argument) as u32);
        b.push(Inst::new(op, Type::VOID, index), &[value]);
    }

    /// Hands these arguments on as they came, and jumps to the address in another.
    fn jump(&mut self, b: &mut Builder, kept: impl Iterator<Item = Argument>, address: UserData) {
        let address = Argument::User(address);
        for argument in kept.filter(|&it| it != address).chain([address]) {
            let value = self.arguments.read(b, argument);
            self.hand_over(
                b,
                if argument == address { Op::Jump } else { Op::HandOver },
                argument,
                value,
            );
        }
    }

    pub(super) fn prolog(&mut self, b: &mut Builder, handover: &Handover) {
        let arguments = handover.arguments.iter().map(|it| it.0);
        let wanted = Vec::from_iter(arguments.clone().filter_map(|argument| match argument {
            Argument::Attribute(component) => Some(component),
            _ => None,
        }));
        for it in &wanted {
            self.usage.attributes[usize::from(it.location)] |= 1 << it.component;
        }
        let is_merged = handover.stage != HardwareStage::Vertex;
        let nothing = b.undef(Type::B32);
        if is_merged {
            self.open_for(b, Lanes::Vertices);
        }
        let mut values = Vec::from_iter(wanted.iter().map(|it| {
            let input = Varying::new(Location::Generic(it.location), it.component);
            let numeric = if it.is_float { Numeric::Float } else { Numeric::Unsigned };
            self.fetched_attribute(b, input, Type::B32, numeric)
        }));
        if is_merged {
            close_if(b);
            values.iter_mut().for_each(|it| *it = b.typed(Op::Phi, Type::B32, &[*it, nothing]));
        }
        for (&component, value) in wanted.iter().zip(values) {
            self.hand_over(b, Op::HandOver, Argument::Attribute(component), value);
        }
        self.jump(
            b,
            arguments.filter(|it| !matches!(it, Argument::Attribute(_))),
            UserData::MainPart,
        );
    }

    pub(super) fn first_of_merged(&mut self, r: &mut Rebuilder) -> StageInterface {
        let (stage, target) = (self.context.hardware_stage, self.target());
        let is_hull = stage == HardwareStage::Hull;
        declare_workgroup(r, if is_hull { target.wave_size } else { GEOMETRY_THREADS }, 0);
        self.open_for(r, Lanes::Vertices);
        self.last_part(r);
        let thread = if is_hull { self.lane(r) } else { self.thread(r) };
        self.store_read_slots(r, thread);
        close_if(r);

        self.arguments.read_by_own_code = Some(self.arguments.named.len());
        use Argument::*;
        let given: &[Argument] = match (is_hull, target.packs_corners_tightly) {
            (true, _) => &[LevelRingOffset, ControlIds],
            (false, true) => &[GroupCounts, Corners(0), Corners(1)],
            (false, false) => &[GroupCounts, Corners(0), Corners(1), Corners(2), Invocation],
        };
        // These two share a register.
        let scratch: &[Argument] = match target.starts_with_scratch_base {
            true if is_hull => &[],
            true => &[AttributeRingOffset],
            false => &[User(UserData::ScratchRing), ScratchOffset],
        };
        let user_data = shared_user_data(stage, target).map(User);
        let given = [&[WaveCounts, PatchRingOffset, PrimitiveId], given, scratch].concat();
        self.jump(r, given.into_iter().chain(user_data), UserData::NextPart);
        StageInterface::Merged { source: self.context.vertex_source(), last_input: 0 }
    }

    fn store_read_slots(&mut self, b: &mut Builder, thread: Value) {
        let read = self.arguments.user(b, UserData::ReadSlots);
        let count = b.op(Op::BitCount, &[read]);
        // As `lds_stride` has it.
        let stride = b.op_imm(Op::Or, count, 1);
        let first = b.op(Op::IMul, &[thread, stride]);
        let vertex = Place::in_lds(b, 0).element(b, first, SLOT_BYTES);
        let written = Record::new(self.outputs.keys().copied()).of_vertex;
        let places = Vec::from_iter(written.into_iter().filter_map(|it| Some((it, slot_of(it)?))));
        for in_slot in places.chunk_by(|(_, a), (_, b)| a.0 == b.0) {
            let bit = 1u64 << in_slot[0].1.0;
            let own = b.op_imm(Op::And, read, bit);
            let is_read = b.op_imm(Op::INe, own, 0);
            b.op(Op::If, &[is_read]);
            let below = b.op_imm(Op::And, read, bit - 1);
            let index = b.op(Op::BitCount, &[below]);
            let slot = vertex.element(b, index, SLOT_BYTES);
            for (varying, (_, component)) in in_slot {
                slot.plus(4 * component).store(b, self.outputs[varying]);
            }
            close_if(b);
        }
    }

    pub(super) fn jump_to_epilog(&mut self, b: &mut Builder) {
        for number in 0..(MAX_COLOR_TARGETS + OTHER_OUTPUTS.len()) as u8 {
            let location = output_location(number);
            for component in 0..4 {
                let Some(value) = self.wide_output(b, location, component) else { continue };
                let is_float = self.is_float_output(Varying::new(location, component));
                let output = Argument::Output(Component { location: number, component, is_float });
                self.hand_over(b, Op::HandOver, output, value);
            }
        }
        self.jump(b, std::iter::empty(), UserData::NextPart);
    }

    pub(super) fn epilog(
        &mut self,
        b: &mut Builder,
        handover: &Handover,
    ) -> Result<FragmentInterface> {
        for &(argument, _) in &handover.arguments {
            let Argument::Output(Component { location, component, .. }) = argument else {
                continue;
            };
            let location = output_location(location);
            let is_color = matches!(location, Location::Generic(_) | Location::SecondColor);
            if !is_color
                || color_target(self.context.state, location).channels >> component & 1 != 0
            {
                let value = self.arguments.read(b, argument);
                self.outputs.insert(Varying::new(location, component), value);
            }
        }
        self.export_fragment(b)
    }

    pub(super) fn is_float_output(&self, output: Varying) -> bool {
        match self.context.handover {
            None => numeric(&self.context.last.reflection.outputs, output) == Numeric::Float,
            Some(handover) => handover.arguments.iter().any(|it| {
                matches!(it.0, Argument::Output(own) if own.is_float && output_location(own.location) == output.location)
            }),
        }
    }

    /// A constant if it is `known`, and otherwise that field of the [`Assembly`].
    pub(super) fn assembly(
        &mut self,
        b: &mut Builder,
        known: Option<u32>,
        field: (u32, u32),
    ) -> Value {
        match known {
            Some(known) => b.u32(known),
            None => {
                let word = self.arguments.user(b, UserData::Assembly);
                bit_field(b, word, field.0, field.1)
            }
        }
    }

    /// Of a primitive that is rasterised.
    pub(super) fn corners(&mut self, b: &mut Builder) -> Value {
        self.assembly(b, self.context.known_primitive().map(|it| it.corners()), Assembly::CORNERS)
    }

    pub(super) fn last_vertex_provokes(&mut self, b: &mut Builder) -> Value {
        let state = self.context.state;
        let known = (!state.dynamic.provoking_vertex).then_some(state.last_vertex_provokes.into());
        let bit = self.assembly(b, known, Assembly::LAST_VERTEX_PROVOKES);
        Code::new(b).int(bit).ne(0).value
    }
}
