//! Mesh and task shaders: their modes, the payload between them, and what each workgroup gives.
//!
//! A mesh shader's outputs are [arrayed](super::arrayed).

use nir::{Access, Op, Space, Stage, SystemValue};
use spirv::ExecutionMode;

use super::Translator;
use super::layout::{MAX_ALIGN, MemoryPlace};
use super::types::Ty;
use crate::binary::Instruction;
use crate::error::{Result, limit, require};
use crate::limits;

impl<'b> Translator<'b> {
    /// Says whether it is a mode of this mesh shader.
    pub(super) fn mesh_mode(&mut self, mode: ExecutionMode, inst: Instruction) -> Result<bool> {
        let mesh = &mut self.reflection.mesh;
        match mode {
            _ if self.stage != Stage::Mesh => return Ok(false),
            ExecutionMode::OutputVertices => mesh.max_vertices = inst.word(2)?,
            ExecutionMode::OutputPrimitivesEXT => mesh.max_primitives = inst.word(2)?,
            ExecutionMode::OutputPoints => mesh.corners = 1,
            ExecutionMode::OutputLinesEXT => mesh.corners = 2,
            ExecutionMode::OutputTrianglesEXT => mesh.corners = 3,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn begin_mesh_stage(&mut self) -> Result<()> {
        if self.stage == Stage::Mesh {
            let mesh = self.reflection.mesh;
            let invocations = self.code.shader().info.workgroup_invocations();
            require!(mesh.corners != 0, "a mesh shader must name the primitives that it gives");
            limit!(invocations, limits::MESH_THREADS, "invocations in a mesh workgroup");
            limit!(mesh.max_vertices, limits::MESH_THREADS, "vertices of a mesh");
            limit!(mesh.max_primitives, limits::MESH_THREADS, "primitives of a mesh");
        }
        if matches!(self.stage, Stage::Task | Stage::Mesh) {
            self.payload = self.code.system_address(SystemValue::TaskPayload, 0).value;
        }
        Ok(())
    }

    pub(super) fn declare_payload(&mut self, pointee: Ty<'b>) -> Result<MemoryPlace> {
        require!(self.payload.present().is_some(), "only a task or a mesh shader has a payload");
        self.charge(pointee)?;
        limit!(pointee.size, limits::TASK_PAYLOAD_BYTES, "bytes of payload", about[pointee.id]);
        let mut place = MemoryPlace::new(Space::Global, 0, MAX_ALIGN, false);
        // The two stages run on any compute units, and the ring is used again and again.
        (place.base, place.access) = (self.payload, Access::COHERENT | Access::RESTRICT);
        Ok(place)
    }

    pub(super) fn set_mesh_outputs(&mut self, inst: Instruction) -> Result<()> {
        require!(self.stage == Stage::Mesh, "only a mesh shader can do this");
        let counts = [self.index(inst.word(0)?)?, self.index(inst.word(1)?)?];
        self.code.op(Op::SetMeshOutputs, &counts);
        Ok(())
    }

    pub(super) fn launch_meshes(&mut self, inst: Instruction) -> Result<()> {
        require!(self.stage == Stage::Task, "only a task shader can do this");
        let [x, y, z] = inst.words()?;
        let counts = [self.index(x)?, self.index(y)?, self.index(z)?];
        self.code.op(Op::LaunchMeshes, &counts);
        self.end_shader();
        Ok(())
    }
}
