//! Who uses each value, and what they can fold into themselves, from one backward walk.

use nir::{Op, Properties, Shader, Type, Value};

bitflags::bitflags! {
    /// What a user can absorb at no cost.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Absorbs: u8 {
        /// Negation and absolute value.
        const MODIFIERS = 1;
        /// A float product.
        const PRODUCT = 2;
        /// A byte or a half of a register, through SDWA.
        const FIELD = 4;
        /// A boolean's negation.
        const INVERSION = 8;
        /// The lower precision of a 16-bit float: the user only converts to one.
        const NARROWING = 16;
    }
}

#[derive(Clone, Copy)]
pub struct Users {
    /// The value's own place in the body.
    pub position: u32,
    pub count: u32,
    pub first_user: Value,
    /// What every user absorbs.
    pub absorbs: Absorbs,
    /// No control flow comes between the definition and any use.
    pub is_local: bool,
    /// Instructions from the definition to the first use.
    pub distance: u32,
    /// For a vector, bit `n` says that components `n - 1` and `n` are part of one descriptor.
    pub joined: u32,
}

pub fn analyze(shader: &Shader) -> Vec<Users> {
    let unused = Users {
        position: 0,
        count: 0,
        first_user: Value::NONE,
        absorbs: Absorbs::all(),
        is_local: true,
        distance: 0,
        joined: 0,
    };
    let mut users = vec![unused; shader.value_count()];
    // The walk meets a loop's phi too late for what its arguments pass on to their own.
    let with_phis = if shader.has_control_flow() { &shader.body[..] } else { &[] };
    for &phi in with_phis.iter().filter(|&&value| shader[value].op == Op::Phi) {
        shader.args(phi).iter().for_each(|arg| users[arg.index()].absorbs = Absorbs::empty());
    }
    // The places in the body of each value's first and last use.
    let mut spans = vec![[0u32; 2]; shader.value_count()];
    let mut next_control = u32::MAX;
    for (position, &user) in shader.body.iter().enumerate().rev() {
        let (position, op) = (position as u32, shader[user].op);
        let [first, last] = spans[user.index()];
        let own = &mut users[user.index()];
        own.position = position;
        own.is_local &= last <= next_control;
        own.distance = first.saturating_sub(position);
        let absorbs = absorbed_by(shader, user, own.absorbs);
        if op.is(Properties::CONTROL) {
            next_control = position;
        }
        if let Some((whole, joined)) = descriptor_within(shader, user) {
            users[whole.index()].joined |= joined;
        }
        for &arg in shader.args(user) {
            let (used, span) = (&mut users[arg.index()], &mut spans[arg.index()]);
            used.count += 1;
            used.first_user = user;
            used.absorbs &= absorbs;
            used.is_local &= op != Op::Phi;
            *span = [position, span[1].max(position)];
        }
    }
    users
}

/// The vector that a descriptor is taken from, and its share of [`Users::joined`].
fn descriptor_within(shader: &Shader, value: Value) -> Option<(Value, u32)> {
    let (Op::Vector, Type { bits: 32, count: count @ (4 | 8) }) =
        (shader[value].op, shader[value].ty)
    else {
        return None;
    };
    let first = shader.args(value)[0];
    (shader[first].op == Op::Extract).then(|| {
        let inner = (1u32 << count) - 2;
        (shader.args(first)[0], inner.unbounded_shl(shader[first].data.index()))
    })
}

/// `onward` is what the user's own users absorb.
fn absorbed_by(shader: &Shader, user: Value, onward: Absorbs) -> Absorbs {
    let inst = &shader[user];
    match inst.op {
        Op::FAdd => Absorbs::MODIFIERS | Absorbs::PRODUCT,
        Op::FNeg => Absorbs::MODIFIERS | (onward & Absorbs::PRODUCT),
        Op::Extract => onward & Absorbs::NARROWING,
        Op::FResize if inst.ty == Type::B16 => Absorbs::MODIFIERS | Absorbs::NARROWING,
        Op::Select if inst.ty == Type::B32 => Absorbs::MODIFIERS | Absorbs::INVERSION,
        Op::Select | Op::If | Op::Not | Op::Terminate | Op::Demote => Absorbs::INVERSION,
        Op::And | Op::Or | Op::Xor => Absorbs::FIELD | Absorbs::INVERSION,
        Op::IAdd | Op::ISub | Op::IMul | Op::Shl | Op::UShr | Op::SShr => Absorbs::FIELD,
        Op::SMin | Op::SMax | Op::UMin | Op::UMax | Op::UToF | Op::SToF => Absorbs::FIELD,
        Op::IEq | Op::INe | Op::SLt | Op::SGe | Op::ULt | Op::UGe => Absorbs::FIELD,
        Op::UResize | Op::SResize if inst.ty.bits < 32 => Absorbs::FIELD,
        op if op.is(Properties::FLOAT.union(Properties::ALU)) => Absorbs::MODIFIERS,
        _ => Absorbs::empty(),
    }
}
