//! From a list of API stages to a list of hardware shaders.

use host_floats::with_default_mode;

use crate::error::Result;
use crate::link::{self, Linkage};
use crate::pipeline::{Placement, Unit};
use crate::plan::{Extent, Plan, Role};
use crate::{Error, ErrorKind, HardwareStage, Options, Shader, Source, Stage, defaults};

/// Compiles one entry point, to run beside stages that it knows nothing of.
///
/// A tessellation or a geometry shader cannot run without its neighbours. Alone it shows its own cost:
/// it reads its inputs from where they would put them, and keeps all its outputs.
pub fn compile(source: &Source, options: &Options) -> Result<Shader> {
    with_default_mode(|| Ok(compile_chain(&[*source], options, Extent::Alone)?.swap_remove(0)))
}

/// Compiles the stages of a pipeline, which will only run together: a compute shader, or graphics
/// stages in the order that they run. Gives the hardware shaders in that order too.
///
/// A control or a geometry shader is merged with the stage before it. A geometry shader that runs
/// without NGG is followed by a copy shader, and makes the whole pipeline wave64. Graphics always ends
/// in a pixel shader, which does nothing if there is no fragment stage. Linked or not, a vertex shader
/// gives equal outputs.
///
/// The stages of a ray tracing pipeline may come in any order and number. They share only the layout,
/// and each gives one shader.
pub fn compile_pipeline(sources: &[Source], options: &Options) -> Result<Vec<Shader>> {
    with_default_mode(|| {
        let mut options = *options;
        let default;
        // A stage alone has nobody to agree with, and finds its own.
        if sources.len() > 1 && (options.layout.is_none() || options.state.is_none()) {
            default = defaults::for_stages(sources, &options, |_, _| Ok(()))?;
            let (layout, state) = &default;
            options.layout.get_or_insert(layout);
            options.state.get_or_insert(state);
        }
        match sources.first() {
            Some(first) if traces_rays(first)? => compile_called(sources, &options),
            _ => compile_chain(sources, &options, Extent::Whole),
        }
    })
}

fn traces_rays(source: &Source) -> Result<bool> {
    let stage = match source.stage {
        Some(stage) => Some(stage),
        None => source.entry_points()?[0].stage,
    };
    Ok(stage.is_some_and(Stage::traces_rays))
}

fn compile_called(sources: &[Source], options: &Options) -> Result<Vec<Shader>> {
    let compile = |(index, source): (usize, &Source)| {
        let (mut unit, shader) = Unit::translate(source, options)?;
        if !unit.stage.traces_rays() {
            let message = format!("a ray tracing pipeline has no {} shader", unit.stage.name());
            return Err(Error::new(ErrorKind::Invalid, message));
        }
        if sources.len() > 1 {
            unit.names.symbol += &format!(".{}.{index}", unit.stage.name());
        }
        let mut chain = vec![(unit, shader)];
        let plan = Plan::declared(&chain, &options.target, Extent::Alone)?;
        optimize_together(&mut chain)?;
        Ok(generate(chain, &plan)?.swap_remove(0))
    };
    sources.iter().enumerate().map(compile).collect()
}

pub(crate) fn compile_chain(
    sources: &[Source],
    options: &Options,
    extent: Extent,
) -> Result<Vec<Shader>> {
    let mut chain = translate(sources, options, extent)?;
    tell_symbols_apart(&mut chain);
    let mut plan = Plan::declared(&chain, &options.target, extent)?;
    if let Some((unit, shader)) = chain.iter_mut().rfind(|(unit, _)| unit.stage.feeds_rasterizer())
        && plan.role != Role::First
    {
        unit.remove_ignored_point_size(shader, plan.primitive);
    }
    optimize_together(&mut chain)?;
    plan.lay_out(&chain, &options.target)?;
    if plan.geometry.is_some() && !plan.uses_ngg && options.target.wave_size != 64 {
        // Shaders have been told the size of their subgroups, so they start again.
        let target = options.target.with_wave_size(64).expect("every chip runs wave64");
        return compile_chain(sources, &Options { target, ..*options }, extent);
    }
    generate(chain, &plan)
}

/// [`compile_pipeline`] for a vertex shader and perhaps a fragment shader.
pub fn compile_pair(
    vertex: &Source,
    fragment: Option<&Source>,
    options: &Options,
) -> Result<[Shader; 2]> {
    let mut sources = vec![Source { stage: Some(Stage::Vertex), ..*vertex }];
    sources.extend(fragment.map(|source| Source { stage: Some(Stage::Fragment), ..*source }));
    let shaders = compile_pipeline(&sources, options)?;
    Ok(shaders.try_into().expect("neither stage is merged or split"))
}

impl Stage {
    /// Whether it can come right after that stage, or with `None` first.
    fn may_follow(self, previous: Option<Self>) -> bool {
        match self {
            Self::Vertex | Self::Compute | Self::Task => previous.is_none(),
            Self::Mesh => matches!(previous, None | Some(Self::Task)),
            Self::RayGeneration
            | Self::Intersection
            | Self::AnyHit
            | Self::ClosestHit
            | Self::Miss
            | Self::Callable => false,
            Self::TessControl => previous == Some(Self::Vertex),
            Self::TessEvaluation => previous == Some(Self::TessControl),
            Self::Geometry => matches!(previous, Some(Self::Vertex | Self::TessEvaluation)),
            Self::Fragment => previous.is_some_and(Self::feeds_rasterizer),
        }
    }

    /// Whether what it gives is rasterised if no stage follows.
    pub(crate) fn feeds_rasterizer(self) -> bool {
        matches!(self, Self::Vertex | Self::TessEvaluation | Self::Geometry | Self::Mesh)
    }

