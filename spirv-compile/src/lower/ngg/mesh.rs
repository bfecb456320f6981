//! A mesh shader: a primitive shader whose workgroup is given nothing but its id.
//!
//! It has a thread for each invocation, vertex and primitive, whichever are most. The API's code runs on
//! the first of them and leaves its [outputs](super::mesh_outputs). The workgroup then asks for room,
//! and each thread exports a vertex and a primitive.

use amdgpu::isa::Export;
use amdgpu::mesh::{ORDERED_IDS, routing};
use nir::{
    Barrier, Builder, Code, Data, Inst, Location, Op, Rebuilder, Scope, Storage, SystemValue, Type,
    Value, Variable, Varying,
};

use super::mesh_outputs::{MeshOutputs, Owner};
use super::{NULL_PRIMITIVE, ORDERED_ID};
use crate::error::Result;
use crate::lower::arguments::Argument;
use crate::lower::outputs::{Channels, release_stores};
use crate::lower::place::Place;
use crate::lower::workgroup::{close_if, declare_workgroup, meet, only_if};
use crate::lower::{Lowering, bit_field, close_retry_loop, local, set_local};
use crate::{
    MeshInterface, Primitive, PrimitiveCounter, PrimitiveGroup, UserData, VertexInterface,
};

/// What one thread tells the other waves, in bytes after the API's shared memory.
const COUNTS: u32 = 0;
const LAST_BARRIER: u32 = 8;
const GROUP_INDEX: u32 = 12;
const HEADER_BYTES: u32 = 16;

const CULLED: Varying = Varying::new(Location::Culled, 0);

pub(in crate::lower) struct Mesh {
    outputs: MeshOutputs,
    /// The index of a lane in the workgroup.
    thread: Value,
    /// The same for the workgroup in its draw, where the chip gives that.
    group_index: Value,
    /// The variable that counts barriers, if some waves have no invocations and so do not reach those.
    barriers: Option<u32>,
}

