//! What a shader uses, gathered before it is lowered.

use std::cell::OnceCell;

use amdgpu::format::{NumberFormat, to_unified};
use nir::{Data, Divergence, Location, Op, SamplePoint, Shader, Space, Stage, SystemValue, Value};

use super::Context;
use crate::error::Result;
use crate::{Error, ErrorKind, Place};

pub(super) const MAX_SETS: u32 = 32;
pub(super) const MAX_VERTEX_BUFFERS: u32 = 32;
const MAX_ATTRIBUTES: usize = 32;

pub(super) struct Usage<'a> {
    pub shader: &'a Shader,
    /// For each value, a bit for each component that is read.
    components: Vec<u32>,
    pub bindings: Vec<nir::Binding>,
    pub push_loads: Vec<Value>,
    /// A bit for each [`SystemValue`].
    systems: u32,
    /// For each vertex attribute, a bit for each component.
    pub attributes: [u8; MAX_ATTRIBUTES],
    /// The inputs that are read within an `if`.
    pub guarded_inputs: Vec<Value>,
    /// Each with whether it names a sample.
    pub barycentrics: Vec<(nir::Barycentric, bool)>,
    narrow_atomics: bool,
    reads_vertices: bool,
    pub kills: bool,
    /// The atomics that at most one lane of a subgroup runs, in order.
    pub lone_atomics: Vec<Value>,
    divergence: OnceCell<Divergence>,
}

impl<'a> Usage<'a> {
    pub fn scan(shader: &'a Shader) -> Self {
        let mut usage = Self {
            shader,
            components: vec![0; shader.value_count()],
            bindings: Vec::new(),
            push_loads: Vec::new(),
            systems: 0,
            attributes: [0; MAX_ATTRIBUTES],
            guarded_inputs: Vec::new(),
            barycentrics: Vec::new(),
            narrow_atomics: false,
            reads_vertices: false,
            kills: false,
            lone_atomics: Vec::new(),
            divergence: OnceCell::new(),
        };
        // For each open arm, whether one lane at most is in it.
        let mut lone =
            vec![shader.info.stage == Stage::Compute && shader.info.workgroup_size == [1; 3]];
        for &value in &shader.body {
            let (inst, args) = (&shader[value], shader.args(value));
            let read = if inst.op == Op::Extract { 1 << inst.data.index() } else { u32::MAX };
            args.iter().for_each(|arg| usage.components[arg.index()] |= read);
            let depth = lone.len() - 1;
            match inst.op {
                Op::If => lone.push(lone[depth] || picks_one_lane(shader, args[0])),
                Op::Else => lone[depth] = lone[depth - 1],
                Op::EndIf => lone.truncate(depth),
                Op::Input if depth > 0 => usage.guarded_inputs.push(value),
                Op::Atomic if lone[depth] => usage.lone_atomics.push(value),
                _ => {}
            }
            usage.note(value);
        }
        usage.lone_atomics.sort_unstable();
        usage
    }

    fn note(&mut self, value: Value) {
        let inst = &self.shader[value];
        match (inst.op, inst.data) {
            (_, Data::Binding(binding)) => self.bindings.push(binding),
            (Op::Load, Data::Memory(memory)) if memory.space == Space::Push => {
                self.push_loads.push(value);
            }
            (Op::Atomic, _) => self.narrow_atomics |= inst.ty.bits < 32,
            (Op::VertexWeight | Op::VertexInput, _) => self.reads_vertices = true,
            (Op::Terminate | Op::Demote, _) => self.kills = true,
            (_, Data::System(system, _)) => self.systems |= 1 << system as u32,
            (_, Data::Barycentric(barycentric)) => {
                let names_sample = barycentric.at == SamplePoint::Sample
                    && self.shader.args(value)[0] != Value::NONE;
                self.barycentrics.push((barycentric, names_sample));
            }
            (Op::Input, Data::Varying(input)) => {
                if let Location::Generic(location) = input.location
                    && let Some(components) = self.attributes.get_mut(usize::from(location))
                {
                    *components |= 1 << input.component;
                }
            }
            _ => {}
        }
    }

