//! User SGPRs: how many a stage has, what goes into them instead of memory, and where.
//!
//! Every shader fits if it takes tables only. What room is left goes first to the sets' addresses,
//! then to push constants, then to vertex buffers' descriptors: each saves a load and its wait.

use nir::SystemValue;

use super::Context;
use super::push_constants::push_dwords;
use super::usage::ShaderUsage;
use crate::plan::Role;
use crate::{
    HardwareStage, InputRate, Interface, Place, Stage, Target, UserArgument, UserData, VertexSource,
};

/// Inline push constants stay in registers from the wave's start, so few are worth it when the
/// rest must be loaded anyway.
const PUSH_DWORDS_BESIDE_POINTER: u32 = 8;
const ADDRESS_DWORDS: u32 = 2;

/// All that either of two merged stages may need, if they are compiled apart.
pub(super) fn shared_user_data(
    stage: HardwareStage,
    target: &Target,
) -> impl Iterator<Item = UserData> + use<> {
    use UserData::*;
    let tables = [VertexBuffers, Sets, DynamicBuffers, PushConstants, PatchRing];
    let of_draw = [MainPart, NextPart, ReadSlots, BaseVertex, BaseInstance, DrawIndex, Assembly];
    let of_stage: &[UserData] = match stage {
        HardwareStage::Hull => &[LevelRing],
        _ if target.has_attribute_ring => &[AttributeRing, FeedbackBuffers, PrimitiveCounters],
        _ => &[GeometryRing, FeedbackBuffers, PrimitiveCounters],
    };
    tables.into_iter().chain(of_draw).chain(of_stage.iter().copied())
}

/// All that any shader of a ray tracing pipeline may need.
pub(super) const RAY_USER_DATA: [UserData; 7] = {
    use UserData::*;
    [Sets, DynamicBuffers, PushConstants, BindingTables, LaunchSize, RayPipeline, NextPart]
};

/// The registers that a driver fills for one hardware stage.
#[derive(Clone, Copy)]
pub(super) struct UserSgprs {
    pub first: u8,
    count: u32,
    /// What has a place whether or not the shader reads it. Only the back end finds out whether the
    /// scratch ring is needed, and an indirect draw writes the base vertex in any case.
    reserved: &'static [UserData],
}

impl UserSgprs {
    fn of(context: &Context) -> Self {
        use UserData::{BaseVertex, ScratchRing};
        let target = &context.options.target;
        let graphics = target.graphics_user_sgprs.min(Interface::MAX_USER_SGPRS);
        let (first, count) = match context.hardware_stage {
            // Their system SGPRs come first.
            HardwareStage::Hull | HardwareStage::Geometry | HardwareStage::Primitive => {
                (8, graphics)
            }
            HardwareStage::Vertex | HardwareStage::Pixel => (0, graphics),
            HardwareStage::Compute => (0, 16),
        };
        let reserved: &[_] = match context.first().stage {
            Stage::Vertex => &[ScratchRing, BaseVertex],
            Stage::Task | Stage::Mesh => &[ScratchRing, UserData::TaskEntry],
            _ => &[ScratchRing],
        };
        Self { first, count, reserved: &reserved[usize::from(target.starts_with_scratch_base)..] }
    }

    /// What is left beside the reserved registers and these.
    fn room_beside(self, needed: impl Iterator<Item = UserData>) -> Room {
        let taken: u8 = self.reserved.iter().copied().chain(needed).map(UserData::dwords).sum();
        Room(self.count - u32::from(taken))
    }

    /// A scratch ring is in s0 in every stage. The rest go widest first, each to the first place
    /// that is aligned for it, which leaves no hole that a later one could not fill.
    pub fn place(self, read: impl Iterator<Item = UserData>) -> Vec<UserArgument> {
        let unplaced = |data| UserArgument { data, sgpr: 0 };
        let mut all = Vec::from_iter(self.reserved.iter().copied().chain(read).map(unplaced));
        if all.iter().any(|user| matches!(user.data, UserData::GridSize(_))) {
            all.extend([0, 1, 2].map(UserData::GridSize).map(unplaced));
        }
        // The variants are declared in that order.
        all.sort_unstable_by_key(|user| user.data);
        all.dedup();
        let mut taken = 0u64;
        for UserArgument { data, sgpr } in &mut all {
            let mask = (1u64 << data.dwords()) - 1;
            *sgpr = if *data == UserData::ScratchRing { 0 } else { self.first };
            while taken & mask << *sgpr != 0 {
                *sgpr += data.dwords();
            }
            taken |= mask << *sgpr;
        }
        debug_assert_eq!(taken >> self.first >> self.count, 0, "the plan keeps to the budget");
        all.sort_unstable_by_key(|user| user.sgpr);
        all
    }
}

pub(super) struct UserDataPlan {
    pub sgprs: UserSgprs,
    pub inline_sets: bool,
    /// A bit for each dword of the push constants that has a register.
    pub inline_push: u64,
    pub inline_vertex_buffers: bool,
    pub dynamic_sets: Vec<(u8, u32)>,
}

