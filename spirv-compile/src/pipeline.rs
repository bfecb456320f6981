//! The passes of one shader, in order.

use std::borrow::Cow;

use aco_like_backend::Binary;
use amdgpu::registers::{RegisterMap, SPI_TMPRING_SIZE};
use nir::Location;
use spirv_front::{Module, Reflection, SourceText, Translation};

use crate::error::{Error, Result};
use crate::findings::{DebugInfo, Findings};
use crate::link::{self, Linkage};
use crate::lower::{self, Context, Part};
use crate::plan::Plan;
use crate::source::Names;
use crate::{
    HardwareStage, Layout, Listings, Options, Primitive, Shader, Source, Stage, State, Statistics,
};

/// For tests: `nir` before lowering, as the front end gives it and after optimisation.
#[doc(hidden)]
pub fn debug_nir(source: &Source, options: &Options) -> Result<[nir::Shader; 2]> {
    let (unit, mut shader) = Unit::translate(source, options)?;
    unit.remove_ignored_point_size(&mut shader, None);
    let translated = shader.clone();
    unit.optimize(&mut shader)?;
    Ok([translated, shader])
}

/// The hardware shader that a stage ends up in.
pub(crate) struct Placement<'a> {
    pub hardware_stage: HardwareStage,
    /// The stage before it, if the two are merged.
    pub merged: Option<(Unit<'a>, nir::Shader)>,
    pub plan: &'a Plan,
    /// Across the rasteriser.
    pub linkage: &'a Linkage,
    /// For a prolog or an epilog.
    pub handover: Option<&'a lower::Handover>,
}

/// A shader on its way through the passes.
#[derive(Clone)]
pub(crate) struct Unit<'a> {
    pub names: Names,
    pub stage: Stage,
    /// Read only for a listing.
    texts: Vec<SourceText>,
    pub reflection: Reflection,
    pub state: Cow<'a, State>,
    options: &'a Options<'a>,
}

impl<'a> Unit<'a> {
    pub fn translate(source: &Source, options: &'a Options) -> Result<(Self, nir::Shader)> {
        let (names, mut translation) = timed("translate", || source.translate(options))?;
        if source.view_is_device {
            translation.shader = nir::rebuild(&mut translation.shader, |r, old| {
                matches!(r.old[old].data, nir::Data::System(nir::SystemValue::ViewIndex, _))
                    .then(|| r.u32(0))
            });
        }
        let (mut unit, shader) = Self::new(names, translation, options);
        if options.keep.assembly || options.keep.findings {
            unit.texts = Module::from_bytes(source.spirv)?.source_texts();
        }
        unit.inspect("translate", &shader)?;
        Ok((unit, shader))
    }

    pub fn empty(stage: nir::Stage, options: &'a Options) -> (Self, nir::Shader) {
        let shader = nir::Shader::new(nir::Info::new(stage));
        Self::new(
            Names::default(),
            Translation { shader, reflection: Reflection::default() },
            options,
        )
    }

    fn new(names: Names, translation: Translation, options: &'a Options) -> (Self, nir::Shader) {
        let Translation { mut shader, reflection } = translation;
        let stage = Stage::of(shader.info.stage);
        let reflected = || {
            let multiview = lower::reads_view_index(&shader);
            Cow::Owned(State { multiview, ..State::reflected(stage, &reflection) })
        };
        let state = options.state.map_or_else(reflected, Cow::Borrowed);
        lower::remove_ignored_outputs(&mut shader, &state, &reflection);
        (Self { names, stage, texts: Vec::new(), reflection, state, options }, shader)
    }

    /// For the last stage before the rasteriser. `made` is what the shaders make, if they decide.
    pub fn remove_ignored_point_size(&self, shader: &mut nir::Shader, made: Option<Primitive>) {
        if !self.state.points && made != Some(Primitive::Point) {
            let mut captures = self.reflection.feedback.captures.iter();
            let is_captured = captures.any(|it| it.varying.location == Location::PointSize);
            link::retain_outputs(shader, |it| is_captured || it.location != Location::PointSize);
        }
    }

    /// That of a geometry shader, which has no code of the API's.
    pub fn copy_shader(&self) -> (Self, nir::Shader) {
        let mut unit = self.clone();
        unit.names.symbol.push_str(".copy");
        (unit, nir::Shader::new(nir::Info::new(nir::Stage::Vertex)))
    }

    pub fn optimize(&self, shader: &mut nir::Shader) -> Result<()> {
        nir::optimize(shader, self.nir_options())?;
        self.inspect("optimize", shader)
    }

    pub fn refine(&self, shader: &mut nir::Shader) -> Result<()> {
        nir::refine(shader, self.nir_options())?;
        self.inspect("refine", shader)
    }

