//! The shapes of step that loop over lanes.

use super::registers::{Registers, Row, Scalar, Slot, Value, join, split};
use super::steps::{Captured, Steps};
use crate::lanes::{Aligned, LANES, Lanes, fill, lanes_of};

/// A way to see a lane's dword. Narrow types read its low bits, and clear the rest when written.
pub trait Lane: Captured {
    fn from_dword(dword: u32) -> Self;
    fn to_dword(self) -> u32;
}

macro_rules! lanes {
    ($($ty:ty: $from:expr, $to:expr;)*) => {$(
        impl Lane for $ty {
            #[inline(always)]
            fn from_dword(dword: u32) -> Self {
                $from(dword)
            }

            #[inline(always)]
            fn to_dword(self) -> u32 {
                $to(self)
            }
        }
    )*};
}

lanes! {
    u32: u32::from, u32::from;
    i32: u32::cast_signed, i32::cast_unsigned;
    u16: |dword| dword as u16, u32::from;
    i16: |dword| dword as i16, |value: i16| u32::from(value as u16);
    f32: f32::from_bits, f32::to_bits;
}

/// The rows that a kernel reads. It fills one of them from a scalar first, which saves a step in
/// the common case.
#[derive(Clone, Copy)]
pub struct Inputs<const N: usize> {
    rows: [Row; N],
    broadcast: Option<(Row, Scalar)>,
}

impl<const N: usize> Inputs<N> {
    #[inline(always)]
    fn prepare(&self, registers: &mut Registers) {
        if let Some((row, scalar)) = self.broadcast {
            registers[row] = [scalar.read(registers); LANES];
        }
    }

    #[inline(always)]
    pub fn read<'r>(&self, registers: &'r mut Registers) -> [&'r Lanes; N] {
        self.prepare(registers);
        self.rows(registers)
    }

    #[inline(always)]
    fn rows<'r>(&self, registers: &'r Registers) -> [&'r Lanes; N] {
        let mut lanes = [&registers.rows[0]; N];
        for (lanes, row) in lanes.iter_mut().zip(&self.rows) {
            *lanes = &registers[*row];
        }
        lanes
    }
}

/// One lane of an operation that is too rare or too branchy for a kernel. From the sources it gives
/// the result, and the lane's bit of the mask result.
pub type LaneFunction = Box<dyn Fn([u64; 3]) -> (u64, bool) + Send + Sync>;

impl Steps {
    /// The value in a row.
    pub fn row(&mut self, value: Value) -> Row {
        match value {
            Value::Row(row) => row,
            Value::Scalar(scalar) => {
                let row = self.temporaries(1);
                self.kernel(
                    #[inline(always)]
                    move |registers| registers[row] = [scalar.read(registers); LANES],
                );
                row
            }
        }
    }

    pub fn inputs<const N: usize>(&mut self, values: [Value; N]) -> Inputs<N> {
        let mut broadcast = None;
        let rows = values.map(|value| match value {
            Value::Scalar(scalar) if broadcast.is_none() => {
                broadcast.insert((self.temporaries(1), scalar)).0
            }
            _ => self.row(value),
        });
        Inputs { rows, broadcast }
    }

    /// Sets `dst` to `value(dwords, chosen)` in the active lanes, where `chosen` is the lane's bit of
    /// `mask`. A chunk at a time stays in the host's registers.
    pub fn map<const N: usize>(
        &mut self,
        dst: Row,
        values: [Value; N],
        mask: impl Fn(&Registers) -> u64 + Captured,
        value: impl Fn([u32; N], bool) -> u32 + Captured,
    ) {
        const CHUNK: usize = 16;
        let inputs = self.inputs(values);
        // Captured apart from `dst`, so that the compiler blends and stores whole vectors. It would
        // use masked stores, which the next step's loads must wait for.
        let kept = dst;
        self.kernel(
            #[inline(always)]
            move |registers| {
                let (inputs, dst, kept, value) = (inputs, dst, kept, value);
                let (exec, mask) = (registers.exec(), mask(registers));
                inputs.prepare(registers);
                for chunk in 0..LANES / CHUNK {
                    let first = chunk * CHUNK;
                    let (inputs, old) = (inputs.rows(registers), &registers[kept]);
                    let has = |mask: u64, index: usize| (mask >> first) as u32 & 1 << index != 0;
                    let results: [u32; CHUNK] = fill(
                        #[inline(always)]
                        |index| {
                            let lane = first + index;
                            let new = value(fill(|input| inputs[input][lane]), has(mask, index));
                            old[lane]
                                ^ (old[lane] ^ new) & u32::from(has(exec, index)).wrapping_neg()
                        },
                    );
                    registers[dst][first..first + CHUNK].copy_from_slice(&results);
                }
            },
        );
    }