impl UserDataPlan {
    pub fn new(usage: &ShaderUsage, context: &Context) -> Self {
        let (mut sets, mut dynamic_sets) = (0u32, Vec::new());
        for binding in &usage.bindings {
            match context.layout.place(binding.set.into(), binding.binding) {
                Some(Place::Dynamic { .. }) => {
                    let first = context.layout.first_dynamic_buffer(binding.set.into());
                    super::intern(&mut dynamic_sets, (binding.set, first.unwrap_or(0)));
                }
                _ => sets |= 1 << binding.set,
            }
        }
        let sgprs = UserSgprs::of(context);
        if context.plan.role != Role::Main {
            return Self {
                sgprs,
                inline_sets: false,
                inline_push: 0,
                inline_vertex_buffers: false,
                dynamic_sets,
            };
        }
        let (dynamic, has_prolog) = (context.state.dynamic, context.has_prolog());
        let is_vertex = context.first().stage == Stage::Vertex;
        let (stage, source) = (context.hardware_stage, context.vertex_source());
        let [is_hull, is_ngg] =
            [HardwareStage::Hull, HardwareStage::Primitive].map(|it| it == stage);
        let attributes = context.state.attributes.iter();
        let attributes =
            attributes.filter(|a| is_vertex && usage.attributes[a.location as usize] != 0);
        let buffers =
            attributes.clone().fold(0u32, |mask, attribute| mask | 1 << attribute.binding);
        let base_instance = has_prolog
            || attributes.clone().any(|a| a.rate != InputRate::Vertex)
            || usage.reads(SystemValue::InstanceIndex)
            || usage.reads(SystemValue::BaseInstance);
        let [is_task, is_mesh] = [Stage::Task, Stage::Mesh].map(|it| it == context.last.stage);
        let counts_groups = usage.reads(SystemValue::NumWorkgroups);
        let has_grid =
            is_task || is_mesh && (counts_groups || usage.reads(SystemValue::WorkgroupId));
        let needed = [
            (UserData::TaskRing, is_task || usage.reads(SystemValue::TaskPayload)),
            (UserData::MeshRing, is_mesh),
            (UserData::GridSize(0), has_grid),
            (UserData::GridSize(1), has_grid),
            (UserData::GridSize(2), has_grid),
            (UserData::AttributeRing, is_ngg && context.options.target.has_attribute_ring),
            (UserData::PatchRing, is_hull || source == VertexSource::Tessellator),
            (UserData::LevelRing, is_hull),
            (
                UserData::GeometryRing,
                stage == HardwareStage::Geometry || source == VertexSource::GeometryRing,
            ),
            (UserData::FeedbackBuffers, context.captures()),
            (
                UserData::PrimitiveCounters,
                is_ngg && (context.captures() || context.state.counts_primitives),
            ),
            (UserData::Sets, sets != 0),
            (UserData::DynamicBuffers, !dynamic_sets.is_empty()),
            (UserData::MainPart, has_prolog),
            (UserData::NextPart, stage == HardwareStage::Pixel && dynamic.color_targets),
            (UserData::SampleLocations, stage == HardwareStage::Pixel && dynamic.sample_locations),
            (
                UserData::Assembly,
                !is_task
                    && (dynamic.primitive || dynamic.provoking_vertex || dynamic.patch_vertices),
            ),
            (UserData::PushConstants, !usage.push_loads.is_empty()),
            (UserData::VertexBuffers, buffers != 0 || has_prolog),
            (UserData::NumWorkgroups, counts_groups && !has_grid),
            (UserData::BaseInstance, base_instance),
            (UserData::DrawIndex, usage.reads(SystemValue::DrawIndex)),
            (UserData::ViewIndex, context.state.multiview),
        ];
        let needed = needed.into_iter().filter_map(|(data, is_needed)| is_needed.then_some(data));
        let mut room = sgprs.room_beside(needed);

        let inline_sets = sets != 0 && room.replace_table(sets.count_ones() * ADDRESS_DWORDS);
        let inline_push = inline_push_constants(usage, &mut room);
        let descriptors = buffers.count_ones() * u32::from(UserData::VertexBuffer(0).dwords());
        let inline_vertex_buffers = buffers != 0 && room.replace_table(descriptors);
        Self { sgprs, inline_sets, inline_push, inline_vertex_buffers, dynamic_sets }
    }
}

/// The registers that are left.
struct Room(u32);

impl Room {
    /// Takes this many in place of a table's address, if there is room.
    fn replace_table(&mut self, dwords: u32) -> bool {
        (self.0 + ADDRESS_DWORDS).checked_sub(dwords).map(|left| self.0 = left).is_some()
    }
}

fn inline_push_constants(usage: &ShaderUsage, room: &mut Room) -> u64 {
    let loads = || usage.push_loads.iter().map(|&load| push_dwords(usage, load));
    let all = loads().try_fold(0, |all, dwords| Some(all | dwords?));
    if let Some(all) = all.filter(|&all| all != 0 && room.replace_table(all.count_ones())) {
        return all;
    }
    let limit = room.0.min(PUSH_DWORDS_BESIDE_POINTER);
    let fits = |chosen: u64, dwords: u64| (chosen | dwords).count_ones() <= limit;
    let chosen =
        loads().flatten().fold(0, |chosen, d| if fits(chosen, d) { chosen | d } else { chosen });
    room.0 -= chosen.count_ones();
    chosen
}
