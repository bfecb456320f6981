//! The shaders of a ray tracing pipeline, which one wave runs in turn.
//!
//! Each lane knows the shader that it needs next. A shader runs for the lanes that need it, and then
//! jumps to the one that the lane with the deepest stack needs. So callees end before their callers go
//! on, and lanes meet again where they parted.

use nir::rays::call::pipeline;
use nir::{Builder, Code, Data, Op, Rebuilder, Reduction, SystemValue, Type, Value};

use super::Lowering;
use super::arguments::Argument::{self, *};
use super::user_data::RAY_USER_DATA;
use super::workgroup::close_if;
use crate::plan::Role;
use crate::{ComputeInterface, UserData};

/// In the order of their registers. The last four are what a shader yields.
pub(super) const LANE_STATE: [Argument; 7] =
    [LaunchId(0), LaunchId(1), LaunchId(2), NextAddress(0), NextAddress(1), Site, Frame];

impl Lowering<'_> {
    pub(super) fn called_shader(&mut self, r: &mut Rebuilder) -> ComputeInterface {
        // Spills lie at the start of scratch memory, since none lives across a jump. Frames lie above.
        let info = &mut r.shader_mut().info;
        info.stack_bytes = std::mem::replace(&mut info.scratch_bytes, 4);
        self.start_results(r, 4);
        if self.context.plan.role == Role::Launch {
            self.last_part(r);
        } else {
            r.shader_mut().info.workgroup_size = [self.target().wave_size, 1, 1];
            let waiting = [3, 4, 5, 6].map(|index| self.arguments.read(r, LANE_STATE[index]));
            self.set_results(r, &waiting);
            let next = r.typed(Op::Pack, Type::B64, &waiting[..2]);
            let args = [next, self.arguments.user(r, UserData::NextPart)];
            let is_needed = r.op(Op::IEq, &args);
            r.op(Op::If, &[is_needed]);
            self.last_part(r);
            close_if(r);
        }
        self.jump_to_deepest(r);
        ComputeInterface { workgroup_size: r.shader().info.workgroup_size, ..Default::default() }
    }

    fn jump_to_deepest(&mut self, b: &mut Builder) {
        let yielded @ [low, high, site, frame] = self.results(b);
        let code = Code::new(&mut *b);
        let [low, high] = [low, high].map(|half| code.int(half));
        let read = |op, lane: &[Value]| {
            let [low, high] =
                [low, high].map(|it| code.int(code.op(op, &[&[it.value], lane].concat())));
            low.pack(high)
        };
        let ballot = |condition: Value| code.int(code.typed(Op::Ballot, Type::B64, &[condition]));
        let first = read(Op::ReadFirst, &[]);
        let address = if self.context.plan.role == Role::Called {
            // Often all lanes need one shader, and there is nothing to choose.
            code.op(Op::If, &[ballot(low.pack(high).ne(first).value).ne(0).value]);
            // Of two lanes with one frame, that which is in the middle of a shader goes first.
            let depth = code.int(frame) + code.int(site).umin(1);
            let all = Reduction { op: Op::UMax, cluster: self.target().wave_size as u8 };
            let deepest =
                code.with_data(Op::Reduce, Type::B32, Data::Reduction(all), &[depth.value]);
            let lane = ballot(depth.eq(code.int(deepest)).value).trailing_zeros();
            let chosen = read(Op::ReadLane, &[lane.value]);
            code.op(Op::Else, &[]);
            code.op(Op::EndIf, &[]);
            code.typed(Op::Phi, Type::B64, &[chosen.value, first.value])
        } else {
            first.value
        };

        let ids = [0, 1, 2].map(|axis| self.ray_system(b, SystemValue::LaunchId, axis));
        for (argument, value) in LANE_STATE.into_iter().zip(ids.into_iter().chain(yielded)) {
            self.hand_over(b, Op::HandOver, argument, value);
        }
        let scratch = [User(UserData::ScratchRing), ScratchOffset];
        let scratch = scratch.into_iter().filter(|_| !self.target().starts_with_scratch_base);
        let tables = RAY_USER_DATA.into_iter().filter(|&it| it != UserData::NextPart).map(User);
        for argument in Vec::from_iter(tables.chain(scratch)) {
            let value = self.arguments.read(b, argument);
            self.hand_over(b, Op::HandOver, argument, value);
        }
        self.hand_over(b, Op::Jump, User(UserData::NextPart), address);
    }

    pub(super) fn ray_system(&mut self, b: &mut Builder, system: SystemValue, at: u8) -> Value {
        let is_launch = self.context.plan.role == Role::Launch;
        let mut entry = |table, at: u8| self.table_entry(b, table, Type::B32, 4 * u32::from(at));
        match system {
            SystemValue::LaunchSize => entry(UserData::LaunchSize, at),
            SystemValue::BindingTables => entry(UserData::BindingTables, at),
            SystemValue::RayPipeline => entry(UserData::RayPipeline, at),
            SystemValue::Frame if is_launch => entry(UserData::RayPipeline, pipeline::STACK),
            SystemValue::Frame => self.arguments.read(b, Frame),
            SystemValue::Site => self.arguments.read(b, Site),
            SystemValue::LaunchId if is_launch => {
                let (group, own) =
                    (self.system(b, SystemValue::WorkgroupId, at), self.local_id(b, at));
                let size = self.old.info.workgroup_size[usize::from(at)];
                let code = Code::new(b);
                (code.int(group) * u64::from(size) + code.int(own)).value
            }
            SystemValue::LaunchId => self.arguments.read(b, LaunchId(at)),
            SystemValue::OwnAddress => {
                let address = self.arguments.user(b, UserData::NextPart);
                Code::new(b).int(address).halves()[usize::from(at)].value
            }
            _ => unreachable!("a header is read as memory once calls are gone"),
        }
    }
}
