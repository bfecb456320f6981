//! What a shader does with each value, which tells what kind of number it expects there.
//!
//! Declared types would not do: HLSL and Rust shaders load floats and addresses as plain words.
//! Uses flow backwards, from operations to their arguments and through variables, until none is new.

use nir::image_arg::{COMPARAND, COORDINATES, DATA, LOD, OFFSET};
use nir::{AtomicOp, Data, Location, Numeric, Op, Properties, Shader, Space, Value};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Use: u8 {
        const FLOAT = 1;
        const INTEGER = 2;
        /// It is masked or shifted apart.
        const FIELDS = 4;
        /// Its fields are floats.
        const HALVES = 8;
        /// It bounds a loop, or indexes what has few elements.
        const SMALL = 16;
        /// A device address, or the low half of one.
        const ADDRESS = 32;
        const ADDRESS_HIGH = 64;
    }
}

const MAX_COMPONENTS: usize = 16;

pub struct Uses {
    values: Vec<[Use; MAX_COMPONENTS]>,
    /// By variable and column.
    variables: Vec<[Use; MAX_COMPONENTS]>,
    has_grown: bool,
}

impl Uses {
    pub fn analyze(shader: &Shader) -> Self {
        let none = |count| vec![[Use::empty(); MAX_COMPONENTS]; count];
        let (values, variables) = (none(shader.value_count()), none(shader.variables.len()));
        let mut uses = Self { values, variables, has_grown: true };
        for condition in loop_conditions(shader) {
            uses.add(condition, 0, Use::SMALL);
        }
        while std::mem::take(&mut uses.has_grown) {
            shader.body.iter().rev().for_each(|&value| uses.pass_back(shader, value));
        }
        uses
    }

    pub fn of(&self, value: Value, component: usize) -> Use {
        self.values[value.index()][component]
    }

    fn add(&mut self, value: Value, component: usize, new: Use) {
        let known = &mut self.values[value.index()][component];
        self.has_grown |= !known.contains(new);
        *known |= new;
    }

    fn add_to_all(&mut self, values: &[Value], new: Use) {
        for &value in values {
            (0..4).for_each(|component| self.add(value, component, new));
        }
    }

    fn pass_back(&mut self, shader: &Shader, value: Value) {
        let (inst, args, own) = (&shader[value], shader.args(value), self.of(value, 0));
        let index = Use::INTEGER | Use::SMALL;
        match (inst.op, inst.data) {
            (Op::Vector, _) => {
                (0..args.len()).for_each(|part| self.add(args[part], 0, self.of(value, part)))
            }
            (Op::Extract, Data::Index(part)) => self.add(args[0], part as usize, own),
            (Op::Select, _) => self.add_to_all(&args[1..], own),
            (Op::Phi, _) => self.add_to_all(args, own),
            (Op::ReadFirst | Op::ReadLane | Op::Shuffle | Op::QuadSwizzle, _) => {
                self.add(args[0], 0, own);
                self.add_to_all(&args[1..], index);
            }
            (op, Data::Slot(slot)) => {
                self.add(args[0], 0, index);
                let column = &mut self.variables[slot.variable as usize][usize::from(slot.column)];
                self.has_grown |= !column.contains(own);
                *column |= own;
                if let (Op::StoreVariable, &mut column) = (op, column) {
                    self.add(args[1], 0, column);
                }
            }
            (Op::Descriptor, _) => self.add(args[0], 0, index),
            (op, Data::Memory(memory)) => {
                let is_large = matches!(memory.space, Space::Buffer | Space::Global);
                self.add(args[1], 0, if is_large { Use::INTEGER } else { index });
                if memory.space == Space::Global {
                    self.add(args[0], 0, Use::ADDRESS);
                }
                if op == Op::Atomic {
                    let is_float =
                        matches!(memory.atomic, AtomicOp::FAdd | AtomicOp::FMin | AtomicOp::FMax);
                    self.add_to_all(&[value, args[2], args[3]], number(is_float));
                }
            }
            (op, Data::Image(image)) => {
                let samples = matches!(op, Op::ImageSample | Op::ImageGather | Op::ImageLod);
                self.add_to_all(&args[COORDINATES..DATA], number(samples));
                self.add_to_all(
                    &[args[OFFSET], if samples { Value::NONE } else { args[LOD] }],
                    index,
                );
                let texels = number(image.numeric == Numeric::Float);
                self.add_to_all(&args[DATA..=COMPARAND], texels);
                if op == Op::ImageAtomic {
                    self.add(value, 0, texels);
                }
            }
            (_, Data::Reduction(reduction)) => {
                self.add(args[0], 0, own | number(reduction.op.is(Properties::FLOAT)))
            }
            (Op::Output, Data::Varying(output)) => match output.location {
                Location::Layer | Location::ViewportIndex => self.add(args[0], 0, index),
                _ => {}
            },
            (Op::Barycentric, _) => self.add_to_all(args, Use::FLOAT),
            (Op::FLdexp, _) => {
                self.add(args[0], 0, Use::FLOAT);
                self.add(args[1], 0, index);
            }
            (op, _) if op.is(Properties::FLOAT) => self.add_to_all(args, Use::FLOAT),
            (op, _) if op.is(Properties::ALU) => self.pass_back_integer(shader, value),
            _ => {}
        }
    }

