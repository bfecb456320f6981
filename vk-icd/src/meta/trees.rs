//! Builds and copies of acceleration structures, by the compiler's [kernels](spirv_compile::rays).

use ash::vk;
use spirv_compile::rays::{GROUP_THREADS, Job, Kernel, Routine, Shape};

use crate::Result;
use crate::acceleration::{self, BuildInfo};
use crate::command::Recorder;
use crate::ffi::{Given, Untyped};
use crate::pipeline::Pipeline;

/// The host does not know a tree's size, so each of these loops over its share.
const COPY_THREADS: u32 = 16 * GROUP_THREADS;

struct Step {
    kernel: Kernel,
    job: Job,
    threads: u32,
}

/// The steps of a phase may run at once.
type Phases = Vec<Vec<Step>>;

fn copy_step(kernel: Kernel, tree: u64, source: u64) -> Step {
    let mut job = Job::default();
    (job.tree, job.source, job.count) = (tree, source, COPY_THREADS);
    Step { kernel, job, threads: COPY_THREADS }
}

fn plan(info: &BuildInfo, ranges: Untyped) -> Result<Phases> {
    type Range = vk::AccelerationStructureBuildRangeInfoKHR;
    let range = |index: usize| *ranges.at::<Range>(index * size_of::<Range>());
    let shape = acceleration::shape(info, |index| range(index).primitive_count);
    let common = shape.job(info.target().address(), info.scratch());
    let (mut leaves, mut first_leaf) = (Vec::new(), 0);
    for (index, geometry) in info.geometries().into_iter().enumerate() {
        let (mut job, range) = (common, range(index));
        (job.first_leaf, job.count) = (first_leaf, range.primitive_count);
        job.set_geometry(index as u32, geometry.flags.contains(vk::GeometryFlagsKHR::OPAQUE));
        first_leaf += job.count;
        if job.count != 0 {
            let kernel = geometry.contents().leaves(&range, &mut job)?;
            leaves.push(Step { kernel, job, threads: job.count });
        }
    }
    let mut phases = Phases::new();
    if info.mode == vk::BuildAccelerationStructureModeKHR::UPDATE {
        let source = info.source().address();
        phases.extend(
            (source != common.tree).then(|| vec![copy_step(Kernel::Copy, common.tree, source)]),
        );
        phases.push(leaves);
    } else {
        phases.extend([
            vec![Step { kernel: Kernel::Start, job: common, threads: GROUP_THREADS }],
            leaves,
        ]);
        phases.extend(hierarchy(shape, common).into_iter().map(|step| vec![step]));
    }
    phases.extend((0..shape.levels()).rev().map(|level| {
        let mut job = common;
        job.level = level;
        vec![Step { kernel: Kernel::Fit, job, threads: 4 * shape.max_boxes_in(level) }]
    }));
    Ok(phases)
}

/// Sorts the leaves, and shares them out among boxes.
fn hierarchy(shape: Shape, mut job: Job) -> Vec<Step> {
    [job.keys, job.source] = [0, 1].map(|array| job.scratch + shape.keys_start(array));
    let mut steps = vec![Step { kernel: Kernel::Keys, job, threads: shape.leaves }];
    for run in (0..u32::BITS).map(|bit| 1 << bit).take_while(|&run| run < shape.leaves) {
        (job.source, job.keys, job.stride) = (job.keys, job.source, run);
        steps.push(Step { kernel: Kernel::Merge, job, threads: shape.leaves });
    }
    job.source = job.keys;
    for level in 0..shape.levels() {
        (job.level, job.capacity) = (level, 4u32.saturating_pow(shape.levels() - 1 - level));
        steps.push(Step { kernel: Kernel::Split, job, threads: shape.max_boxes_in(level) });
    }
    steps
}

impl Recorder {
    /// The builds share their barriers.
    pub fn build_trees(&mut self, infos: &[BuildInfo], ranges: Vec<Untyped>) {
        let plans = infos.iter().zip(ranges).map(|(info, ranges)| plan(info, ranges));
        let Some(plans) = self.attempt(plans.collect::<Result<Vec<_>>>()) else { return };
        for phase in 0..plans.iter().map(Vec::len).max().unwrap_or(0) {
            if phase != 0 {
                self.order_dispatches();
            }
            plans
                .iter()
                .filter_map(|it| it.get(phase))
                .flatten()
                .for_each(|step| self.run_step(step));
        }
    }

    fn run_step(&mut self, &Step { kernel, job, threads }: &Step) {
        let pipeline = self.device.ray_routine(Routine::Kernel(kernel)).map(Pipeline::Compute);
        let groups = threads.div_ceil(GROUP_THREADS);
        self.with_pipeline(pipeline, &[], &job.to_words(), |it| it.dispatch(groups, 1, 1));
    }

    /// Every copy is compact.
    pub fn copy_tree(&mut self, info: &Given<vk::CopyAccelerationStructureInfoKHR>) {
        self.run_step(&copy_step(Kernel::Copy, info.target().address(), info.source().address()));
    }

    pub fn serialize_tree(&mut self, info: &Given<vk::CopyAccelerationStructureToMemoryInfoKHR>) {
        let mut step = copy_step(Kernel::Serialize, info.address(), info.source().address());
        step.job.version = acceleration::version(&self.device);
        self.run_step(&step);
    }

    pub fn deserialize_tree(&mut self, info: &Given<vk::CopyMemoryToAccelerationStructureInfoKHR>) {
        self.run_step(&copy_step(Kernel::Deserialize, info.target().address(), info.address()));
    }
}