    /// Like [`Self::map`], for a long or branchy `value`. The compiler vectorises that only as a
    /// loop, and unrolls a chunk before it gets to try.
    pub fn map_long<const N: usize>(
        &mut self,
        dst: Row,
        values: [Value; N],
        value: impl Fn([u32; N]) -> u32 + Captured,
    ) {
        let inputs = self.inputs(values);
        self.kernel(
            #[inline(always)]
            move |registers| {
                let inputs = inputs.read(registers);
                let results = Aligned(fill(
                    #[inline(always)]
                    |lane| value(fill(|input| inputs[input][lane])),
                ));
                registers.merge(dst, &results.0, registers.exec());
            },
        );
    }

    pub fn unary<A: Lane, R: Lane>(&mut self, dst: Row, a: Value, f: impl Fn(A) -> R + Captured) {
        self.map(
            dst,
            [a],
            |_| 0,
            #[inline(always)]
            move |[a], _| f(A::from_dword(a)).to_dword(),
        );
    }

    pub fn binary<A: Lane, B: Lane, R: Lane>(
        &mut self,
        dst: Row,
        values: [Value; 2],
        f: impl Fn(A, B) -> R + Captured,
    ) {
        self.map(
            dst,
            values,
            |_| 0,
            #[inline(always)]
            move |[a, b], _| f(A::from_dword(a), B::from_dword(b)).to_dword(),
        );
    }

    pub fn ternary<A: Lane, B: Lane, C: Lane, R: Lane>(
        &mut self,
        dst: Row,
        values: [Value; 3],
        f: impl Fn(A, B, C) -> R + Captured,
    ) {
        self.map(
            dst,
            values,
            |_| 0,
            #[inline(always)]
            move |[a, b, c], _| f(A::from_dword(a), B::from_dword(b), C::from_dword(c)).to_dword(),
        );
    }

    pub fn copy(&mut self, dst: Row, value: Value) {
        self.unary(dst, value, |value: u32| value);
    }

    /// `f(value)`, in a temporary.
    pub fn derive<A: Lane, R: Lane>(
        &mut self,
        value: Value,
        f: impl Fn(A) -> R + Captured,
    ) -> Value {
        let row = self.temporaries(1);
        self.unary(row, value, f);
        row.into()
    }

    /// A kernel with a 64-bit result, from sources given as low and high dwords.
    pub fn wide<const N: usize>(
        &mut self,
        dst: Row,
        values: [Value; N],
        f: impl Fn([u32; N]) -> u64 + Captured,
    ) {
        let inputs = self.inputs(values);
        self.kernel(
            #[inline(always)]
            move |registers| {
                let inputs = inputs.read(registers);
                let results: Lanes<u64> = fill(|lane| f(fill(|index| inputs[index][lane])));
                registers.merge(dst, &fill(|lane| results[lane] as u32), registers.exec());
                let high = fill(|lane| (results[lane] >> 32) as u32);
                registers.merge(dst.plus(1), &high, registers.exec());
            },
        );
    }

    /// Runs `function` on each active lane in turn. Its result fills `dwords` rows from `dst`.
    pub fn lane_by_lane(
        &mut self,
        (dst, dwords): (Row, usize),
        mask_dst: Slot,
        sources: [[Value; 2]; 3],
        function: LaneFunction,
    ) {
        self.update(move |registers| {
            // Neighbouring lanes often have the same sources.
            let (mut mask, mut previous) = (0, None);
            for lane in lanes_of(registers.exec()) {
                let read = |[low, high]: [Value; 2]| {
                    join(low.lane(registers, lane), high.lane(registers, lane))
                };
                let bits = [read(sources[0]), read(sources[1]), read(sources[2])];
                previous = previous.filter(|&(known, _)| known == bits);
                let &mut (_, (result, bit)) =
                    previous.get_or_insert_with(|| (bits, function(bits)));
                for (index, dword) in split(result).into_iter().enumerate().take(dwords) {
                    registers[dst.plus(index)][lane] = dword;
                }
                mask |= u64::from(bit) << lane;
            }
            registers.set_pair(mask_dst, mask);
        });
    }
}