    /// Whether its waves run the stage before it first.
    fn is_merged(self) -> bool {
        matches!(self, Self::TessControl | Self::Geometry)
    }

    /// Unless it is merged into the next.
    fn runs_as(self, plan: &Plan) -> HardwareStage {
        match self {
            Self::TessControl => HardwareStage::Hull,
            Self::Vertex | Self::TessEvaluation | Self::Geometry if plan.uses_ngg => {
                HardwareStage::Primitive
            }
            Self::Vertex | Self::TessEvaluation => HardwareStage::Vertex,
            Self::Geometry => HardwareStage::Geometry,
            Self::Fragment => HardwareStage::Pixel,
            Self::Mesh => HardwareStage::Primitive,
            Self::Compute
            | Self::Task
            | Self::RayGeneration
            | Self::Intersection
            | Self::AnyHit
            | Self::ClosestHit
            | Self::Miss
            | Self::Callable => HardwareStage::Compute,
        }
    }
}

/// Stages with their code, each the producer of the next one's inputs.
pub(crate) type Chain<'a> = Vec<(Unit<'a>, nir::Shader)>;

fn translate<'a>(sources: &[Source], options: &'a Options, extent: Extent) -> Result<Chain<'a>> {
    if extent == Extent::Side && sources.is_empty() {
        return Ok(vec![Unit::empty(nir::Stage::Fragment, options)]);
    }
    let is_whole = extent.has_all_before_rasterizer();
    let invalid = |message: String| Err(Error::new(ErrorKind::Invalid, message));
    let (mut chain, mut last) = (Chain::with_capacity(sources.len() + 1), None::<Stage>);
    for source in sources {
        let stage = chain.push_mut(Unit::translate(source, options)?).0.stage;
        let is_second_side = extent == Extent::Side && (last, stage) == (None, Stage::Fragment);
        if is_whole && !is_second_side && !stage.may_follow(last) {
            let place = last.map_or("begin a pipeline".into(), |last| {
                format!("follow a {} shader", last.name())
            });
            return invalid(format!("a {} shader cannot {place}", stage.name()));
        }
        last = Some(stage);
    }
    let Some(last) = last else { return invalid("a pipeline needs a stage".into()) };
    if is_whole && last == Stage::TessControl {
        return invalid("a tesc shader needs a tese shader after it".into());
    }
    if is_whole && last == Stage::Task {
        return invalid("a task shader needs a mesh shader after it".into());
    }
    if extent == Extent::Whole && last.feeds_rasterizer() {
        chain.push(Unit::empty(nir::Stage::Fragment, options));
    }
    Ok(chain)
}

/// Entry points of one name each get their stage's after it.
fn tell_symbols_apart(chain: &mut Chain) {
    let mut clashes = 0u32;
    for (index, (unit, _)) in chain.iter().enumerate() {
        let namesakes = chain.iter().filter(|(other, _)| other.names.symbol == unit.names.symbol);
        clashes |= u32::from(namesakes.count() > 1) << index;
    }
    for (_, (unit, _)) in chain.iter_mut().enumerate().filter(|(it, _)| clashes >> it & 1 != 0) {
        unit.names.symbol.extend([".", unit.stage.name()]);
    }
}

/// What is never read goes from the last stage back, so that each stage is optimised without it.
/// Constants then go from the first stage on.
fn optimize_together(chain: &mut Chain) -> Result<()> {
    let mut consumer = None;
    for (unit, shader) in chain.iter_mut().rev() {
        if let Some(consumer) = consumer {
            remove_unread_outputs(unit, shader, consumer);
        }
        unit.optimize(shader)?;
        consumer = Some(&*shader);
    }
    for next in 1..chain.len() {
        if let ([.., (before, producer)], [(unit, consumer), ..]) = chain.split_at_mut(next)
            && let Some(simpler) = link::pass_constants_on(producer, consumer)
        {
            *consumer = simpler;
            unit.refine(consumer)?;
            remove_unread_outputs(before, producer, consumer);
        }
    }
    Ok(())
}

fn remove_unread_outputs(unit: &Unit, producer: &mut nir::Shader, consumer: &nir::Shader) {
    let is_last = consumer.info.stage == nir::Stage::Fragment;
    let captures = if is_last { &unit.reflection.feedback.captures[..] } else { &[] };
    link::remove_unread_outputs(producer, consumer, captures);
}

fn generate(mut chain: Chain, plan: &Plan) -> Result<Vec<Shader>> {
    let linkage = &match &mut chain[..] {
        [.., (producer, _), (last, fragment)] if last.stage == Stage::Fragment => {
            // Some compilers say only in the mesh shader what belongs to the primitive.
            last.reflection.per_primitive = producer.reflection.per_primitive;
            Linkage::packed(fragment, last.reflection.per_primitive)
        }
        _ => Linkage::Separate,
    };
    let alone =
        |hardware_stage| Placement { hardware_stage, merged: None, plan, linkage, handover: None };
    let (mut shaders, mut chain) = (Vec::with_capacity(chain.len()), chain.into_iter());
    loop {
        let is_merged = chain.as_slice().get(1).is_some_and(|(next, _)| next.stage.is_merged());
        let merged = if is_merged { chain.next() } else { None };
        let Some((unit, shader)) = chain.next() else { return Ok(shaders) };
        let hardware_stage = plan.merged_into.unwrap_or(unit.stage).runs_as(plan);
        let is_copied = (unit.stage, hardware_stage) == (Stage::Geometry, HardwareStage::Geometry);
        let copy = is_copied.then(|| unit.copy_shader());
        shaders.push(unit.generate(shader, Placement { merged, ..alone(hardware_stage) })?);
        if let Some((unit, shader)) = copy {
            shaders.push(unit.generate(shader, alone(HardwareStage::Vertex))?);
        }
    }
}
