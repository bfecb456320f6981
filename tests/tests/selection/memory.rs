//! Loads that make the leaves, and stores of the results, in many sizes and alignments.

use nir::{Access, Data, Memory, Op, Space, Type, Value};
use rand::Rng;

use crate::program::{Kind, Lanes, Program};

pub const INPUT_ADDRESS: u64 = 0x1_ffff_f000;
pub const OUTPUT_ADDRESS: u64 = 0x3_0000_0000;
pub const LDS_BYTES: u32 = 32 * 1024;

/// The arguments, by index.
#[derive(Clone, Copy)]
enum Argument {
    Input,
    Output,
    InputAddress,
    Lane,
}

const OPEN: Lanes = [None; 64];

/// Where an access's lanes lie: `stride` apart from `start`, each aligned to no more than `align`.
#[derive(Clone, Copy)]
struct Layout {
    start: u32,
    stride: u32,
    align: u32,
}

impl Layout {
    fn end(self) -> u32 {
        self.start + 64 * self.stride
    }

    fn memory(self, space: Space, access: Access) -> Data {
        Data::Memory(Memory { offset: self.start, ..Memory::new(space, access, self.align as u8) })
    }
}

impl Program {
    fn argument(&mut self, argument: Argument) -> Value {
        let (op, ty, lanes) = match argument {
            Argument::Input | Argument::Output => (Op::UniformArgument, Type::vector(32, 4), OPEN),
            Argument::InputAddress => (Op::UniformArgument, Type::B64, OPEN),
            Argument::Lane => {
                (Op::LaneArgument, Type::B32, std::array::from_fn(|lane| Some(lane as u64)))
            }
        };
        self.push(op, ty, Data::Index(argument as u32), &[], lanes)
    }

    fn layout(&mut self, ty: Type, used: u32) -> Layout {
        let align = self.pick(&[1, 4, 4, 8, 16]).max(ty.component().bytes().min(4));
        Layout {
            start: used.next_multiple_of(align),
            stride: ty.bytes().next_multiple_of(align),
            align,
        }
    }

    fn lane_offset(&mut self, layout: Layout) -> Value {
        let args = [self.argument(Argument::Lane), self.constant(32, layout.stride.into())];
        self.alu(Op::IMul, 32, &args)
    }

    /// A loaded vector's components.
    fn components(
        &mut self,
        data: Data,
        args: [Value; 2],
        ty: Type,
        lanes: &[Lanes],
    ) -> Vec<Value> {
        let vector = self.push(Op::Load, ty, data, &args, lanes[0]);
        if ty.count == 1 {
            return vec![vector];
        }
        let extract = |(index, &lanes)| {
            self.push(Op::Extract, ty.component(), Data::Index(index), &[vector], lanes)
        };
        (0..).zip(lanes).map(extract).collect()
    }

    /// Some components of a longer vector from the input.
    pub fn load(&mut self, kind: Kind, count: u8) -> Vec<Value> {
        let ty = Type::vector(kind.bits(), count + self.pick(&[0, 0, 0, 1, 2, 4]));
        let uniform = self.rng.random_bool(self.uniformity);
        let layout = self.layout(ty, self.input.len() as u32);
        let mut lanes = vec![OPEN; ty.count.into()];
        for lane in 0..if uniform { 1 } else { 64 } {
            self.input.resize((layout.start + lane * layout.stride) as usize, 0xa5);
            for component in &mut lanes {
                let number = self.number(kind);
                self.input.extend(&number.to_le_bytes()[..ty.component().bytes() as usize]);
                component[lane as usize..].fill(Some(number));
            }
        }
        self.input.resize(self.input.len().next_multiple_of(4), 0xa5);
        let offset = if uniform { self.constant(32, 0) } else { self.lane_offset(layout) };
        let (space, base) =
            self.pick(&[(Space::Buffer, Argument::Input), (Space::Global, Argument::InputAddress)]);
        let mut args = [self.argument(base), offset];
        if space == Space::Global && self.rng.random_bool(0.3) {
            let wide = self.alu(Op::UResize, 64, &[offset]);
            args = [self.alu(Op::IAdd, 64, &[args[0], wide]), self.constant(32, 0)];
        }
        let all = self.components(layout.memory(space, Access::READ_ONLY), args, ty, &lanes);
        let first = self.rng.random_range(0..=all.len() - usize::from(count));
        all[first..][..count.into()].to_vec()
    }

    fn vector(&mut self, components: &[Value]) -> Value {
        let ty = Type::vector(self.shader[components[0]].ty.bits, components.len() as u8);
        if ty.count == 1 {
            components[0]
        } else {
            self.push(Op::Vector, ty, Data::None, components, OPEN)
        }
    }

    /// Stores to LDS and loads back, whole or a component at a time.
    fn through_lds(&mut self, components: Vec<Value>) -> Vec<Value> {
        let size = if self.rng.random() { 1 } else { components.len() };
        let ty = Type::vector(self.shader[components[0]].ty.bits, size as u8);
        let mut layout = self.layout(ty, self.lds_used);
        let args = [Value::NONE, self.lane_offset(layout)];
        let mut places = Vec::new();
        for part in components.chunks(size) {
            let (data, value) = (layout.memory(Space::Shared, Access::empty()), self.vector(part));
            self.push(Op::Store, Type::VOID, data, &[args[0], args[1], value], OPEN);
            places.push((data, part.iter().map(|&it| self.lanes(it)).collect::<Vec<_>>()));
            layout.start = layout.end();
        }
        self.lds_used = layout.start;
        places
            .into_iter()
            .flat_map(|(data, lanes)| self.components(data, args, ty, &lanes))
            .collect()
    }

    pub fn store_something(&mut self) {
        let (kind, count) = (self.any_kind(), self.pick(&[1, 1, 1, 1, 2, 2, 3, 4, 5]));
        let depth = self.rng.random_range(1..=4);
        let mut components = match kind {
            Kind::Float(_) if self.rng.random_bool(0.3) => self.componentwise(kind, count, depth),
            _ => (0..count).map(|_| self.tree(kind, depth - u32::from(count > 2))).collect(),
        };
        if self.rng.random_bool(0.15) {
            components = self.through_lds(components);
        }
        let ty = Type::vector(kind.bits(), count);
        let layout = self.layout(ty, self.expected.len() as u32);
        self.expected.resize(layout.end().next_multiple_of(4) as usize, Some(0));
        let size = ty.component().bytes() as usize;
        for (index, &component) in components.iter().enumerate() {
            for (lane, number) in self.lanes(component).into_iter().enumerate() {
                let at = layout.start as usize + lane * layout.stride as usize + index * size;
                for byte in (0..size).filter(|_| self.exec >> lane & 1 != 0) {
                    self.expected[at + byte] = number.map(|number| number.to_le_bytes()[byte]);
                }
            }
        }
        let args =
            [self.argument(Argument::Output), self.lane_offset(layout), self.vector(&components)];
        self.push(
            Op::Store,
            Type::VOID,
            layout.memory(Space::Buffer, Access::empty()),
            &args,
            OPEN,
        );
    }
}
