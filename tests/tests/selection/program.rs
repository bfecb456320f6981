//! A random program, and what each of its values is in each lane.

use nir::{Data, Denormals, Flags, Info, Inst, Op, Rounding, Shader, Stage, Type, Value};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::memory::LDS_BYTES;

/// `None` where the IR allows more than one result.
pub type Lanes = [Option<u64>; 64];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Integer(u8),
    Float(u8),
    Bool,
}

impl Kind {
    pub fn bits(self) -> u8 {
        match self {
            Self::Integer(bits) | Self::Float(bits) => bits,
            Self::Bool => 1,
        }
    }
}

pub struct Program {
    pub shader: Shader,
    pub exec: u64,
    pub input: Vec<u8>,
    pub expected: Vec<Option<u8>>,
    pub rng: SmallRng,
    /// Whether floats must come out to the bit. If not, results that a rewrite may change are open.
    pub exact: bool,
    /// How likely a leaf is to be the same in all lanes.
    pub uniformity: f64,
    pub lds_used: u32,
    lanes: Vec<Lanes>,
    made: Vec<(Kind, Value)>,
}

impl Program {
    pub fn generate(seed: u64, wave_size: u32) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let mut info = Info::new(Stage::Compute);
        let exec = if rng.random() { u64::MAX } else { rng.random::<u64>() | 1 << 40 };
        // A size that is no multiple of the wave's tells the compiler that lanes may be missing.
        let all = u64::MAX >> (u64::BITS - wave_size);
        let exec = if exec & all == 0 { 1 } else { exec & all };
        let size = if exec == all { wave_size } else { wave_size - 1 };
        info.subgroup_size = wave_size;
        (info.workgroup_size, info.shared_bytes) = ([size, 1, 1], LDS_BYTES);
        let rounding =
            if rng.random_bool(0.8) { Rounding::NearestEven } else { Rounding::TowardZero };
        let single = if rng.random_bool(0.8) { Denormals::Flush } else { Denormals::Preserve };
        for (mode, denormals) in
            info.float_modes.iter_mut().zip([Denormals::Preserve, single, Denormals::Preserve])
        {
            (mode.denormals, mode.rounding) = (denormals, rounding);
        }
        let mut program = Self {
            shader: Shader::new(info),
            exec,
            input: vec![0; 4],
            expected: Vec::new(),
            exact: rng.random(),
            uniformity: *[0.0, 0.3, 0.7, 1.0].choose(&mut rng).expect("there are choices"),
            rng,
            lds_used: 0,
            lanes: vec![[None; 64]],
            made: Vec::new(),
        };
        for _ in 0..program.rng.random_range(1..=3) {
            program.store_something();
        }
        program
    }

    pub fn first_difference(&self, output: &[u8]) -> Option<String> {
        let differs = |&at: &usize| self.expected[at].is_some_and(|byte| byte != output[at]);
        let at = (0..output.len()).find(differs)?;
        let around = at & !3..(at | 3) + 1;
        let (found, wanted) = (&output[around.clone()], &self.expected[around]);
        Some(format!("at {at}, stored {found:02x?} for {wanted:02x?}"))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).expect("there are choices")
    }

    pub fn is_active(&self, lane: usize) -> bool {
        self.exec >> lane & 1 != 0
    }

    pub fn lanes(&self, value: Value) -> Lanes {
        self.lanes[value.index()]
    }

    pub fn push(&mut self, op: Op, ty: Type, data: Data, args: &[Value], lanes: Lanes) -> Value {
        let flags =
            if self.exact && op.is(nir::Properties::FLOAT) { Flags::EXACT } else { Flags::empty() };
        let value = self.shader.create(Inst::new(op, ty, data).with_flags(flags), args);
        self.lanes.push(lanes);
        if op != Op::Const {
            self.shader.body.push(value);
        }
        value
    }

    pub fn constant(&mut self, bits: u8, number: u64) -> Value {
        let ty = Type::scalar(bits);
        self.push(
            Op::Const,
            ty,
            Data::Constant(number & ty.mask()),
            &[],
            [Some(number & ty.mask()); 64],
        )
    }

    /// Bits that are likely to find an edge.
    pub fn number(&mut self, kind: Kind) -> u64 {
        let (bits, random) = (kind.bits(), self.rng.random::<u64>());
        let number = match (kind, self.rng.random_range(0..8)) {
            (Kind::Float(_), 0) => {
                let special = self.pick(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0]);
                nir::fold::encode_float(special, bits)
            }
            (Kind::Float(_), 1) => nir::fold::encode_float(random as i64 as f64 / 1e17, bits),
            // Denormals, and numbers that are halfway between narrower ones.
            (Kind::Float(_), 2) => self.pick(&[random % 8, random << (bits / 2 - 4)]),
            (Kind::Float(_), 3..6) => {
                nir::fold::encode_float(self.pick(&[0.0, 1.0, 0.5, 2.0, 4.0, -1.0, -2.0]), bits)
            }
            (Kind::Float(_), _) => {
                nir::fold::encode_float((random % 200) as f64 / 8.0 - 12.0, bits)
            }
            (_, 0) => self.pick(&[
                0xff,
                0xffff,
                0xff00,
                0xff_0000,
                0xff00_00ff,
                0xffff_ffff,
                0xffff_ffff << 32,
            ]),
            (_, 1) => self.pick(&[0, 1, 8, 16, 24, 32]),
            (_, 2) => {
                (1u64 << (random % u64::from(bits))).wrapping_add(self.pick(&[0, 1, u64::MAX]))
            }
            (_, 3) => (random % 160).wrapping_sub(80),
            (_, 4) => random >> (random % 64),
            _ => random,
        };
        number & Type::scalar(bits).mask()
    }

    pub fn random_constant(&mut self, kind: Kind) -> Value {
        let number = self.number(kind);
        self.constant(kind.bits(), number)
    }

    pub fn integer_kind(&mut self) -> Kind {
        Kind::Integer(self.pick(&[8, 16, 32, 32, 32, 32, 64]))
    }

    pub fn float_kind(&mut self) -> Kind {
        Kind::Float(self.pick(&[16, 32, 32, 64]))
    }

    pub fn any_kind(&mut self) -> Kind {
        if self.rng.random_bool(0.6) { self.integer_kind() } else { self.float_kind() }
    }

    /// An older value, a leaf, or an operation on smaller trees.
    pub fn tree(&mut self, kind: Kind, depth: u32) -> Value {
        let older: Vec<_> =
            self.made.iter().filter(|made| made.0 == kind).map(|made| made.1).collect();
        let value = match self.rng.random_range(0..20) {
            0..3 if !older.is_empty() => return self.pick(&older),
            3 => self.random_constant(kind),
            _ if depth == 0 && kind != Kind::Bool => self.load(kind, 1)[0],
            4 if depth > 0 => self.across_lanes(kind, depth - 1),
            _ => self.operation(kind, depth.saturating_sub(1)),
        };
        self.made.push((kind, value));
        value
    }
}
