//! The workgroups of the merged stages. All lanes of their waves start active, and each part of the
//! shader runs on as many as the chip has given work for it.

use nir::{Barrier, Builder, Code, Data, Inst, Op, Scope, Storage, SystemValue, Type, Value};

use super::arguments::Argument;
use super::{Lowering, bit_field};

/// In [`Argument::WaveCounts`], as a shift and a width.
const WAVE_ID: (u32, u32) = (16, 8);
const WAVE_INDEX: (u32, u32) = (24, 4);
const WAVE_COUNT: (u32, u32) = (28, 4);

/// The lanes of a wave that have work, as the first bit of their count in [`Argument::WaveCounts`].
#[derive(Clone, Copy)]
pub(super) enum Lanes {
    Vertices = 0,
    /// Invocations of the second stage, or primitives where there is none.
    Primitives = 8,
}

impl Lowering<'_> {
    pub(super) fn is_among(&mut self, b: &mut Builder, lanes: Lanes) -> Value {
        let counts = self.arguments.read(b, Argument::WaveCounts);
        let count = b.op_imm(Op::UShr, counts, lanes as u64);
        b.op(Op::FirstLanes, &[count])
    }

    /// Opens an `if` for those lanes. There may be none, and the back end never drops the branch
    /// around an export or a message, which could hang the chip then.
    pub(super) fn open_for(&mut self, b: &mut Builder, lanes: Lanes) {
        let is_among = self.is_among(b, lanes);
        b.op(Op::If, &[is_among]);
    }

    pub(super) fn lane_count(&mut self, b: &mut Builder, lanes: Lanes) -> Value {
        self.wave_field(b, (lanes as u32, u8::BITS))
    }

    /// What its messages name it by.
    pub(super) fn wave_id(&mut self, b: &mut Builder) -> Value {
        self.wave_field(b, WAVE_ID)
    }

    pub(super) fn wave_index(&mut self, b: &mut Builder) -> Value {
        self.wave_field(b, WAVE_INDEX)
    }

    pub(super) fn wave_count(&mut self, b: &mut Builder) -> Value {
        self.wave_field(b, WAVE_COUNT)
    }

    fn wave_field(&mut self, b: &mut Builder, (shift, width): (u32, u32)) -> Value {
        let counts = self.arguments.read(b, Argument::WaveCounts);
        bit_field(b, counts, shift, width)
    }

    pub(super) fn lane(&mut self, b: &mut Builder) -> Value {
        self.system(b, SystemValue::SubgroupInvocation, 0)
    }

    /// A lane's index in its workgroup.
    pub(super) fn thread(&mut self, b: &mut Builder) -> Value {
        let (wave, lane) = (self.wave_index(b), self.lane(b));
        let code = Code::new(b);
        ((code.int(wave) << self.target().wave_size.ilog2()) + code.int(lane)).value
    }
}

/// Tells the back end and the driver of the largest workgroup.
pub(super) fn declare_workgroup(b: &mut Builder, threads: u32, lds_bytes: u32) {
    let info = &mut b.shader_mut().info;
    (info.workgroup_size, info.shared_bytes) = ([threads, 1, 1], lds_bytes);
}

/// The waves meet, and then see what each other has written to this storage.
pub(super) fn meet(b: &mut Builder, storage: Storage) {
    let (execution, memory) = (Scope::Workgroup, Scope::Workgroup);
    let barrier = Barrier { execution, memory, storage, acquire: true, release: true };
    b.push(Inst::new(Op::Barrier, Type::VOID, Data::Barrier(barrier)), &[]);
}

pub(super) fn close_if(b: &mut Builder) {
    b.op(Op::Else, &[]);
    b.op(Op::EndIf, &[]);
}

/// Builds code for the lanes where a condition holds.
pub(super) fn only_if(b: &mut Builder, condition: Value, build: impl FnOnce(&mut Builder)) {
    match b.shader().constant(condition) {
        Some(0) => {}
        Some(_) => build(b),
        None => {
            b.op(Op::If, &[condition]);
            build(b);
            close_if(b);
        }
    }
}

/// The same for a value, which elsewhere is `otherwise`.
pub(super) fn value_if(
    b: &mut Builder,
    condition: Value,
    otherwise: Value,
    build: impl FnOnce(&mut Builder) -> Value,
) -> Value {
    b.op(Op::If, &[condition]);
    let value = build(b);
    close_if(b);
    let ty = b.ty(value);
    b.typed(Op::Phi, ty, &[value, otherwise])
}

pub(super) fn send_message(b: &mut Builder, message: u16, payload: Value) {
    b.push(Inst::new(Op::SendMessage, Type::VOID, Data::Index(message.into())), &[payload]);
}
