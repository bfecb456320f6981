//! What a shader uses, gathered before it is lowered.

use std::cell::OnceCell;

use nir::{
    Data, Divergence, Location, Op, Properties, SamplePoint, Shader, Space, Stage, SystemValue,
    Value,
};

pub(super) const MAX_ATTRIBUTES: usize = 32;

pub(super) struct ShaderUsage<'a> {
    pub shader: &'a Shader,
    pub bindings: Vec<nir::Binding>,
    pub push_loads: Vec<Value>,
    /// A bit for each [`SystemValue`].
    systems: u64,
    /// For each vertex attribute, a bit for each component.
    pub attributes: [u8; MAX_ATTRIBUTES],
    /// The inputs that are read within an `if`.
    pub guarded_inputs: Vec<Value>,
    /// Each with whether it names a sample.
    pub barycentrics: Vec<(nir::Barycentric, bool)>,
    pub narrow_atomics: bool,
    pub reads_vertices: bool,
    /// The z of `FragCoord`.
    pub reads_depth: bool,
    pub kills: bool,
    pub intersects_rays: bool,
    pub multiplies_float8: bool,
    pub shuffles: bool,
    /// The atomics that at most one lane of a subgroup runs, in order.
    pub lone_atomics: Vec<Value>,
    uses: OnceCell<nir::ValueUsage>,
    divergence: OnceCell<Divergence>,
}

impl<'a> ShaderUsage<'a> {
    pub fn scan(shader: &'a Shader) -> Self {
        let mut usage = Self {
            shader,
            uses: OnceCell::new(),
            bindings: Vec::new(),
            push_loads: Vec::new(),
            systems: 0,
            attributes: [0; MAX_ATTRIBUTES],
            guarded_inputs: Vec::new(),
            barycentrics: Vec::new(),
            narrow_atomics: false,
            reads_vertices: false,
            reads_depth: false,
            kills: false,
            intersects_rays: false,
            multiplies_float8: false,
            shuffles: false,
            lone_atomics: Vec::new(),
            divergence: OnceCell::new(),
        };
        // For each open arm, whether one lane at most is in it.
        let mut lone =
            vec![shader.info.stage == Stage::Compute && shader.info.workgroup_size == [1; 3]];
        for &value in &shader.body {
            let (inst, args) = (&shader[value], shader.args(value));
            if inst.op.is(Properties::ALU) || inst.op == Op::Extract {
                continue;
            }
            let depth = lone.len() - 1;
            match inst.op {
                Op::If => lone.push(lone[depth] || picks_one_lane(shader, args[0])),
                Op::Else => lone[depth] = lone[depth - 1],
                Op::EndIf => lone.truncate(depth),
                Op::Input if depth > 0 => usage.guarded_inputs.push(value),
                Op::Shuffle => usage.shuffles = true,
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
            (Op::IntersectRay, _) => self.intersects_rays = true,
            (_, Data::Product(product)) => {
                self.multiplies_float8 |=
                    matches!(product.a, nir::Element::E4M3 | nir::Element::E5M2)
            }
            (_, Data::System(system, component)) => {
                self.systems |= 1 << system as u32;
                self.reads_depth |= (system, component) == (SystemValue::FragCoord, 2);
            }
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

    pub fn reads(&self, system: SystemValue) -> bool {
        self.systems >> system as u32 & 1 != 0
    }

    /// A bit for each component of the value that is read.
    pub fn components(&self, value: Value) -> u32 {
        let analyze = || nir::ValueUsage::analyze(self.shader, self.shader.body.iter().copied());
        self.uses.get_or_init(analyze).components(value, self.shader[value].ty)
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
