//! Lowers a shader from the API's view to the hardware's, in one rebuild.
//!
//! Descriptors and push constants become loads, built-ins and inputs become arguments (registers
//! that are filled before the wave starts), outputs become exports, and image operations get the
//! addresses that the chip wants. Two merged stages are lowered one after the other, with what passes
//! between them going through LDS. Arguments are named here, and placed in registers only once dead
//! code is gone: see [`Abi::assign_registers`].

mod arguments;
mod atomics;
mod called;
mod check;
mod context;
mod cube;
mod descriptors;
mod feedback;
mod fragment_input;
mod fragment_output;
mod gather;
mod geometry;
mod geometry_ring;
mod image;
mod image_query;
mod ngg;
mod outputs;
mod parts;
mod place;
mod push_constants;
mod registers;
mod system;
mod task;
mod tessellation;
mod usage;
mod user_data;
mod vertex_input;
mod vertex_output;
mod waterfall;
mod workgroup;
mod ycbcr;

use rustc_hash::{FxBuildHasher, FxHashMap};

use nir::{
    Builder, Code, Data, Inst, Location, Numeric, Op, Properties, Rebuilder, Shader, Slot, Space,
    SystemValue, Type, Value, Varying,
};
use spirv_front::InterfaceSlot;

use self::arguments::{Argument, Arguments};
pub(crate) use self::context::{Context, Part};
pub(crate) use self::outputs::remove_ignored_outputs;
pub use self::parts::Handover;
use self::place::Place;
pub(crate) use self::registers::Abi;
use self::usage::ShaderUsage;
use self::user_data::UserDataPlan;
use crate::error::Result;
use crate::link::Record;
use crate::parts::Needs;
use crate::plan::Role;
use crate::{
    ComputeInterface, HardwareStage, Stage, StageInterface, Target, VertexInterface, VertexSource,
};

/// Components.
const USUAL_OUTPUTS: usize = 28;

/// What holds the vertices that an indexed input or output names.
#[derive(Clone, Copy)]
enum Holder {
    Inputs,
    ReadBack,
    PatchRing,
}

struct Lowering<'a> {
    /// That of the part which is being lowered.
    stage: Stage,
    context: &'a Context<'a>,
    old: &'a Shader,
    usage: ShaderUsage<'a>,
    plan: UserDataPlan,
    arguments: Arguments,
    interpolation: fragment_input::Interpolation,
    /// The z of `FragCoord`, where the chip's own will not do.
    mended_depth: Option<Value>,
    outputs: FxHashMap<Varying, Value>,
    /// Those of the first of two parts, once it is over.
    passed: FxHashMap<Varying, Value>,
    /// By its location, format and channel count. The next channel usually shares it.
    last_fetch: Option<((u32, nir::Fetch, u32), Value)>,
    /// For each [`Holder`], the last vertex that was found in it. The next component usually shares it.
    last_vertices: [Option<(Value, Place)>; 3],
    mesh: Option<Box<ngg::Mesh>>,
    /// The variable for what a task, mesh or ray tracing shader leaves to the code after it.
    results: u32,
}

pub(crate) fn lower(shader: &mut Shader, context: &Context) -> Result<Abi> {
    let mut r = Rebuilder::new(shader);
    let old = r.old;
    let usage = ShaderUsage::scan(old);
    check::refuse_unsupported(&usage, context)?;
    if usage.intersects_rays {
        // Each test then reuses it, and none builds it in its loop.
        tree_descriptor(&mut r);
    }
    let outputs = if context.last.stage == Stage::Compute { 0 } else { USUAL_OUTPUTS };
    let mut lowering = Lowering {
        context,
        old,
        plan: UserDataPlan::new(&usage, context),
        usage,
        arguments: Arguments::default(),
        interpolation: Default::default(),
        mended_depth: None,
        outputs: FxHashMap::with_capacity_and_hasher(outputs, FxBuildHasher),
        passed: FxHashMap::default(),
        last_fetch: None,
        last_vertices: [None; _],
        mesh: None,
        results: 0,
        stage: context.first().stage,
    };
    let stage = lowering.hardware_shader(&mut r)?;
    let plan = context.plan;
    let inputs =
        plan.hull.as_ref().map(|it| &it.inputs).or(plan.geometry.as_ref().map(|it| &it.inputs));
    let abi = Abi {
        arguments: lowering.arguments,
        hardware_stage: context.hardware_stage,
        // A copy shader has its waves to itself.
        role: if context.vertex_source() == VertexSource::GeometryRing {
            Role::Main
        } else {
            plan.role
        },
        handover: context.handover.cloned(),
        sgprs: lowering.plan.sgprs,
        stage,
        dynamic_sets: lowering.plan.dynamic_sets,
        needs: Needs {
            read_slots: inputs.filter(|_| plan.role == Role::Second).map_or(0, Record::slots),
            tessellation: plan.unlinked_tessellation,
            ..Needs::default()
        },
    };
    *shader = r.finish();
    Ok(abi)
}

