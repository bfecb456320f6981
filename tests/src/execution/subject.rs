//! An entry point, and what can be known of it before it runs.

use nir::{Data, Location, Numeric, Op, SamplePoint, SystemValue, Value, Varying};
use spirv_compile::reflection::{InterfaceSlot, Reflection};
use spirv_compile::{Error, Layout, Options, Source, Stage, State, Target};

use super::uses::Uses;

pub struct Subject<'a> {
    pub target: Target,
    pub spirv: &'a [u8],
    entry: String,
    stage: Stage,
    /// As the front end gives it.
    pub shader: nir::Shader,
    pub reflection: Reflection,
    pub uses: Uses,
    pub layout: Layout,
    pub state: State,
}

impl<'a> Subject<'a> {
    /// The entry point at this index in the module.
    pub fn new(spirv: &'a [u8], index: usize, target: Target) -> Result<Self, Error> {
        let module = spirv_front::Module::from_bytes(spirv)?;
        let options = spirv_front::Options {
            subgroup_size: target.wave_size,
            repeats_matrix_factors: target.repeats_matrix_factors,
            ..Default::default()
        };
        let spirv_front::Translation { shader, reflection } =
            module.translate(&module.entry_points()[index], &options)?;
        let entry = Source::new(spirv).entry_points()?.swap_remove(index);
        let stage = entry.stage.expect("the front end has taken it");

        let has = |test: &dyn Fn(Value) -> bool| shader.body.iter().any(|&value| test(value));
        let mut state = State::reflected(stage, &reflection);
        state.multiview = has(&|it| shader[it].data == Data::System(SystemValue::ViewIndex, 0));
        // The interpreter does not know where other samples lie.
        if has(&|it| {
            matches!(shader[it].data, Data::Barycentric(it) if it.at == SamplePoint::Sample)
                && shader.args(it)[0] != Value::NONE
        }) {
            state.samples = 1;
        }
        let (uses, layout) = (Uses::analyze(&shader), Layout::reflected(&reflection));
        Ok(Self {
            target,
            spirv,
            entry: entry.name,
            stage,
            shader,
            reflection,
            uses,
            layout,
            state,
        })
    }

    pub fn compile(&self, switches: &str) -> Result<spirv_compile::Shader, Error> {
        let mut source = Source::new(self.spirv);
        (source.entry, source.stage) = (Some(self.entry.as_str()), Some(self.stage));
        let mut options = Options::default();
        options.target = self.target;
        (options.layout, options.state) = (Some(&self.layout), Some(&self.state));
        for switch in switches.split(',').filter(|switch| !switch.is_empty()) {
            assert!(options.debug.enable(switch), "there is no switch {switch}");
        }
        spirv_compile::compile(&source, &options)
    }

    pub fn instructions(&self, ops: &[Op]) -> impl Iterator<Item = Value> {
        self.shader.body.iter().copied().filter(|&value| ops.contains(&self.shader[value].op))
    }
}

/// An input or an output of `bits` bits, as it is in 32 outside the shader.
pub fn widen(value: u64, bits: u8, varying: Varying, declared: &[InterfaceSlot]) -> u32 {
    let place = match varying.location {
        Location::Generic(location) => (location.into(), 0),
        _ => (0, 1),
    };
    let slot = declared.iter().find(|slot| {
        let components = slot.component..slot.component + u32::from(slot.count);
        (slot.location, slot.index) == place && components.contains(&varying.component.into())
    });
    match slot.filter(|_| bits < 32).map(|slot| slot.numeric) {
        Some(Numeric::Float) => (nir::fold::decode_float(value, bits) as f32).to_bits(),
        Some(Numeric::Signed) => nir::fold::sign_extend(value, bits) as u32,
        _ => value as u32,
    }
}
