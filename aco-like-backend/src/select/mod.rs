//! Instruction selection for everything but control flow, which `flow` drives.
//!
//! Selection and combining are one walk. Most instructions are emitted where they stand. One that
//! its users can absorb (a negation, a product that is only added, a byte of a register) is left
//! *pending*. A user folds the pending values that fit its pattern, and any that does not fit is
//! emitted when its register is first asked for. So a wrong guess in [`defer`] costs nothing but
//! order. A few wide patterns also look through values that were emitted, and leave them dead.

mod address;
mod atomic;
mod banks;
mod boolean;
mod bytes;
mod choice;
mod clock;
mod compare;
mod convert;
mod copies;
mod defer;
mod doubles;
mod dpp;
mod export;
mod float;
mod fuse;
mod gds;
mod image;
mod image_address;
mod indexed;
mod integer;
mod interpolate;
mod io;
mod lds;
mod matrix;
mod memory;
mod min_max;
mod mode;
mod multiply_add;
mod packed;
mod permutation;
mod ray;
mod reduce;
mod resize;
mod salu;
mod scalar_float;
mod scalar_load;
mod shuffle;
mod source;
mod substitute;
#[cfg(test)]
pub mod tests;
mod texel_buffer;
mod tuples;
mod users;
mod valu;
mod values;
mod wave;
mod wide;

use nir::{Bounds, Divergence, Op, Properties, Shader, Type, Value};

use crate::ir::{self, Bank, Class, Inst, Kind, Operand, Program};
use crate::{Error, Launch, Switches};
pub use address::scratch_limits;
use copies::Copies;
pub use mode::float_mode;
pub use scalar_load::scalar_load_opcode;
use source::{Field, Input, Source};
use tuples::Tuples;
use users::Users;
use valu::Valu;
use values::{Scopes, ValueRegs, ValueState};

pub struct Selector<'a> {
    pub program: Program,
    /// No divergent construct is open.
    pub is_converged: bool,
    shader: &'a Shader,
    divergence: &'a Divergence,
    combine: bool,
    /// The wave starts with every lane active.
    starts_full: bool,
    bounds: Bounds<'a>,
    /// These three are indexed by value.
    users: Vec<Users>,
    banks: Vec<Bank>,
    states: Vec<ValueState>,
    scopes: Scopes,
    copies: Copies,
    tuples: Tuples,
    conditions: boolean::Conditions,
    /// What M0 holds, if the shader interpolates.
    primitive_mask: Option<Value>,
    /// M0 holds the limit of LDS addresses instead, as gfx8 needs.
    limits_lds: bool,
    /// Its second store is the next store of the body.
    waiting_store: Option<lds::Pair>,
    /// The export of the first of two sources of a blend, until that of the second.
    first_source: Option<Value>,
    /// That of the last message.
    last_payload: Value,
    /// The register of each argument.
    argument_registers: &'a [Option<amdgpu::isa::Reg>],
    /// The values for the code that the wave jumps to, each with its register.
    handed_over: Vec<(Value, amdgpu::isa::Reg)>,
}

impl<'a> Selector<'a> {
    pub fn new(
        shader: &'a Shader,
        divergence: &'a Divergence,
        launch: &'a Launch,
        switches: Switches,
    ) -> Self {
        let users = users::analyze(shader);
        let mut program = Program::new(launch.target);
        program.wave_vgprs = shader.info.quad_slots;
        Self {
            program,
            is_converged: true,
            shader,
            divergence,
            combine: !switches.no_combining,
            starts_full: wave::starts_full(&shader.info, launch),
            bounds: Bounds::analyze(shader),
            banks: banks::assign(shader, divergence, &users, &launch.target),
            users,
            states: vec![ValueState::EMPTY; shader.value_count()],
            scopes: Scopes::default(),
            copies: Copies::default(),
            tuples: Tuples::default(),
            conditions: boolean::Conditions::default(),
            primitive_mask: None,
            limits_lds: launch.target.lds_needs_m0 && shader.info.shared_bytes > 0,
            waiting_store: None,
            first_source: None,
            last_payload: Value::NONE,
            argument_registers: &launch.arguments,
            handed_over: Vec::new(),
        }
    }

