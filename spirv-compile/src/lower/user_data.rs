//! Decides what goes straight into user SGPRs, and what is read from memory.
//!
//! Every shader fits if it takes tables only. What room is left goes first to the sets' addresses,
//! then to push constants, then to vertex buffers' descriptors: each saves a load and its wait.

use amdgpu::Target;
use nir::{Stage, SystemValue};

use super::Context;
use super::push_constants::push_dwords;
use super::usage::Usage;
use crate::{InputRate, Place, UserData};

/// Inline push constants stay in registers from the wave's start, so few are worth it when the
/// rest must be loaded anyway.
const PUSH_DWORDS_BESIDE_POINTER: u32 = 8;
const ADDRESS_DWORDS: u32 = 2;

/// `USER_SGPR` without its extra bit cannot count all 32 of a graphics stage.
fn user_sgpr_limit(stage: Stage, target: &Target) -> u32 {
    if stage == Stage::Compute { 16 } else { target.graphics_user_sgprs.min(30) }
}

pub(super) struct UserDataPlan {
    pub inline_sets: bool,
    /// A bit for each dword of the push constants that has a register.
    pub inline_push: u64,
    pub inline_vertex_buffers: bool,
}

impl UserDataPlan {
    pub fn new(usage: &Usage, context: &Context) -> Self {
        let (mut sets, mut dynamic) = (0u32, false);
        for binding in &usage.bindings {
            match context.layout.place(binding.set.into(), binding.binding) {
                Some(Place::Dynamic { .. }) => dynamic = true,
                _ => sets |= 1 << binding.set,
            }
        }
        let is_vertex = usage.shader.info.stage == Stage::Vertex;
        let attributes = context.state.attributes.iter();
        let attributes =
            attributes.filter(|a| is_vertex && usage.attributes[a.location as usize] != 0);
        let buffers =
            attributes.clone().fold(0u32, |mask, attribute| mask | 1 << attribute.binding);
        let base_instance = attributes.clone().any(|a| a.rate != InputRate::Vertex)
            || usage.reads(SystemValue::InstanceIndex)
            || usage.reads(SystemValue::BaseInstance);
        let needed = [
            (UserData::ScratchRing, true),
            (UserData::Sets, sets != 0),
            (UserData::DynamicBuffers, dynamic),
            (UserData::PushConstants, !usage.push_loads.is_empty()),
            (UserData::VertexBuffers, buffers != 0),
            (UserData::NumWorkgroups, usage.reads(SystemValue::NumWorkgroups)),
            (UserData::BaseVertex, is_vertex),
            (UserData::BaseInstance, base_instance),
            (UserData::DrawIndex, usage.reads(SystemValue::DrawIndex)),
            (UserData::ViewIndex, context.state.multiview),
        ];
        let tables = needed.iter().filter(|(_, needed)| *needed).map(|(data, _)| data.dwords());
        let limit = user_sgpr_limit(usage.shader.info.stage, &context.options.target);
        let mut room = Room(limit - u32::from(tables.sum::<u8>()));

        let inline_sets = sets != 0 && room.replace_table(sets.count_ones() * ADDRESS_DWORDS);
        let inline_push = inline_push_constants(usage, &mut room);
        let descriptors = buffers.count_ones() * u32::from(UserData::VertexBuffer(0).dwords());
        let inline_vertex_buffers = buffers != 0 && room.replace_table(descriptors);
        Self { inline_sets, inline_push, inline_vertex_buffers }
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

fn inline_push_constants(usage: &Usage, room: &mut Room) -> u64 {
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
