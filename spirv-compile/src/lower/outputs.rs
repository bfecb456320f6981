//! What the outputs of vertex and fragment shaders share.

use nir::{Builder, Data, Export, Inst, Location, Op, Shader, Stage, Type, Value, Varying};
use spirv_front::Reflection;

use super::fragment_output::color_target;
use super::{Lowering, convert, numeric};
use crate::error::Result;
use crate::link::retain_outputs;
use crate::{Error, MAX_COLOR_TARGETS, State};

impl Lowering<'_> {
    pub(super) fn output(&self, location: Location, component: u8) -> Option<Value> {
        self.outputs.get(&Varying { location, component }).copied()
    }

    /// An output in 32 bits.
    pub(super) fn wide_output(
        &self,
        b: &mut Builder,
        location: Location,
        component: u8,
    ) -> Option<Value> {
        let value = self.output(location, component)?;
        let declared = &self.context.last.reflection.outputs;
        Some(convert(b, value, Type::B32, numeric(declared, Varying { location, component })))
    }
}

/// Removes a fragment shader's outputs that fixed function would not look at, so that their code can go.
pub(crate) fn remove_ignored_outputs(shader: &mut Shader, state: &State, reflection: &Reflection) {
    if shader.info.stage == Stage::Fragment {
        retain_outputs(shader, |output| match output.location {
            Location::Depth | Location::Stencil => !reflection.fragment.early_tests,
            Location::SampleMask => true,
            Location::Generic(index) if state.dynamic.color_targets => {
                usize::from(index) < MAX_COLOR_TARGETS
            }
            Location::SecondColor if state.dynamic.color_targets => true,
            color => color_target(state, color).channels >> output.component & 1 != 0,
        });
    }
}

/// Waits until what has been stored can be seen by the whole device.
pub(super) fn release_stores(b: &mut Builder) {
    b.push(Inst::new(Op::Barrier, Type::VOID, Data::Barrier(nir::Barrier::on_device(false))), &[]);
}

/// An export that is yet to be emitted.
#[derive(Clone, Copy)]
pub(super) struct Channels {
    pub target: u8,
    pub values: [Option<Value>; 4],
    pub compressed: bool,
}

impl Channels {
    pub fn new(target: u8, values: [Option<Value>; 4]) -> Self {
        Self { target, values, compressed: false }
    }

    pub fn is_empty(&self) -> bool {
        self.values == [None; 4]
    }

    pub fn emit(self, b: &mut Builder, done: bool, valid_mask: bool) {
        let export = Export { target: self.target, compressed: self.compressed, done, valid_mask };
        let args = self.values.map(|value| value.unwrap_or(Value::NONE));
        b.push(Inst::new(Op::Export, Type::VOID, Data::Export(export)), &args);
    }
}

/// The parameters that a vertex wave can export, and the interpolants that a pixel wave can read.
pub(super) const MAX_PARAMETERS: usize = 32;

pub(super) fn check_parameter_count(count: usize) -> Result<()> {
    match count {
        ..=MAX_PARAMETERS => Ok(()),
        _ => Err(Error::too_large(format_args!(
            "{count} varyings, where the chip has {MAX_PARAMETERS}"
        ))),
    }
}