    /// Any instruction of the body but control flow, phis, `terminate`, `demote` and `is_helper`.
    pub fn instruction(&mut self, value: Value) -> Result<(), Error> {
        let inst = &self.shader[value];
        self.program.line = inst.line;
        self.copies.tick();
        if inst.op.is(Properties::ALU) || matches!(inst.op, Op::Vector | Op::Extract | Op::Pairwise)
        {
            if self.needs_lowering(value) {
                return Err(self.unsupported(value, "in the back end"));
            }
            if !self.defer(value) {
                self.value_regs(value);
            }
            return Ok(());
        }
        let regs = match inst.op {
            Op::Load => self.load(value)?,
            Op::Store => return self.store(value),
            Op::Atomic => self.atomic(value)?.into(),
            Op::Barrier => {
                self.program.push(Inst::new(ir::Op::Barrier(inst.data.barrier()), &[], &[]));
                return Ok(());
            }
            Op::ExtractIndexed | Op::InsertIndexed => self.indexed(value)?.into(),
            Op::ImageSample
            | Op::ImageGather
            | Op::ImageLod
            | Op::ImageLoad
            | Op::ImageStore
            | Op::ImageAtomic => self.image(value)?.into(),
            Op::KeepForQuad => self.keep_for_quad(value).into(),
            Op::MatrixProduct => self.matrix_product(value)?.into(),
            Op::IntersectRay => self.intersect_ray(value)?.into(),
            Op::Reduce | Op::InclusiveScan | Op::ExclusiveScan => self.reduction(value)?.into(),
            Op::UniformArgument | Op::LaneArgument if self.is_pending(value) => {
                return Err(self.unsupported(value, "with no register"));
            }
            Op::UniformArgument | Op::LaneArgument | Op::Nop => return Ok(()),
            Op::Interpolate | Op::InterpolateFlat | Op::InterpolateVertex => {
                self.interpolate(value)?.into()
            }
            Op::BeginInterlock | Op::EndInterlock => self.interlock(value).into(),
            Op::ReadClock => self.read_clock().into(),
            Op::SendMessage => self.send_message(value).into(),
            Op::BeginTurn | Op::EndTurn => self.take_turn(value).into(),
            Op::AdvanceFeedback | Op::RewindFeedback => self.move_feedback_offset(value).into(),
            Op::HandOver | Op::Jump => self.hand_over(value)?.into(),
            Op::Fetch => self.fetch(value).into(),
            Op::Export => self.export(value).into(),
            Op::StoreParameter => self.store_parameter(value).into(),
            _ => match self.across_lanes(value) {
                Some(result) => result.into(),
                None => return Err(self.unsupported(value, "in the back end")),
            },
        };
        self.record(value, regs);
        Ok(())
    }

    /// The class for a phi, which may be asked before its arguments are selected. Where lanes
    /// arrive at different times (`divergent_join`), it is VGPRs or a lane mask.
    pub fn phi_class(&self, phi: Value, divergent_join: bool) -> Class {
        match (self.ty(phi), if divergent_join { Bank::Vector } else { self.bank(phi) }) {
            (Type::BOOL, Bank::Vector) => self.program.lane_mask_class(),
            (ty, bank) => Class::new(bank, dwords(ty)),
        }
    }

