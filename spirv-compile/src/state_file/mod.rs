//! A pipeline as TOML, which the driver writes and the command reads. `docs/state-file.md` describes it.
//!
//! Stored files must keep opening. So within a version keys are only added, and leaving one out means
//! what it meant before. Anything else takes a new version, beside which the old ones are still read.

mod agreement;
mod bindings;
mod formats;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use self::bindings::Bindings;
use self::formats::{Attribute, Color};
use crate::conversion::ConvertingSampler;
use crate::error::Result;
use crate::{
    Error, ErrorKind, Layout, MAX_COLOR_TARGETS, Options, Primitive, Source, Stage, State, Target,
    defaults,
};

const VERSION: u32 = 1;

/// What is `None` is left to the default pipeline.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StateFile {
    version: Option<u32>,
    target: Option<String>,
    pub wave: Option<u32>,
    pub robust_buffers: bool,
    pub null_descriptors: bool,
    samples: Option<u32>,
    sample_shading: Option<bool>,
    alpha_to_coverage: Option<bool>,
    alpha_to_one: Option<bool>,
    dual_source: Option<bool>,
    coarse_shading: Option<bool>,
    multiview: Option<bool>,
    point_size: Option<bool>,
    primitive: Option<Primitive>,
    last_vertex_provokes: Option<bool>,
    patch_vertices: Option<u32>,
    count_primitives: Option<bool>,
    vertex: Option<StageTable>,
    tess_control: Option<StageTable>,
    tess_evaluation: Option<StageTable>,
    geometry: Option<StageTable>,
    task: Option<StageTable>,
    mesh: Option<StageTable>,
    fragment: Option<StageTable>,
    compute: Option<StageTable>,
    ray_generation: Option<StageTable>,
    intersection: Option<StageTable>,
    any_hit: Option<StageTable>,
    closest_hit: Option<StageTable>,
    miss: Option<StageTable>,
    callable: Option<StageTable>,
    bindings: Option<Bindings>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    samplers: Vec<ConvertingSampler>,
    attributes: Option<Vec<Attribute>>,
    colors: Option<Vec<Color>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StageTable {
    /// A path from the file's folder.
    pub module: Option<String>,
    pub entry: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    specialization: BTreeMap<String, toml::Value>,
}

impl StageTable {
    /// Each constant as `ID=VALUE`.
    pub fn specialization(&self) -> impl Iterator<Item = String> {
        self.specialization.iter().map(|(id, value)| match value.as_str() {
            Some(text) => format!("{id}={text}"),
            None => format!("{id}={value}"),
        })
    }
}

