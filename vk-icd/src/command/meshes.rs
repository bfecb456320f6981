//! Draws of meshes. A task shader is dispatched by a second stream, for the [gang's](crate::gang)
//! compute ring.

use std::sync::Arc;

use amdgpu::pm4::{CopyDestination, CopySource, Grids, Packet, Ring};
use amdgpu::registers::COMPUTE_DISPATCH_INITIATOR::{DISABLE_DISP_PREMPT_EN, FORCE_START_AT_000};
use amdgpu::registers::RegisterMap;
use spirv_compile::UserData;

use super::draw::initiator;
use super::{Recorder, Stream};
use crate::buffer::Buffer;
use crate::pipeline::{Executable, Program};

/// The counts of a draw's workgroups, or where they are.
#[derive(Clone, Copy)]
enum Groups {
    Direct([u32; 3]),
    Indirect(Grids),
}

impl Groups {
    /// Gives a direct draw's arguments to its first shader, and tells an indirect one where they go.
    fn pass_to(self, program: &Program, stream: &mut Stream, initiator: u32) -> Self {
        let [sizes, index] =
            [UserData::GridSize(0), UserData::DrawIndex].map(|it| program.register_of(it));
        match self {
            Self::Direct(grid) => {
                sizes.into_iter().for_each(|first| stream.set_many(first, &grid));
                index.into_iter().for_each(|register| stream.set_many(register, &[0]));
                self
            }
            Self::Indirect(grids) => Self::Indirect(Grids { sizes, index, initiator, ..grids }),
        }
    }
}

fn indirect(address: u64, count: u32, stride: u32, count_address: Option<u64>) -> Groups {
    Groups::Indirect(Grids {
        address,
        stride,
        count,
        count_address,
        sizes: None,
        index: None,
        initiator: 0,
    })
}

impl Recorder {
    pub fn draw_meshes(&mut self, x: u32, y: u32, z: u32) {
        if ![x, y, z].contains(&0) {
            self.draw_groups(Groups::Direct([x, y, z]));
        }
    }

    pub fn draw_meshes_indirect(&mut self, buffer: &Buffer, offset: u64, count: u32, stride: u32) {
        self.draw_groups(indirect(buffer.address(offset), count, stride, None));
    }

    pub fn draw_meshes_indirect_count(
        &mut self,
        buffer: &Buffer,
        offset: u64,
        counter: &Buffer,
        counter_offset: u64,
        count: u32,
        stride: u32,
    ) {
        self.draw_groups(indirect(
            buffer.address(offset),
            count,
            stride,
            Some(counter.address(counter_offset)),
        ));
    }

    fn draw_groups(&mut self, groups: Groups) {
        if matches!(groups, Groups::Indirect(Grids { count: 0, .. }))
            || self.prepare_draw().is_none()
        {
            return;
        }
        self.graphics.arguments = None;
        self.graphics.input.forget_indices();
        let (executable, initiator) = (self.graphics.executable().clone(), initiator(false));
        if executable.task.is_some() {
            return self.draw_tasks(&executable, groups);
        }
        let is_grid = self.device.target().launches_mesh_grids;
        self.stream.push(Packet::NumInstances { count: 1 });
        let draw = match groups.pass_to(&executable.programs[0], &mut self.stream, initiator) {
            Groups::Direct(grid) if is_grid => Packet::DrawMeshes { grid, initiator },
            Groups::Direct(grid) => {
                Packet::DrawIndexAuto { count: grid.iter().product(), initiator }
            }
            Groups::Indirect(grids) => {
                self.stream.push(Packet::SetBase { address: grids.address, for_dispatches: false });
                Packet::DrawMeshesIndirect { grids: Grids { address: 0, ..grids }, is_grid }
            }
        };
        self.draw_each_view(draw);
    }

    /// It is made when it is first needed.
    pub(super) fn task_stream(&mut self) -> &mut Stream {
        let generation = self.device.generation();
        self.tasks.get_or_insert_with(|| Box::new(Stream::new(generation, Ring::Compute)))
    }

    fn draw_tasks(&mut self, executable: &Arc<Executable>, groups: Groups) {
        let (Some(task), [_, mesh, ..]) = (&executable.task, &executable.programs[..]) else {
            return;
        };
        let entry = |program: &Program| {
            program.register_of(UserData::TaskEntry).expect("the compiler keeps it")
        };
        let (program, runs) = (&executable.programs[0], self.whether_tasks_run(groups));
        // What writes a dispatch's state writes it to the recorder's stream.
        self.task_stream();
        let mut tasks = self.tasks.take().expect("it has been made");
        std::mem::swap(&mut self.stream, &mut tasks);
        let on_compute = self.write_program(program, task)
            | FORCE_START_AT_000.of(true)
            | DISABLE_DISP_PREMPT_EN.mask(self.stream.map());
        std::mem::swap(&mut self.stream, &mut tasks);
        if std::mem::take(&mut self.running.holds_tasks) || runs.is_some() {
            self.device
                .gang
                .as_ref()
                .expect("the feature is on")
                .order(&mut self.stream, &mut tasks);
        }
        let dispatch = match groups.pass_to(program, &mut tasks, on_compute) {
            Groups::Direct(grid) => {
                Packet::DispatchTasks { grid, entry: entry(program), initiator: on_compute }
            }
            Groups::Indirect(grids) => {
                Packet::DispatchTasksIndirect { grids, entry: entry(program) }
            }
        };
        let draw = Packet::DrawTasks {
            entry: entry(mesh),
            sizes: mesh.register_of(UserData::GridSize(0)),
            is_grid: self.device.target().launches_mesh_grids,
            initiator: initiator(false),
        };
        self.stream.push(Packet::NumInstances { count: 1 });
        for view in self.graphics.targets.views() {
            program
                .register_of(UserData::ViewIndex)
                .into_iter()
                .for_each(|it| tasks.set_many(it, &[view]));
            executable.view_registers.iter().for_each(|&it| self.stream.set_many(it, &[view]));
            tasks.draw_if(runs, dispatch);
            self.stream.draw_if(runs, draw);
        }
        self.tasks = Some(tasks);
    }

    /// The address of a word that is zero if both rings are to skip a draw. The compute ring has no
    /// predicate, and on gfx10.3 its older firmware hangs on an indirect count of zero.
    fn whether_tasks_run(&mut self, groups: Groups) -> Option<u64> {
        let source = match groups {
            Groups::Indirect(Grids { count_address: Some(count), .. })
                if self.stream.map() == RegisterMap::Gfx10 =>
            {
                CopySource::Memory(count)
            }
            _ if self.stream.is_conditional => CopySource::Immediate(1),
            _ => return None,
        };
        let address = self.upload(&[0u32]);
        self.stream.push(Packet::WriteData { address, values: &[0] });
        self.stream.launch(Packet::CopyData {
            source,
            destination: CopyDestination::Memory(address),
            wide: false,
        });
        self.stream.push(Packet::PfpSyncMe);
        Some(address)
    }
}
