//! The stages that see a whole patch or primitive.

use super::inputs::Inputs;
use super::resources::Plain;
use super::subgroup::Subgroup;
use super::{Datum, Interpreter, Invocation, Outputs, Resources, Trap, lanes};
use crate::{Op, Shader, Value, Varying};

/// The varyings of a patch or a primitive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Patch {
    pub vertices: Vec<Outputs>,
    /// Those of the patch as a whole.
    pub own: Outputs,
}

/// A vertex from a geometry shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Emitted {
    pub stream: u32,
    /// How many went before it in its stream, and in its strip.
    pub index: u32,
    pub strip_index: u32,
    pub outputs: Outputs,
}

/// Runs a control shader's invocations for one patch.
pub fn control(
    shader: &Shader,
    invocations: &[Invocation],
    resources: &mut Resources,
) -> Result<Patch, Trap> {
    run(shader, invocations, resources, |subgroup| subgroup.patch)
}

/// Runs a geometry shader, and gives what each invocation has emitted.
pub fn emit(
    shader: &Shader,
    invocations: &[Invocation],
    resources: &mut Resources,
) -> Result<Vec<Vec<Emitted>>, Trap> {
    let (mut all, size) = (vec![Vec::new(); invocations.len()], shader.info.subgroup_size as usize);
    for (invocations, results) in invocations.chunks(size).zip(all.chunks_mut(size)) {
        for (lane, vertex) in run(shader, invocations, resources, |subgroup| subgroup.emitted)? {
            results[lane].push(vertex);
        }
    }
    Ok(all)
}

fn run<T>(
    shader: &Shader,
    invocations: &[Invocation],
    resources: &mut Resources,
    take: impl FnOnce(Subgroup) -> T,
) -> Result<T, Trap> {
    let interpreter = Interpreter::without_doubts(shader);
    Ok(take(interpreter.run_to_end(&mut Plain::new(resources), invocations)?))
}

impl Subgroup<'_> {
    pub fn access_patch(&mut self, value: Value) {
        let op = self.shader[value].op;
        if op != Op::StoreOutput {
            return self.define(value, |this, lane| {
                let patch = match this.inputs {
                    Inputs::Graphics(all) if op == Op::LoadInput => &all[lane].patch,
                    _ => &this.patch,
                };
                let (vertex, varying) = this.place_in_patch(value, lane);
                let part = vertex.map_or(Some(&patch.own), |vertex| patch.vertices.get(vertex));
                part.and_then(|part| part.get(&varying))
                    .map_or(Datum::UNDEFINED, |&bits| Datum::exact(bits.into()))
            });
        }
        for lane in lanes(self.active) {
            let (vertex, varying) = self.place_in_patch(value, lane);
            let bits = self.bits(self.shader.args(value)[2], lane) as u32;
            // A patch has a vertex for each invocation.
            self.patch.vertices.resize(self.outputs.len(), Outputs::new());
            let part = vertex
                .map_or(Some(&mut self.patch.own), |vertex| self.patch.vertices.get_mut(vertex));
            part.map(|part| part.insert(varying, bits));
        }
    }

    fn place_in_patch(&self, access: Value, lane: usize) -> (Option<usize>, Varying) {
        let args = self.shader.args(access);
        let varying = self.shader[access].data.varying().plus(self.bits(args[1], lane) as u32);
        (args[0].present().map(|vertex| self.bits(vertex, lane) as usize), varying)
    }

    pub fn emit_vertex(&mut self, value: Value) {
        for lane in lanes(self.active) {
            let [index, strip_index] =
                [0, 1].map(|arg| self.bits(self.shader.args(value)[arg], lane) as u32);
            let outputs = std::mem::take(&mut self.outputs[lane]).into_iter();
            let outputs = outputs.map(|(varying, datum)| (varying, datum.bits as u32)).collect();
            self.emitted.push((
                lane,
                Emitted { stream: self.shader[value].data.index(), index, strip_index, outputs },
            ));
        }
    }
}