impl StateFile {
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: Option<u32>,
        }
        let locate = |error: toml::de::Error| {
            let before = text.bytes().take(error.span().map_or(0, |span| span.start));
            let line = 1 + before.filter(|&byte| byte == b'\n').count();
            invalid(format!("line {line}: {}", error.message()))
        };
        // This comes first, since a later version's keys would pass for mistakes.
        let version = toml::from_str::<Versioned>(text).map_err(locate)?.version.unwrap_or(1);
        if version != VERSION {
            let what = format!("version {version} of the format; this release reads {VERSION}");
            return Err(Error::unsupported(what));
        }
        let file: Self = toml::from_str(text).map_err(locate)?;
        file.check().map_err(invalid).map(|()| file)
    }

    fn check(&self) -> std::result::Result<(), String> {
        if let (Some(name), None) = (&self.target, self.chip()) {
            let known = Target::ALL.map(|chip| chip.name).join(", ");
            return Err(format!("there is no target {name:?}; there are {known}"));
        }
        match (self.chip(), self.wave) {
            (Some(chip), Some(lanes)) if chip.with_wave_size(lanes).is_none() => {
                return Err(format!("{} does not run wave{lanes}", chip.name));
            }
            (_, None | Some(32 | 64)) => {}
            (_, Some(_)) => return Err("`wave` must be 32 or 64".into()),
        }
        if self.samplers.iter().any(|it| !matches!(it.conversion.planes, 2 | 3)) {
            return Err("a conversion has 2 or 3 `planes`".into());
        }
        if let Some(location) = repeated(self.attributes.iter().flatten().map(|it| it.0.location)) {
            return Err(format!("two attributes have the location {location}"));
        }
        match repeated(self.colors.iter().flatten().map(|color| color.location)) {
            Some(location) => Err(format!("two colors have the location {location}")),
            None => Ok(()),
        }
    }

    /// All that decides the code of these stages, each of which is saved under the given name. What
    /// the state leaves to the draw is left to the default pipeline.
    pub fn describe(stages: &[(String, Source)], options: &Options) -> Self {
        let table = |stage| {
            let (module, source) = stages.iter().find(|(_, source)| source.stage == Some(stage))?;
            let constant = |&(id, bits): &(u32, u64)| (id.to_string(), format!("{bits:#x}").into());
            Some(StageTable {
                module: Some(module.clone()),
                entry: source.entry.map(String::from),
                specialization: source.specialization.iter().map(constant).collect(),
            })
        };
        let state = options.state;
        let exports = state.filter(|it| !it.dynamic.color_targets);
        Self {
            version: Some(VERSION),
            target: Some(options.target.name.into()),
            wave: Some(options.target.wave_size),
            robust_buffers: options.robust_buffers,
            null_descriptors: options.null_descriptors,
            samples: state.map(|state| state.samples),
            sample_shading: state.map(|state| state.sample_shading),
            alpha_to_coverage: state.map(|state| state.alpha_to_coverage),
            alpha_to_one: state.map(|state| state.alpha_to_one),
            dual_source: exports.map(|state| state.dual_source),
            coarse_shading: state.and_then(|state| state.coarse_shading.then_some(true)),
            multiview: state.map(|state| state.multiview),
            point_size: state.map(|state| state.points),
            primitive: state.map(|state| state.primitive),
            last_vertex_provokes: state
                .and_then(|state| state.last_vertex_provokes.then_some(true)),
            patch_vertices: state.and_then(|state| state.patch_vertices),
            count_primitives: state.and_then(|state| state.counts_primitives.then_some(true)),
            vertex: table(Stage::Vertex),
            tess_control: table(Stage::TessControl),
            tess_evaluation: table(Stage::TessEvaluation),
            geometry: table(Stage::Geometry),
            task: table(Stage::Task),
            mesh: table(Stage::Mesh),
            fragment: table(Stage::Fragment),
            compute: table(Stage::Compute),
            ray_generation: table(Stage::RayGeneration),
            intersection: table(Stage::Intersection),
            any_hit: table(Stage::AnyHit),
            closest_hit: table(Stage::ClosestHit),
            miss: table(Stage::Miss),
            callable: table(Stage::Callable),
            bindings: options.layout.cloned().map(|layout| Bindings { layout, typed: Vec::new() }),
            samplers: options.layout.map_or(Vec::new(), |it| it.converting_samplers.clone()),
            attributes: state
                .filter(|it| !it.dynamic.attributes)
                .map(|state| state.attributes.iter().copied().map(Attribute).collect()),
            colors: exports.map(|state| Color::of_targets(&state.color_targets)),
        }
    }

    pub fn to_text(&self) -> String {
        toml::to_string(self).expect("TOML holds every type of the file")
    }

    pub fn chip(&self) -> Option<Target> {
        Target::by_name(self.target.as_ref()?)
    }

    pub fn stage(&self, stage: Stage) -> Option<&StageTable> {
        match stage {
            Stage::Vertex => self.vertex.as_ref(),
            Stage::TessControl => self.tess_control.as_ref(),
            Stage::TessEvaluation => self.tess_evaluation.as_ref(),
            Stage::Geometry => self.geometry.as_ref(),
            Stage::Fragment => self.fragment.as_ref(),
            Stage::Compute => self.compute.as_ref(),
            Stage::Task => self.task.as_ref(),
            Stage::Mesh => self.mesh.as_ref(),
            Stage::RayGeneration => self.ray_generation.as_ref(),
            Stage::Intersection => self.intersection.as_ref(),
            Stage::AnyHit => self.any_hit.as_ref(),
            Stage::ClosestHit => self.closest_hit.as_ref(),
            Stage::Miss => self.miss.as_ref(),
            Stage::Callable => self.callable.as_ref(),
        }
    }

    /// The default pipeline of these stages, with what the file says in its place. It is an error if
    /// that contradicts a shader.
    pub fn pipeline(&self, sources: &[Source], options: &Options) -> Result<(Layout, State)> {
        let (layout, default) = defaults::for_stages(sources, options, |stage, declared| {
            self.check_against(stage, declared).map_err(invalid)
        })?;
        let mut state = State {
            dynamic: Default::default(),
            passes_primitive_id: false,
            samples: self.samples.unwrap_or(default.samples),
            sample_shading: self.sample_shading.unwrap_or(default.sample_shading),
            alpha_to_coverage: self.alpha_to_coverage.unwrap_or(default.alpha_to_coverage),
            alpha_to_one: self.alpha_to_one.unwrap_or(default.alpha_to_one),
            dual_source: self.dual_source.unwrap_or(default.dual_source),
            coarse_shading: self.coarse_shading.unwrap_or(default.coarse_shading),
            multiview: self.multiview.unwrap_or(default.multiview),
            points: self.point_size.unwrap_or(default.points),
            primitive: self.primitive.unwrap_or(default.primitive),
            last_vertex_provokes: self.last_vertex_provokes.unwrap_or(default.last_vertex_provokes),
            patch_vertices: self.patch_vertices.or(default.patch_vertices),
            counts_primitives: self.count_primitives.unwrap_or(default.counts_primitives),
            // Naming every field makes a new one an error here, and not a gap in the file.
            attributes: default.attributes,
            color_targets: default.color_targets,
        };
        if let Some(attributes) = &self.attributes {
            state.attributes = attributes.iter().map(|attribute| attribute.0).collect();
        }
        if let Some(colors) = &self.colors {
            state.color_targets = [Default::default(); MAX_COLOR_TARGETS];
            colors.iter().for_each(|color| state.color_targets[color.location] = color.target);
        }
        let mut layout = self.bindings.clone().map_or(layout, |bindings| bindings.layout);
        layout.converting_samplers.clone_from(&self.samplers);
        Ok((layout, state))
    }
}

fn invalid(message: String) -> Error {
    Error::new(ErrorKind::Invalid, message)
}

fn repeated<T: Ord + Copy>(mut keys: impl Iterator<Item = T>) -> Option<T> {
    let mut seen = BTreeSet::new();
    keys.find(|&key| !seen.insert(key))
}