fn tree_descriptor(r: &mut Rebuilder) -> Value {
    let words = [0, 32, 64, 96].map(|at| r.u32((amdgpu::bvh::descriptor::ALL_MEMORY >> at) as u32));
    r.vector(&words)
}

pub(crate) fn reads_view_index(shader: &Shader) -> bool {
    let is_view_index = |data| matches!(data, Data::System(SystemValue::ViewIndex, _));
    shader.info.stage != nir::Stage::Compute
        && shader.body.iter().any(|&value| is_view_index(shader[value].data))
}

impl<'a> Lowering<'a> {
    fn target(&self) -> &'a Target {
        &self.context.options.target
    }

    /// The API's code, with what the hardware stage needs around it.
    fn hardware_shader(&mut self, r: &mut Rebuilder) -> Result<StageInterface> {
        Ok(match self.context.hardware_stage {
            HardwareStage::Pixel if let Some(handover) = self.context.handover => {
                StageInterface::Fragment(self.epilog(r, handover)?)
            }
            _ if let Some(handover) = self.context.handover => {
                self.prolog(r, handover);
                StageInterface::Vertex(VertexInterface::default())
            }
            _ if self.context.plan.role == Role::First => self.first_of_merged(r),
            HardwareStage::Hull => StageInterface::Hull(self.hull_shader(r)),
            HardwareStage::Geometry => StageInterface::Geometry(self.ring_geometry_shader(r)),
            HardwareStage::Vertex => StageInterface::Vertex(self.vertex_shader(r)?),
            HardwareStage::Primitive => StageInterface::Vertex(self.primitive_shader(r)?),
            HardwareStage::Pixel => {
                self.order_interpolants();
                self.prepare_interpolation(r);
                self.mend_coarse_depth(r);
                self.last_part(r);
                StageInterface::Fragment(self.export_fragment(r)?)
            }
            HardwareStage::Compute if self.stage == Stage::Task => {
                StageInterface::Compute(self.task_shader(r))
            }
            HardwareStage::Compute if self.stage.traces_rays() => {
                StageInterface::Compute(self.called_shader(r))
            }
            HardwareStage::Compute => {
                let workgroup_size = self.old.info.workgroup_size;
                self.last_part(r);
                StageInterface::Compute(ComputeInterface { workgroup_size, ..Default::default() })
            }
        })
    }

    fn vertex_shader(&mut self, r: &mut Rebuilder) -> Result<VertexInterface> {
        if self.context.vertex_source() == VertexSource::GeometryRing {
            return self.copy_shader(r);
        }
        self.last_part(r);
        self.capture_vertex(r, 0);
        self.export_vertex(r)
    }

    /// Lowers the first of two merged stages, which writes this record of its outputs.
    fn first_part(&mut self, r: &mut Rebuilder, record: &Record, start: Place) {
        self.part(r, self.context.first());
        self.passed = std::mem::take(&mut self.outputs);
        for (varying, offset) in record.offsets() {
            if let Some(&value) = self.passed.get(&varying) {
                start.plus(offset).store(r, value);
            }
        }
    }

    fn last_part(&mut self, r: &mut Rebuilder) {
        self.part(r, &self.context.last);
    }

    fn part(&mut self, r: &mut Rebuilder, part: &Part) {
        self.stage = part.stage;
        if part.stage == Stage::Vertex {
            self.fetch_early(r);
        }
        r.run_part(part.body.clone(), |r, value| self.instruction(r, value));
    }

    /// What an indexed input or output reaches of a record, if that holds it. `locate` gives the start
    /// of its vertex.
    fn in_record(
        &mut self,
        r: &mut Rebuilder,
        access: Value,
        (holder, record): (Holder, &Record),
        locate: impl FnOnce(&mut Self, &mut Rebuilder) -> Place,
    ) -> Option<Place> {
        if record.of_vertex.is_empty() && record.of_patch.is_empty() {
            return None;
        }
        let vertex = r.arg(access, 0);
        let start = match self.last_vertices[holder as usize] {
            Some((last, start)) if last == vertex && start.is_visible(r) => start,
            _ => locate(self, r),
        };
        self.last_vertices[holder as usize] = Some((vertex, start));
        let (first, offset) = (self.old[access].data.varying(), r.arg(access, 1));
        Some(match r.shader().constant(offset) {
            Some(components) => start.plus(record.offset(first.plus(components as u32))?),
            None => start.plus(record.offset(first)?).element(r, offset, 4),
        })
    }

    fn load_component(&self, b: &mut Builder, access: Value, place: Option<Place>) -> Value {
        let ty = self.old[access].ty;
        place.map_or(b.undef(ty), |place| place.load(b, ty))
    }

    /// Makes room for so many dwords of [`Self::results`], which start as zero.
    fn start_results(&mut self, b: &mut Builder, columns: u8) {
        self.results = b.variable(nir::Variable { element: Type::B32, rows: 1, columns });
        let zeros = vec![b.u32(0); columns.into()];
        self.set_results(b, &zeros);
    }

    fn set_results(&self, b: &mut Builder, values: &[Value]) {
        let mut dwords = nir::Values::new();
        for &value in values {
            match Code::new(&mut *b).int(value) {
                wide if wide.ty() == Type::B64 => dwords.extend(wide.halves().map(|it| it.value)),
                _ => dwords.push(value),
            }
        }
        (0..).zip(dwords).for_each(|(column, dword)| set_local(b, (self.results, column), dword));
    }

    fn results<const N: usize>(&self, b: &mut Builder) -> [Value; N] {
        std::array::from_fn(|column| local(b, (self.results, column as u8)))
    }

    /// What replaces an instruction, unless it stays.
    #[inline]
    fn instruction(&mut self, r: &mut Rebuilder, value: Value) -> Option<Value> {
        let op = self.old[value].op;
        if op.is(Properties::ALU) || op == Op::Extract { None } else { self.replace(r, value) }
    }

    #[inline(never)]
    fn replace(&mut self, r: &mut Rebuilder, value: Value) -> Option<Value> {
        let inst = &self.old[value];
        Some(match (inst.op, inst.data) {
            (Op::Descriptor, Data::Binding(binding)) => {
                let index = r.arg(value, 0);
                self.descriptor(r, binding, index)
            }
            (Op::BufferSize, _) => {
                let descriptor = r.arg(value, 0);
                image_query::buffer_bytes(r, descriptor)
            }
            (Op::Load, Data::Memory(memory)) if memory.space == Space::Push => {
                self.push_constant(r, value)
            }
            (Op::Load | Op::Store, Data::Memory(memory)) if memory.space == Space::Buffer => {
                let args = r.args(value);
                self.with_uniform_descriptors(r, value, &args, |r, args| r.push(*inst, args))
            }
            (Op::Atomic, _) => self.atomic(r, value),
            (Op::ImageSize | Op::ImageLevels | Op::ImageSamples, _) => self.image_query(r, value),
            (op, _) if op.is(Properties::IMAGE) => self.image(r, value),
            (Op::System, Data::System(system, component)) => self.system(r, system, component),
            (Op::Input, Data::Varying(input)) if self.stage == Stage::Vertex => {
                self.attribute(r, input, inst.ty)
            }
            (Op::Input, Data::Varying(input)) => self.flat_input(r, input, inst.ty),
            (Op::LoadInput, _) if self.stage == Stage::TessControl => self.control_input(r, value),
            (Op::LoadInput, _) if self.stage == Stage::Geometry => self.geometry_input(r, value),
            (Op::LoadInput, _) => self.evaluation_input(r, value),
            (Op::LoadOutput | Op::StoreOutput, _) if self.stage == Stage::Mesh => {
                self.mesh_output(r, value)
            }
            (Op::Barrier, _) if self.stage == Stage::Mesh => self.mesh_barrier(r, value),
            (Op::SetMeshOutputs | Op::LaunchMeshes | Op::Yield, _) => {
                let args = r.args(value);
                self.set_results(r, &args);
                Value::NONE
            }
            (Op::IntersectRay, _) => {
                let mut args = r.args(value);
                args[0] = tree_descriptor(r);
                r.push(*inst, &args)
            }
            (Op::LoadOutput, _) => self.load_output(r, value),
            (Op::StoreOutput | Op::EmitVertex | Op::EndPrimitive, _) => {
                match inst.op {
                    Op::StoreOutput => self.store_output(r, value),
                    Op::EmitVertex => self.emit_vertex(r, value),
                    // Under NGG each vertex says what primitive it completes.
                    _ if self.context.plan.uses_ngg => {}
                    _ => self.cut_strip(r, inst.data.index()),
                }
                Value::NONE
            }
            (Op::Barycentric, _) => self.barycentric(r, value),
            (Op::VertexWeight, _) => self.vertex_weight(r, value),
            (Op::VertexInput, _) => self.per_vertex_input(r, value),
            (Op::BeginInterlock, _) if self.target().has_pixel_packers => {
                let overlap = self.arguments.read(r, Argument::Overlap);
                r.op(Op::BeginInterlock, &[overlap])
            }
            // Lanes may end it in different places, so the wave does that before its exports.
            (Op::EndInterlock, _) => Value::NONE,
            (Op::InterpolatedInput, _) => self.interpolated_input(r, value),
            (Op::Output, Data::Varying(output)) => {
                let written = r.arg(value, 0);
                if r.shader()[written].op != Op::Undef {
                    self.outputs.insert(output, written);
                }
                Value::NONE
            }
            _ => return None,
        })
    }
}