impl Lowering<'_> {
    pub(super) fn mesh_shader(
        &mut self,
        r: &mut Rebuilder,
    ) -> Result<(VertexInterface, PrimitiveGroup)> {
        let (declared, lanes) = (self.context.last.reflection, self.target().wave_size);
        let limits = [declared.mesh.max_vertices, declared.mesh.max_primitives];
        let invocations = self.old.info.workgroup_invocations();
        let threads = invocations.max(limits[0]).max(limits[1]);
        let start = self.old.info.shared_bytes.next_multiple_of(HEADER_BYTES);
        let (header, is_one_wave) = (Place::in_lds(r, start), threads <= lanes);
        let start = start + if is_one_wave { 0 } else { HEADER_BYTES };
        let outputs = MeshOutputs::new(r, self.old, declared, start)?;
        declare_workgroup(r, threads, outputs.lds_bytes);

        let has_barriers = self.old.body.iter().any(|&it| match self.old[it].data {
            Data::Barrier(barrier) => barrier.execution == Scope::Workgroup,
            _ => false,
        });
        let has_idle_waves = (2..threads.div_ceil(lanes)).contains(&invocations.div_ceil(lanes));
        let counter = Variable { element: Type::B32, rows: 1, columns: 1 };
        let barriers = (has_barriers && has_idle_waves).then(|| r.variable(counter));
        let thread = if is_one_wave { self.lane(r) } else { self.thread(r) };
        self.mesh = Some(Box::new(Mesh { outputs, thread, group_index: Value::NONE, barriers }));
        self.start_mesh(r, header, limits[1]);
        self.run_invocations(r, header);
        let counts = self.settle_counts(r, header, limits);

        match is_one_wave {
            true => super::send_request(r, counts),
            false => self.request_room(r, |_, _| counts),
        }
        if self.context.state.counts_primitives {
            let added = [
                (PrimitiveCounter::Generated(0), counts[1]),
                (PrimitiveCounter::MeshPrimitives, counts[1]),
                (PrimitiveCounter::MeshInvocations, r.u32(invocations)),
            ];
            let is_first = r.op_imm(Op::IEq, thread, 0);
            only_if(r, is_first, |b| self.add_to_counters(b, &added));
        }
        let mesh = MeshInterface {
            threads,
            max_vertices: limits[0].max(1),
            max_primitives: limits[1].max(1),
            vertex_parameters: 0,
            routes_primitives: false,
            uses_ring: self.mesh().outputs.uses_ring(),
        };
        let group = PrimitiveGroup {
            vertices: 1,
            primitives: 1,
            last_input: 0,
            passes_through: false,
            amplification: None,
        };
        Ok((self.export_mesh(r, counts, mesh)?, group))
    }

    fn mesh(&self) -> &Mesh {
        self.mesh.as_ref().expect("the stage is a mesh shader")
    }

    fn is_one_wave(&self, b: &Builder) -> bool {
        b.shader().info.workgroup_invocations() <= self.target().wave_size
    }

    /// All threads then see what any has stored.
    fn meet_over_outputs(&self, b: &mut Builder) {
        let in_ring = self.mesh().outputs.uses_ring();
        let storage = if in_ring { Storage::SHARED | Storage::BUFFER } else { Storage::SHARED };
        if in_ring || !self.is_one_wave(b) {
            return meet(b, storage);
        }
        let (execution, memory) = (Scope::Subgroup, Scope::Subgroup);
        let barrier = Barrier { execution, memory, storage, acquire: true, release: true };
        b.push(Inst::new(Op::Barrier, Type::VOID, Data::Barrier(barrier)), &[]);
    }

    /// Prepares what the API's code reads, or may leave unwritten.
    fn start_mesh(&mut self, b: &mut Builder, header: Place, primitives: u32) {
        let mut mesh = self.mesh.take().expect("the stage is a mesh shader");
        let (zero, is_first) = (b.u32(0), b.op_imm(Op::IEq, mesh.thread, 0));
        if mesh.outputs.uses_ring() {
            let id = self.group_field(b, (ORDERED_ID.0, ORDERED_IDS.ilog2()));
            let offset = b.op_imm(Op::IMul, id, MeshInterface::RING_ENTRY_BYTES.into());
            mesh.outputs.ring = [self.arguments.user(b, UserData::MeshRing), offset];
        }
        if mesh.outputs.of(Owner::Primitive).any(|it| it == CULLED) {
            let has_primitive = b.op_imm(Op::ULt, mesh.thread, primitives.into());
            let clear = |b: &mut Builder| {
                _ = mesh.outputs.access(b, CULLED, [mesh.thread, zero], Some(zero))
            };
            only_if(b, has_primitive, clear);
        }
        if let Some(counter) = mesh.barriers {
            set_local(b, (counter, 0), zero);
            only_if(b, is_first, |b| header.plus(LAST_BARRIER).store(b, zero));
        }
        let needs_index =
            self.usage.reads(SystemValue::WorkgroupId) && !self.target().launches_mesh_grids;
        let shares_index =
            needs_index && self.old.info.workgroup_invocations() > self.target().wave_size;
        let mut index =
            if needs_index { self.arguments.read(b, Argument::MeshGroupIndex) } else { zero };
        if shares_index {
            only_if(b, is_first, |b| header.plus(GROUP_INDEX).store(b, index));
        }
        let must_meet = shares_index || mesh.outputs.is_in_record(CULLED);
        self.mesh = Some(mesh);
        if must_meet {
            self.meet_over_outputs(b);
        }
        if shares_index {
            index = header.plus(GROUP_INDEX).load(b, Type::B32);
        }
        self.mesh.as_mut().expect("it is back").group_index = b.op(Op::ReadFirst, &[index]);
    }

    /// Waves without invocations must still come to every barrier. They do until they are told that one
    /// was the last, by its number, so that it does not matter how early they learn it.
    fn run_invocations(&mut self, r: &mut Rebuilder, header: Place) {
        let (invocations, lanes) = (self.old.info.workgroup_invocations(), self.target().wave_size);
        let Mesh { thread, barriers, .. } = *self.mesh();
        self.start_results(r, 2);
        let is_everyone =
            invocations == r.shader().info.workgroup_invocations().next_multiple_of(lanes);
        if !is_everyone {
            let is_invocation = r.op_imm(Op::ULt, thread, invocations.into());
            r.op(Op::If, &[is_invocation]);
        }
        self.last_part(r);
        if let Some(counter) = barriers {
            let last = count_barrier(r, counter);
            header.plus(LAST_BARRIER).store(r, last);
            meet(r, Storage::SHARED);
        }
        if !is_everyone {
            close_if(r);
        }
        let Some(counter) = barriers else { return };
        let wave = self.wave_index(r);
        let is_idle = r.op_imm(Op::UGe, wave, invocations.div_ceil(lanes).into());
        only_if(r, is_idle, |b| {
            b.op(Op::Loop, &[]);
            meet(b, Storage::SHARED);
            let args = [count_barrier(b, counter), header.plus(LAST_BARRIER).load(b, Type::B32)];
            let args = args.map(|it| b.op(Op::ReadFirst, &[it]));
            let is_last = b.op(Op::IEq, &args);
            b.op(Op::If, &[is_last]);
            close_retry_loop(b);
        });
    }

    /// The first invocation's counts of vertices and primitives, for all waves. Outputs can be read after it.
    fn settle_counts(&mut self, b: &mut Builder, header: Place, limits: [u32; 2]) -> [Value; 2] {
        let constant = self.constant_counts().map(|counts| counts.map(|it| b.u32(it)));
        let mut counts = constant.unwrap_or_else(|| self.results(b));
        let are_shared = constant.is_none() && !self.is_one_wave(b);
        let places = [COUNTS, COUNTS + 4].map(|at| header.plus(at));
        if are_shared {
            let is_first = b.op_imm(Op::IEq, self.mesh().thread, 0);
            only_if(b, is_first, |b| (0..2).for_each(|at| places[at].store(b, counts[at])));
        }
        if self.context.writes_memory() {
            // Its stores may be by other waves than those that export.
            release_stores(b);
        }
        if are_shared || self.mesh().outputs.has_records() || self.context.writes_memory() {
            self.meet_over_outputs(b);
        }
        if are_shared {
            counts = places.map(|place| place.load(b, Type::B32));
        }
        let code = Code::new(b);
        let counts = [0, 1]
            .map(|at| code.int(code.op(Op::ReadFirst, &[counts[at]])).umin(u64::from(limits[at])));
        // The chip hangs if only one of them is zero.
        counts.map(|count| count.unless(counts[0].umin(counts[1]).eq(0), 0).value)
    }

    /// Those that every invocation sets, outside all control flow.
    fn constant_counts(&self) -> Option<[u32; 2]> {
        let mut depth = 0;
        let set = self.old.body.iter().find(|&&value| {
            match self.old[value].op {
                Op::If | Op::Loop => depth += 1,
                Op::EndIf | Op::EndLoop => depth -= 1,
                _ => {}
            }
            self.old[value].op == Op::SetMeshOutputs
        });
        let &[vertices, primitives] = self.old.args(*set.filter(|_| depth == 0)?) else {
            return None;
        };
        Some([self.old.constant(vertices)? as u32, self.old.constant(primitives)? as u32])
    }

    fn export_mesh(
        &mut self,
        b: &mut Builder,
        counts: [Value; 2],
        mut mesh: MeshInterface,
    ) -> Result<VertexInterface> {
        let primitive = self.context.plan.primitive;
        let mut interface =
            VertexInterface { is_primitive_shader: true, primitive, ..Default::default() };
        // Gfx11 starts the pixels as soon as it has the exports, and does not wait for the ring.
        let phases: &[_] = match self.target().attributes_precede_exports {
            true => &[(false, true), (true, false)],
            false => &[(true, true)],
        };
        for &(exports, has_parameters) in phases {
            if !has_parameters && !interface.parameters.is_empty() {
                release_stores(b);
            }
            self.open_for_owners(b, Owner::Vertex, counts);
            if exports {
                self.export_positions(b, &mut interface)?;
            }
            if has_parameters {
                self.export_parameters(b, &mut interface)?;
            }
            close_if(b);
            self.open_for_owners(b, Owner::Primitive, counts);
            if exports {
                mesh.routes_primitives = self.export_mesh_primitive(b, counts[0]);
            }
            if has_parameters {
                // The ring always has room for one parameter of a vertex.
                let has_own =
                    self.outputs.keys().any(|&it| self.context.linkage.place(it).is_some());
                if has_own && interface.parameters.is_empty() && self.target().has_attribute_ring {
                    interface.parameters.push(crate::Varying::Generic(u8::MAX));
                }
                mesh.vertex_parameters = interface.parameters.len() as u32;
                self.export_parameters(b, &mut interface)?;
            }
            close_if(b);
        }
        Ok(VertexInterface { mesh: Some(mesh), ..interface })
    }

    /// Opens an `if` for the threads that have a vertex, or a primitive, and takes its outputs.
    fn open_for_owners(&mut self, b: &mut Builder, owner: Owner, counts: [Value; 2]) {
        let (mesh, zero) = (self.mesh(), b.u32(0));
        let is_owner = b.op(Op::ULt, &[mesh.thread, counts[owner as usize]]);
        b.op(Op::If, &[is_owner]);
        let has_size =
            self.context.state.points || self.context.plan.primitive == Some(Primitive::Point);
        let written =
            mesh.outputs.of(owner).filter(|it| has_size || it.location != Location::PointSize);
        let load = |varying| (varying, mesh.outputs.access(b, varying, [mesh.thread, zero], None));
        self.outputs = written.map(load).collect();
    }

    /// Gives whether it has a layer or a viewport.
    fn export_mesh_primitive(&mut self, b: &mut Builder, vertices: Value) -> bool {
        let view = self.context.state.multiview.then(|| self.system(b, SystemValue::ViewIndex, 0));
        let code = Code::new(&mut *b);
        let output = |location, at| Some(code.int(self.output(location, at)?).resize(32, false));
        // A vertex that is not exported can hang the chip.
        let last = code.int(vertices) - 1;
        let corners = (0..3).filter_map(|at| {
            Some(output(Location::Indices, at)?.umin(last) << (u32::from(at) * self.corner_step()))
        });
        let culled = output(Location::Culled, 0).map(|flag| flag << NULL_PRIMITIVE.ilog2());
        let word = corners.chain(culled).fold(code.u32(0), |word, part| word | part).value;
        let layer = view.map(|it| code.int(it)).or(output(Location::Layer, 0));
        let parts = [
            layer.map(|it| it * u64::from(routing::layer(self.target()).of(1u32))),
            output(Location::ViewportIndex, 0).map(|it| it * u64::from(routing::VIEWPORT.of(1u32))),
        ];
        let route = parts.into_iter().flatten().reduce(|a, b| a | b).map(|it| it.value);
        Channels::new(Export::PRIMITIVE, [Some(word), route, None, None]).emit(b, true, false);
        route.is_some()
    }

    pub(in crate::lower) fn mesh_output(&mut self, r: &mut Rebuilder, access: Value) -> Value {
        let (inst, args) = (&self.old[access], r.args(access));
        let stored = args.get(2).copied();
        let loaded = self.mesh().outputs.access(r, inst.data.varying(), [args[0], args[1]], stored);
        if stored.is_some() { Value::NONE } else { r.resize(loaded, inst.ty) }
    }

    pub(in crate::lower) fn mesh_barrier(&mut self, b: &mut Builder, old: Value) -> Value {
        let mut barrier = self.old[old].data.barrier();
        if self.mesh().outputs.uses_ring() && barrier.storage.contains(Storage::SHARED) {
            barrier.storage |= Storage::BUFFER;
        }
        // The other waves, if there are any, wait at the end.
        if self.old.info.workgroup_invocations() <= self.target().wave_size {
            barrier.execution = barrier.execution.min(Scope::Subgroup);
            barrier.memory =
                if barrier.memory == Scope::Workgroup { Scope::Subgroup } else { barrier.memory };
        }
        if let Some(counter) =
            self.mesh().barriers.filter(|_| barrier.execution == Scope::Workgroup)
        {
            count_barrier(b, counter);
        }
        b.push(Inst::new(Op::Barrier, Type::VOID, Data::Barrier(barrier)), &[])
    }

    pub(in crate::lower) fn mesh_system(
        &mut self,
        b: &mut Builder,
        system: SystemValue,
        axis: u8,
    ) -> Value {
        let Mesh { thread, group_index, .. } = *self.mesh();
        match system {
            SystemValue::LocalInvocationIndex => thread,
            SystemValue::LocalInvocationId => {
                let sizes = self.old.info.workgroup_size.map(|size| b.u32(size));
                coordinate(b, thread, sizes, axis)
            }
            SystemValue::SubgroupId => self.wave_index(b),
            _ if self.target().launches_mesh_grids => {
                let both =
                    [Argument::MeshGroup, Argument::AttributeRingOffset][usize::from(axis / 2)];
                let both = self.arguments.read(b, both);
                bit_field(b, both, u16::BITS * u32::from(axis.min(1)), u16::BITS)
            }
            _ => {
                let sizes = [0, 1, 2].map(|axis| self.arguments.user(b, UserData::GridSize(axis)));
                coordinate(b, group_index, sizes, axis)
            }
        }
    }
}

/// Gives the new count.
fn count_barrier(b: &mut Builder, counter: u32) -> Value {
    let before = local(b, (counter, 0));
    let count = b.op_imm(Op::IAdd, before, 1);
    set_local(b, (counter, 0), count);
    count
}

/// One coordinate of the cell with this index, in a grid that x runs fastest through.
fn coordinate(b: &mut Builder, index: Value, sizes: [Value; 3], axis: u8) -> Value {
    let (code, axis) = (Code::new(b), usize::from(axis));
    let rest = sizes[..axis].iter().fold(code.int(index), |rest, &size| rest.udiv(code.int(size)));
    let is_last = sizes[axis + 1..].iter().all(|&size| code.known(size) == Some(1));
    if is_last { rest.value } else { rest.urem(code.int(sizes[axis])).value }
}
