//! The invocations to run: workgroups, or one wave of vertices or of fragments.

use std::collections::BTreeMap;

use nir::interpret::{Fate, Interpreter, Invocation, Trap};
use nir::{Location, Op, Stage, SystemValue, Value, Varying};
use rand::Rng;
use rand::rngs::SmallRng;

use super::fragments::Fragments;
use super::memory::Memory;
use super::style::Style;
use super::subject::{Subject, widen};
use super::uses::Use;
use super::world::{VERTICES, World};

/// Room for all attributes, as the reflected state places them.
pub const VERTEX_STRIDE: u32 = 1024;

pub enum Work {
    /// Some workgroups of a dispatch of `counts`.
    Workgroups {
        ids: Vec<[u32; 3]>,
        counts: [u32; 3],
    },
    Vertices(Vec<Invocation>),
    Fragments(Fragments),
}

/// An input that the shader reads.
#[derive(Clone, Copy)]
pub struct Input {
    /// One of the instructions that read it.
    pub reader: Value,
    pub uses: Use,
    pub bits: u8,
}

pub fn inputs(subject: &Subject) -> BTreeMap<Varying, Input> {
    let mut inputs = BTreeMap::new();
    for reader in subject.instructions(&[Op::Input, Op::InterpolatedInput]) {
        let inst = &subject.shader[reader];
        let input = Input { reader, uses: Use::empty(), bits: inst.ty.bits };
        inputs.entry(inst.data.varying()).or_insert(input).uses |= subject.uses.of(reader, 0);
    }
    inputs
}

impl Work {
    /// With `is_short`, as few lanes as can be chosen.
    pub fn new(subject: &Subject, style: &Style, is_short: bool, memory: &mut Memory) -> Self {
        let (rng, info) = (&mut style.rng(0), &subject.shader.info);
        let quads = if is_short {
            1
        } else {
            rng.random_range(12..=24).min(16) * info.subgroup_size as usize / 64
        };
        match info.stage {
            Stage::Compute => {
                let counts = [4, 3, 2].map(|most| rng.random_range(1..=most));
                let mut ids = vec![[0; 3], counts.map(|count| rng.random_range(0..count))];
                ids.dedup();
                if ids.len() > 1 && (is_short || info.workgroup_invocations() > 128) {
                    ids.remove(rng.random_bool(0.6).into());
                }
                Self::Workgroups { ids, counts }
            }
            Stage::Vertex => {
                let count = 4 * quads - rng.random_range(0..2);
                Self::Vertices(vertices(subject, style, count, rng, memory))
            }
            Stage::Fragment => Self::Fragments(Fragments::new(subject, style, quads, rng)),
            _ => unreachable!("it cannot run alone"),
        }
    }

    pub fn invocations(&self) -> &[Invocation] {
        match self {
            Self::Workgroups { .. } => &[],
            Self::Vertices(vertices) => vertices,
            Self::Fragments(fragments) => &fragments.invocations,
        }
    }

    pub fn interpret(
        &self,
        interpreter: &Interpreter,
        world: &mut World,
    ) -> Result<Vec<Fate>, Trap> {
        let Self::Workgroups { ids, counts } = self else {
            return interpreter.subgroup(world, self.invocations());
        };
        ids.iter().try_for_each(|&id| interpreter.workgroup(world, id, *counts))?;
        Ok(Vec::new())
    }
}

fn vertices(
    subject: &Subject,
    style: &Style,
    count: usize,
    rng: &mut SmallRng,
    memory: &mut Memory,
) -> Vec<Invocation> {
    use SystemValue::*;
    let [base_vertex, base_instance, draw, view] = [(); 4].map(|()| rng.random_range(0..2));
    // Where the index picks from a table of corners, it must be small.
    let span = if rng.random() { 3 } else { 64 };
    let inputs = inputs(subject);
    let vertex = |lane: u32| {
        let index = lane % span + if span > 3 { base_vertex } else { 0 };
        let instance = base_instance + if style.is_mixed { lane / 24 } else { 0 };
        let system = [
            (VertexIndex, index),
            (InstanceIndex, instance),
            (BaseVertex, index - lane % span),
            (BaseInstance, base_instance),
            (DrawIndex, draw),
            (ViewIndex, view),
        ];
        let mut invocation = Invocation::default();
        invocation.system.extend(system.map(|(name, value)| ((name, 0), value)));
        for attribute in &subject.state.attributes {
            let location = Location::Generic(attribute.location as u8);
            for (&varying, input) in inputs.iter().filter(|it| it.0.location == location) {
                let offset = attribute.offset + 4 * u32::from(varying.component);
                let address = VERTICES + u64::from(index * VERTEX_STRIDE + offset);
                let value = style.number(address, input.uses, input.bits);
                let value = value & nir::Type::scalar(input.bits).mask();
                memory.give(
                    address,
                    &[widen(value, input.bits, varying, &subject.reflection.inputs)],
                );
                invocation.inputs.insert(varying, value as u32);
            }
        }
        invocation
    };
    (0..count as u32).map(vertex).collect()
}
