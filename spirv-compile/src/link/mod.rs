//! Fits the outputs of one stage, the producer, to the inputs of the next, its consumer.

mod components;

use std::collections::BTreeMap;

use nir::{Bounds, Location, Op, Shader, Stage, Value};
use rustc_hash::{FxBuildHasher, FxHashMap};
use spirv_front::Capture;

use self::components::{COMPONENTS, reach};
pub(crate) use self::components::{Components, Record, SLOT_BYTES, slot_of};
use crate::Varying;

const READS: [Op; 3] = [Op::InterpolatedInput, Op::Input, Op::VertexInput];

/// Where the varyings travel to the fragment shader.
pub(crate) enum Linkage {
    /// The other stage is unknown, so each keeps its location.
    Separate,
    /// What the consumer reads, and the place of each.
    Packed(FxHashMap<nir::Varying, (Varying, u8)>),
}

impl Linkage {
    /// Packs the components that are read, without gaps, to save exports and parameter cache.
    pub(crate) fn packed(consumer: &Shader, per_primitive: u64) -> Self {
        let read = BTreeMap::from_iter(reads(consumer));
        let mut places = FxHashMap::with_capacity_and_hasher(read.len(), FxBuildHasher);
        let mut next = 0u32;
        // The chip shades a whole parameter in one way.
        let owners = [false, true].into_iter().take(1 + usize::from(per_primitive != 0));
        for kind in owners.flat_map(|owner| READS.map(|op| (owner, op))) {
            next = next.next_multiple_of(4);
            let is_of_kind = |input, op| (is_among(per_primitive, input), op) == kind;
            for (&input, _) in read.iter().filter(|(input, op)| is_of_kind(**input, **op)) {
                let place = match Self::Separate.place(input) {
                    Some((Varying::Generic(_), _)) => {
                        next += 1;
                        (Varying::Generic(((next - 1) / 4) as u8), ((next - 1) % 4) as u8)
                    }
                    Some(built_in) => built_in,
                    None => continue,
                };
                places.insert(input, place);
            }
        }
        Self::Packed(places)
    }

    /// The parameter and its component. `None` if no parameter carries it.
    pub(crate) fn place(&self, varying: nir::Varying) -> Option<(Varying, u8)> {
        let parameter = match (self, varying.location) {
            (Self::Packed(places), _) => return places.get(&varying).copied(),
            (_, Location::Generic(location)) => Varying::Generic(location),
            (_, Location::ClipDistance(slot)) => Varying::ClipCull(slot),
            // A fragment shader cannot know how many clip distances there are, so these count down.
            (_, Location::CullDistance(_)) => {
                let position = 7u32.checked_sub(varying.position())? as u8;
                return Some((Varying::ClipCull(position / 4), position % 4));
            }
            (_, Location::ViewportIndex) => Varying::ViewportIndex,
            (_, Location::PrimitiveId) => Varying::PrimitiveId,
            (_, Location::PointCoord) => Varying::PointCoord,
            _ => return None,
        };
        Some((parameter, varying.component))
    }
}

/// Whether it is at one of the locations that have a bit.
pub(crate) fn is_among(locations: u64, varying: nir::Varying) -> bool {
    matches!(varying.location, Location::Generic(at) if locations.unbounded_shr(at.into()) & 1 != 0)
}

/// What a stage reads, and with which operation.
pub(crate) fn reads(consumer: &Shader) -> impl Iterator<Item = (nir::Varying, Op)> {
    let insts = consumer.body.iter().map(|&value| &consumer[value]);
    let reads = insts.filter(|inst| READS.contains(&inst.op));
    reads.map(|inst| (inst.data.varying(), inst.op))
}

/// Whether an output is only for the next stage to read, and not for fixed function.
fn is_private(varying: nir::Varying, consumer: Stage) -> bool {
    match varying.location {
        Location::Generic(_) => true,
        Location::OuterLevel | Location::InnerLevel => false,
        _ => consumer != Stage::Fragment,
    }
}

fn is_input(op: Op) -> bool {
    op == Op::LoadInput || READS.contains(&op)
}

pub(crate) fn is_output(op: Op) -> bool {
    matches!(op, Op::Output | Op::StoreOutput)
}

/// Removes the outputs for which `keep` is false. What fed them is left as dead code.
pub(crate) fn retain_outputs(shader: &mut Shader, keep: impl Fn(nir::Varying) -> bool) {
    shader.retain(|_, inst| inst.op != Op::Output || keep(inst.data.varying()));
}

pub(crate) fn remove_unread_outputs(
    producer: &mut Shader,
    consumer: &Shader,
    captures: &[Capture],
) {
    let mut read = Components::reached(consumer, |value| is_input(consumer[value].op));
    captures.iter().for_each(|capture| read.insert(capture.varying));
    let bounds = Bounds::analyze(producer);
    let has_read_back = matches!(producer.info.stage, Stage::TessControl | Stage::Mesh);
    let read_back = has_read_back
        .then(|| Components::reached(producer, |it| producer[it].op == Op::LoadOutput));
    let is_unread = |&output: &Value| {
        let numbers = reach(producer, &bounds, output);
        is_private(producer[output].data.varying(), consumer.info.stage)
            && !read.has_any(numbers.clone())
            && !read_back.as_ref().is_some_and(|it| it.has_any(numbers))
    };
    let outputs = producer.body.iter().copied().filter(|&value| is_output(producer[value].op));
    let mut unread = Vec::from_iter(outputs.filter(is_unread)).into_iter().peekable();
    if unread.peek().is_some() {
        producer.retain(|value, _| unread.next_if_eq(&value).is_none());
    }
}

/// What is known of the values that a stage gives a component.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Written {
    Never,
    Constant(u32),
    Varies,
}

impl Written {
    /// Takes in one more value.
    pub(crate) fn add(&mut self, shader: &Shader, value: Value) {
        let new = shader.constant(value).map_or(Self::Varies, |bits| Self::Constant(bits as u32));
        *self = match *self {
            old if shader[value].op == Op::Undef => old,
            old if old == Self::Never || old == new => new,
            _ => Self::Varies,
        };
    }
}

/// The consumer with constants in place of the inputs that are constant or never written.
/// `None` if there are none, and only then is `consumer` left whole.
pub(crate) fn pass_constants_on(producer: &Shader, consumer: &mut Shader) -> Option<Shader> {
    let (mut written, bounds) = ([Written::Never; COMPONENTS], Bounds::analyze(producer));
    for &output in producer.body.iter().filter(|&&value| is_output(producer[value].op)) {
        let value = *producer.args(output).last()?;
        written[reach(producer, &bounds, output)].iter_mut().for_each(|it| it.add(producer, value));
    }
    let bounds = Bounds::analyze(consumer);
    let constant = |input: Value| {
        let is_known = is_input(consumer[input].op)
            && is_private(consumer[input].data.varying(), consumer.info.stage);
        match written[is_known.then(|| reach(consumer, &bounds, input))?] {
            [Written::Never] => Some((input, 0)),
            [Written::Constant(bits)] => Some((input, bits)),
            _ => None,
        }
    };
    let constants = FxHashMap::from_iter(consumer.body.iter().copied().filter_map(constant));
    (!constants.is_empty()).then(|| {
        nir::rebuild(consumer, |r, old| {
            let ty = r.old[old].ty;
            constants.get(&old).map(|&bits| r.constant(ty, bits.into()))
        })
    })
}