    fn pass_back_integer(&mut self, shader: &Shader, value: Value) {
        let (inst, args, own) = (&shader[value], shader.args(value), self.of(value, 0));
        let small = own & Use::SMALL;
        let has_floats = own.intersects(Use::FLOAT | Use::HALVES);
        let fields = small | if has_floats { Use::HALVES } else { Use::FIELDS };
        match inst.op {
            Op::Pack if own.contains(Use::ADDRESS) => {
                self.add(args[0], 0, Use::ADDRESS);
                self.add(args[1], 0, Use::ADDRESS_HIGH);
            }
            Op::UResize | Op::HighHalf if inst.ty.bits < shader[args[0]].ty.bits => {
                let is_address = own.intersects(Use::ADDRESS | Use::ADDRESS_HIGH);
                self.add(args[0], 0, if is_address { Use::ADDRESS } else { fields })
            }
            Op::IAdd | Op::ISub => {
                self.add_to_all(args, Use::INTEGER | own & !(Use::FLOAT | Use::FIELDS))
            }
            Op::Shl if !has_floats => self.add_to_all(args, Use::INTEGER | small),
            Op::And | Op::Shl | Op::UShr | Op::SShr | Op::UBitField | Op::SBitField => {
                self.add_to_all(&args[..1], fields);
                self.add_to_all(&args[1..], if inst.op == Op::And { fields } else { Use::INTEGER });
            }
            Op::Or | Op::Xor | Op::Not | Op::Pack | Op::UResize => self.add_to_all(args, own),
            _ => self.add_to_all(args, Use::INTEGER | small),
        }
    }
}

fn number(is_float: bool) -> Use {
    if is_float { Use::FLOAT } else { Use::INTEGER }
}

/// The conditions of the `if`s that hold a jump of a loop that can go round.
fn loop_conditions(shader: &Shader) -> Vec<Value> {
    #[derive(Default)]
    struct Loop {
        open_ifs: Vec<Value>,
        conditions: Vec<Value>,
        goes_round: bool,
    }
    let (mut found, mut outer, mut open) = (Vec::new(), Vec::new(), Loop::default());
    for &value in &shader.body {
        match shader[value].op {
            Op::If => open.open_ifs.push(shader.args(value)[0]),
            Op::EndIf => drop(open.open_ifs.pop()),
            Op::Loop => outer.push(std::mem::take(&mut open)),
            Op::Break => open.conditions.extend(open.open_ifs.last()),
            Op::Continue => open.goes_round = true,
            Op::EndLoop => {
                let closed = std::mem::replace(&mut open, outer.pop().unwrap_or_default());
                found.extend(closed.conditions.into_iter().filter(|_| closed.goes_round));
            }
            _ => {}
        }
    }
    found
}
