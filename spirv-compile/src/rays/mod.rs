//! The shaders that a driver needs beside the application's to trace rays: those that build and copy
//! acceleration structures, and those that start, traverse for and end a pipeline's waves.

mod candidates;
mod copy;
mod hierarchy;
mod job;
mod leaves;
mod traversal;

use host_floats::with_default_mode;
pub use job::{Job, Shape, header};
pub use leaves::{Encoding, Vertices};
pub use nir::rays::call::{handle, pipeline};
pub use nir::rays::flag;
use nir::{Builder, Code, Info, Stage};

use self::job::Thread;
use crate::error::Result;
use crate::link::Linkage;
use crate::pipeline::{Placement, Unit};
use crate::plan::{Plan, Role};
use crate::{HardwareStage, Options, Shader};

/// The threads of a workgroup of any [`Kernel`].
pub const GROUP_THREADS: u32 = 64;

/// A step of a build or a copy. Its push constants are a [`Job`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    Start,
    /// These three write leaves, a thread for each.
    Triangles {
        vertices: Vertices,
        index_bytes: u8,
    },
    Boxes,
    Instances {
        are_pointers: bool,
    },
    Keys,
    Merge,
    /// A thread for each box of a level, and then for each child of one.
    Split,
    Fit,
    /// These take any number of threads.
    Copy,
    Serialize,
    Deserialize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    Kernel(Kernel),
    /// Starts a wave of a trace, which covers part of a row or else a tile.
    Launch {
        is_row: bool,
    },
    /// Only a pipeline with any-hit or intersection shaders needs one that judges hits.
    Traversal {
        judges_hits: bool,
    },
    Exit,
}

pub fn compile(routine: Routine, options: &Options) -> Result<Shader> {
    let lanes = options.target.wave_size;
    let (stage, role, workgroup_size) = match routine {
        Routine::Kernel(_) => (Stage::Compute, Role::Main, [GROUP_THREADS, 1, 1]),
        Routine::Launch { is_row: true } => (Stage::RayGeneration, Role::Launch, [lanes, 1, 1]),
        Routine::Launch { .. } => (Stage::RayGeneration, Role::Launch, [8, lanes / 8, 1]),
        Routine::Traversal { .. } => (Stage::RayGeneration, Role::Called, [1; 3]),
        Routine::Exit => (Stage::Compute, Role::Main, [1; 3]),
    };
    with_default_mode(|| {
        let info = Info { workgroup_size, subgroup_size: lanes, ..Info::new(stage) };
        let code = Code::new(Builder::new(info, 0));
        // NaN stands for a box that is empty.
        code.exactly(|| match routine {
            Routine::Kernel(kernel) => write_kernel(kernel, Thread::new(&code)),
            Routine::Launch { .. } => traversal::launch(&code),
            Routine::Traversal { judges_hits } => traversal::traverse(&code, judges_hits),
            Routine::Exit => {}
        });
        let (unit, _) = Unit::empty(stage, options);
        let mut shader = code.finish();
        unit.optimize(&mut shader)?;
        let placement = Placement {
            hardware_stage: HardwareStage::Compute,
            merged: None,
            plan: &Plan::of_glue(role),
            linkage: &Linkage::Separate,
            handover: None,
        };
        unit.generate(shader, placement)
    })
}

fn write_kernel(kernel: Kernel, thread: Thread) {
    match kernel {
        Kernel::Start => hierarchy::start(thread),
        Kernel::Triangles { vertices, index_bytes } => {
            thread.for_each(|| leaves::triangle(thread, vertices, index_bytes))
        }
        Kernel::Boxes => thread.for_each(|| leaves::procedural(thread)),
        Kernel::Instances { are_pointers } => {
            thread.for_each(|| leaves::instance(thread, are_pointers))
        }
        Kernel::Keys => thread.for_each(|| hierarchy::make_key(thread)),
        Kernel::Merge => thread.for_each(|| hierarchy::merge(thread)),
        Kernel::Split => hierarchy::split(thread),
        Kernel::Fit => hierarchy::fit(thread),
        Kernel::Copy => copy::copy(thread),
        Kernel::Serialize => copy::serialize(thread),
        Kernel::Deserialize => copy::deserialize(thread),
    }
}