    pub fn generate(mut self, mut shader: nir::Shader, placement: Placement) -> Result<Shader> {
        let Placement { hardware_stage, merged, plan, linkage, handover } = placement;
        if self.stage == Stage::Task || self.stage.traces_rays() {
            nir::remove_calls(&mut shader, self.nir_options())?;
            self.scratch_per_wave(shader.info.scratch_bytes)?;
        }
        let (mut before, mut start) = (None, 0);
        if let Some((mut unit, mut both)) = merged {
            start = both.body.len();
            both.append(shader).map_err(|nir::FloatModeClash| {
                let [first, second] = [unit.stage, self.stage].map(Stage::name);
                Error::unsupported(format_args!(
                    "opposite float modes in a {first} and a {second} shader, which run in one wave"
                ))
            })?;
            self.texts.append(&mut unit.texts);
            (before, shader) = (Some(unit), both);
        }
        let options = self.options;
        let reflected = || Cow::Owned(Layout::reflected(&self.reflection));
        let layout = options.layout.map_or_else(reflected, Cow::Borrowed);
        let context = Context {
            options,
            layout: &layout,
            state: &self.state,
            hardware_stage,
            before: before.as_ref().map(|it| Part {
                stage: it.stage,
                reflection: &it.reflection,
                body: 0..start,
            }),
            last: Part {
                stage: self.stage,
                reflection: &self.reflection,
                body: start..shader.body.len(),
            },
            plan,
            linkage,
            handover,
        };
        let abi = timed("lower", || lower::lower(&mut shader, &context))?;
        self.inspect("lower", &shader)?;
        nir::finalize(&mut shader, self.nir_options())?;
        self.inspect("finalize", &shader)?;
        self.scratch_per_wave(shader.info.scratch_bytes)?;
        let (launch, mut interface) = abi.assign_registers(&shader, &options.target);
        let keep = aco_like_backend::Keep {
            listing: false,
            usage: options.keep.assembly || options.keep.findings,
            ir: options.keep.backend,
            cfg: options.keep.cfg,
        };
        let switches = options.debug.switches;
        let binary = aco_like_backend::compile(&shader, &launch, switches, keep)?;

        interface.complete(&binary);
        let statistics = self.statistics(&shader, &binary)?;
        let mut listings = Listings::default();
        if let Some(usage) = binary.usage {
            let findings = Findings {
                target: options.target,
                entry: self.names.entry.clone(),
                symbol: self.names.symbol.clone(),
                stage: self.stage,
                statistics,
                code: binary.words.clone(),
                listing: binary.listing,
                usage,
                debug: DebugInfo::new(&shader, self.texts),
            };
            if options.keep.assembly {
                listings.assembly = findings.assembly();
            }
            listings.findings = options.keep.findings.then(|| Box::new(findings));
        }
        if options.keep.nir {
            listings.nir = shader.to_string();
        }
        (listings.backend, listings.cfg) = (binary.ir, binary.cfg);
        let stages = before.iter().map(|unit| unit.stage).chain([self.stage]).collect();
        if let Some(before) = before {
            self.reflection.merge(before.reflection);
        }
        Ok(Shader {
            entry: self.names.entry,
            symbol: self.names.symbol,
            stage: self.stage,
            stages,
            hardware_stage,
            workgroup_waves: shader.info.workgroup_invocations().div_ceil(options.target.wave_size),
            code: binary.words,
            statistics,
            interface,
            reflection: self.reflection,
            listings,
        })
    }

    fn statistics(&self, shader: &nir::Shader, binary: &Binary) -> Result<Statistics> {
        let (target, resources) = (&self.options.target, &binary.resources);
        Ok(Statistics {
            instructions: resources.instructions,
            code_bytes: binary.code_words * 4,
            constant_bytes: shader.constant_data.len().next_multiple_of(4) as u32,
            sgprs: resources.sgprs,
            vgprs: resources.vgprs,
            spilled_sgprs: resources.spilled_sgprs,
            spilled_vgprs: resources.spilled_vgprs,
            scratch_bytes: self.scratch_per_wave(resources.scratch_bytes_per_lane)?,
            stack_bytes: shader.info.stack_bytes,
            lds_bytes: shader.info.shared_bytes.next_multiple_of(target.lds_granule),
            waves_per_simd: resources.waves_per_simd,
            wave_size: target.wave_size,
        })
    }

    fn scratch_per_wave(&self, bytes_per_lane: u32) -> Result<u32> {
        let (lanes, granule) = (self.options.target.wave_size, self.options.target.scratch_granule);
        let map = RegisterMap::of(self.options.target.generation);
        let most = SPI_TMPRING_SIZE::WAVESIZE.get(map, u32::MAX) * granule / lanes;
        if bytes_per_lane > most {
            return Err(Error::too_large(format_args!(
                "{bytes_per_lane} bytes of scratch memory for each lane, where the chip has {most}"
            )));
        }
        Ok((bytes_per_lane * lanes).next_multiple_of(granule))
    }

    fn nir_options(&self) -> nir::Options {
        let debug = &self.options.debug;
        nir::Options {
            optimize: !debug.no_optimization,
            validate: debug.switches.validate,
            packs_halves: self.options.target.has_packed_math,
        }
    }

    /// Dumps and validates what a pass gave, if asked to.
    fn inspect(&self, pass: &'static str, shader: &nir::Shader) -> Result<()> {
        log::trace!("after {pass}:\n{shader}");
        if self.options.debug.switches.validate {
            nir::validate(shader).map_err(|invalid| nir::Invalid { pass, ..invalid })?;
        }
        Ok(())
    }
}

fn timed<T>(name: &str, run: impl FnOnce() -> T) -> T {
    let mut watch = nir::Stopwatch::start();
    let result = run();
    watch.lap(name);
    result
}