    /// A value as a constant, `Undefined`, or a temporary (or a part of one) of this class.
    pub fn operand_as(&mut self, value: Value, class: Class) -> Operand {
        if self.op(value) == Op::Undef {
            return Operand::undefined(class);
        }
        if class.is_lane_mask {
            return self.mask(value);
        }
        if self.ty(value) == Type::BOOL {
            let bit = self.boolean_bit(value);
            return if bit.is_constant() { bit } else { self.copy_to(bit, class.bank) };
        }
        match self.shader.constant(value) {
            Some(_) if class.dwords == 1 => self.operand(value),
            Some(bits) => self.wide_constant(bits, class.bank),
            None => match self.operand_in(value, class.bank) {
                constant if constant.is_constant() => constant,
                operand => self.copy_to(operand, class.bank),
            },
        }
    }

    /// Says that a whole temporary holds a value, in the form that its class implies.
    pub fn define(&mut self, value: Value, temp: Operand) {
        let is_mask = matches!(temp.kind(), Kind::Temp(id) if self.program.class(id).is_lane_mask);
        self.banks[value.index()] = if is_mask { Bank::Vector } else { temp.bank() };
        self.record(value, temp.into());
    }

    /// What is emitted from here to the matching [`Selector::leave_scope`] is not visible after it.
    pub fn enter_scope(&mut self) {
        self.scopes.enter();
    }

    pub fn leave_scope(&mut self) {
        self.scopes.leave();
    }

    /// The finished program: combined, without dead code, and within the chip's operand limits.
    pub fn finish(mut self) -> Program {
        crate::dead_code::remove(&mut self.program);
        self.program
    }

    /// Emits a pure operation. Only [`Self::value_regs`] calls this, so each is emitted on demand.
    fn arithmetic(&mut self, value: Value) -> ValueRegs {
        let inst = &self.shader[value];
        match inst.op {
            Op::Vector => self.vector(value, self.bank(value)).into(),
            Op::Extract => self.extract(value),
            Op::Pairwise => self.pairwise(value).into(),
            _ if inst.ty == Type::BOOL => self.boolean(value).into(),
            Op::Select => self.select(value).into(),
            Op::UResize | Op::SResize | Op::Pack | Op::HighHalf => self.resize(value),
            Op::UToF | Op::SToF | Op::PackUint | Op::PackSint => self.float(value),
            op if op.is(Properties::FLOAT) => self.float(value),
            _ if self.bits(self.args(value)[0]) == 64 => self.wide_integer(value).into(),
            _ => self.integer(value).into(),
        }
    }

    /// `nir` lowers these. They are refused where they stand, since emitting a value cannot fail.
    fn needs_lowering(&self, value: Value) -> bool {
        match self.op(value) {
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => true,
            Op::Pairwise => !self.program.target.has_packed_math,
            Op::UMulHigh | Op::SMulHigh => self.bits(value) != 32,
            Op::FToU | Op::FToS => self.bits(value) == 64,
            Op::UToF | Op::SToF => self.bits(self.args(value)[0]) == 64,
            _ => false,
        }
    }

    fn unsupported(&self, value: Value, circumstance: &str) -> Error {
        Error::Unsupported(format!("`{}` {circumstance}", self.op(value).info().name))
    }

    fn op(&self, value: Value) -> Op {
        self.shader[value].op
    }

    fn ty(&self, value: Value) -> Type {
        self.shader[value].ty
    }

    fn bits(&self, value: Value) -> u8 {
        self.shader[value].ty.bits
    }

    fn args(&self, value: Value) -> &'a [Value] {
        self.shader.args(value)
    }

    /// Where a value is computed. For a boolean, `Vector` means a lane mask.
    fn bank(&self, value: Value) -> Bank {
        self.banks[value.index()]
    }

    fn uses(&self, value: Value) -> u32 {
        self.users[value.index()].count
    }

    /// Whether a value is known to be an unsigned number of at most this many bits.
    fn fits(&self, value: Value, bits: u32) -> bool {
        self.combine && self.bounds.of(value).fits(bits)
    }
}

fn dwords(ty: Type) -> u8 {
    ty.bytes().div_ceil(4) as u8
}