/// How an input or an output is declared.
fn numeric(declared: &[InterfaceSlot], varying: Varying) -> Numeric {
    let (location, index) = match varying.location {
        Location::Generic(location) => (location.into(), 0),
        Location::SecondColor => (0, 1),
        _ => return Numeric::Float,
    };
    let slot = declared.iter().find(|slot| {
        let components = slot.component..slot.component + u32::from(slot.count);
        (slot.location, slot.index) == (location, index)
            && components.contains(&varying.component.into())
    });
    slot.map_or(Numeric::Float, |slot| slot.numeric)
}

/// The same number in another size.
fn convert(b: &mut Builder, value: Value, ty: Type, numeric: Numeric) -> Value {
    match numeric {
        _ if b.ty(value) == ty => value,
        Numeric::Float => b.typed(Op::FResize, ty, &[value]),
        Numeric::Signed => b.typed(Op::SResize, ty, &[value]),
        Numeric::Unsigned => b.typed(Op::UResize, ty, &[value]),
    }
}

/// `width` bits of a dword, from bit `shift` up.
fn bit_field(b: &mut Builder, value: Value, shift: u32, width: u32) -> Value {
    Code::new(b).int(value).bit_field(u64::from(shift), width).value
}

/// A column of a variable that has one row.
fn local(b: &mut Builder, (variable, column): (u32, u8)) -> Value {
    let (ty, row) = (b.shader().variables[variable as usize].element, b.u32(0));
    b.push(Inst::new(Op::LoadVariable, ty, Data::Slot(Slot { variable, column })), &[row])
}

fn set_local(b: &mut Builder, (variable, column): (u32, u8), value: Value) {
    let (slot, row) = (Data::Slot(Slot { variable, column }), b.u32(0));
    b.push(Inst::new(Op::StoreVariable, Type::VOID, slot), &[row, value]);
}

/// Closes a loop whose body ends in an open `if`: the lanes in it leave, and the rest go round
/// again.
fn close_retry_loop(b: &mut Builder) {
    for op in [Op::Break, Op::Else, Op::EndIf, Op::Continue, Op::EndLoop] {
        b.op(op, &[]);
    }
}

/// An item's index in a list, to which it is added if it is new.
fn intern<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    list.iter().position(|known| *known == item).unwrap_or_else(|| {
        list.push(item);
        list.len() - 1
    })
}
