//! Finds the components of each vector that are read, and fetches no others from images.

use crate::{Data, Op, Rebuilder, Type, Value, Values};

/// By value: a bit for each component that a live instruction reads.
pub struct UsedComponents(Vec<u32>);

impl UsedComponents {
    pub fn analyze(r: &Rebuilder<'_>) -> Self {
        let mut used = vec![0; r.old.value_count()];
        for value in r.live_body() {
            let inst = &r.old[value];
            let mask = if inst.op == Op::Extract { 1 << inst.data.index() } else { u32::MAX };
            r.old.args(value).iter().for_each(|arg| used[arg.index()] |= mask);
        }
        Self(used)
    }

    pub fn of(&self, value: Value, ty: Type) -> u32 {
        self.0[value.index()] & u32::MAX >> (32 - ty.count)
    }

    #[inline]
    pub fn trim(&self, r: &mut Rebuilder<'_>, old: Value) -> Option<Value> {
        let mut inst = r.old[old];
        if !matches!(inst.op, Op::ImageSample | Op::ImageLoad | Op::Fetch) {
            return None;
        }
        let (count, used) = (u32::from(inst.ty.count), self.of(old, inst.ty).max(1));
        let kept = match &mut inst.data {
            // A formatted buffer load can only stop early.
            Data::Image(image)
                if image.dim != crate::Dim::Buffer && !image.sparse && inst.ty.bits <= 32 =>
            {
                let channels = (0..4).filter(|channel| image.channels >> channel & 1 != 0);
                image.channels =
                    channels.zip(0..).map(|(channel, at)| (used as u8 >> at & 1) << channel).sum();
                used
            }
            Data::Image(image)
                if image.channels == 0b1111 && !image.sparse && inst.ty.bits <= 32 =>
            {
                image.channels = (u32::MAX >> used.leading_zeros()) as u8;
                image.channels.into()
            }
            Data::Fetch(_) => u32::MAX >> used.leading_zeros(),
            _ => return None,
        };
        inst.ty.count = kept.count_ones() as u8;
        let args = r.args(old);
        let trimmed = r.push(inst, &args);
        let component = |index: u32| match kept >> index & 1 {
            0 => r.undef(inst.ty.component()),
            _ => r.extract(trimmed, (kept & ((1 << index) - 1)).count_ones()),
        };
        let components: Values = (0..count).map(component).collect();
        Some(r.vector(&components))
    }
}