    /// Refuses what cannot be lowered, so that lowering itself need not fail.
    pub fn check(&self, context: &Context) -> Result<()> {
        self.check_features(context)?;
        for &nir::Binding { set, binding, kind, .. } in &self.bindings {
            if u32::from(set) >= MAX_SETS {
                return Err(Error::too_large(format!(
                    "set {set}, where the limit is {MAX_SETS} sets"
                )));
            }
            let message = match (context.layout.place(set.into(), binding), kind) {
                (None, _) => format!("the layout has no binding {binding} in set {set}"),
                (
                    Some(Place::Dynamic { .. } | Place::Inline { .. }),
                    nir::DescriptorKind::Image | nir::DescriptorKind::Sampler,
                ) => format!("binding {binding} in set {set} is no buffer, as the layout has it"),
                _ => continue,
            };
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        for attribute in &context.state.attributes {
            if attribute.binding >= MAX_VERTEX_BUFFERS
                || attribute.location >= MAX_ATTRIBUTES as u32
            {
                let limit = "vertex attributes and their bindings must be below 32";
                return Err(Error::too_large(limit));
            }
            let (data, number) = (attribute.data_format, attribute.number_format);
            let is_fetched = data.is_buffer_format() && number != NumberFormat::Srgb;
            if !is_fetched || to_unified(data, number).is_none() {
                return Err(Error::unsupported(format!("vertex format {}", attribute.format())));
            }
        }
        if !matches!(context.state.samples, 1 | 2 | 4 | 8) {
            return Err(Error::unsupported(format!("{} samples", context.state.samples)));
        }
        if self.narrow_atomics {
            return Err(Error::unsupported("an atomic of under 32 bits"));
        }
        Ok(())
    }

    /// Refuses what only other chips can do.
    fn check_features(&self, context: &Context) -> Result<()> {
        let (target, modes) = (&context.options.target, &context.reflection.fragment);
        let features = [
            (modes.post_depth_coverage, target.has_post_depth_coverage, "post-depth coverage"),
            (modes.interlock.is_some(), target.has_pixel_packers, "fragment shader interlock"),
            (
                self.reads(SystemValue::ShadingRate),
                target.has_shading_rates,
                "fragment shading rates",
            ),
            (self.reads_vertices, target.has_barycentrics, "fragment barycentrics"),
        ];
        match features.into_iter().find(|&(is_needed, is_there, _)| is_needed && !is_there) {
            Some((.., name)) => Err(Error::unsupported(format_args!("{name} on {}", target.name))),
            None => Ok(()),
        }
    }

    pub fn reads(&self, system: SystemValue) -> bool {
        self.systems >> system as u32 & 1 != 0
    }

    /// A bit for each component of the value that is read.
    pub fn components(&self, value: Value) -> u32 {
        self.components[value.index()]
    }

    /// The analysis runs only for the few shaders that ask about more than constants.
    pub fn is_divergent(&self, value: Value) -> bool {
        !matches!(self.shader[value].op, Op::Const | Op::None)
            && self.divergence.get_or_init(|| Divergence::analyze(self.shader)).is_divergent(value)
    }
}

/// Whether a condition is seen to hold in at most one lane of a subgroup.
fn picks_one_lane(shader: &Shader, condition: Value) -> bool {
    let names_lane = |value: Value| match shader[value].data {
        Data::System(SystemValue::LocalInvocationIndex | SystemValue::SubgroupInvocation, _) => {
            true
        }
        Data::System(SystemValue::LocalInvocationId, 0) => {
            shader.info.workgroup_size[1..] == [1, 1]
        }
        _ => false,
    };
    let is_test = |value: Value| match (shader[value].op, shader.args(value)) {
        (Op::Elect, _) => true,
        (Op::IEq, &[lane, number]) => names_lane(lane) && shader.constant(number).is_some(),
        _ => false,
    };
    is_test(condition)
        || shader[condition].op == Op::And && shader.args(condition).iter().copied().any(is_test)
}
