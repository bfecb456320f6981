//! Joins two stages that one wave runs in turn.

use crate::{
    Data, Denormals, FloatMode, Info, Line, Rounding, Shader, SourceLocation, Space, Value,
};

/// What constant data is aligned to.
const DATA_ALIGNMENT: usize = 16;

/// Two stages demand opposite things of floats.
#[derive(Clone, Copy, Debug)]
pub struct FloatModeClash;

impl Shader {
    /// Puts the next stage's code after this one's, and takes its stage. Neither has variables left.
    pub fn append(&mut self, mut next: Self) -> Result<(), FloatModeClash> {
        debug_assert!(self.variables.is_empty() && next.variables.is_empty());
        self.info = merged(&self.info, &next.info)?;
        let (files, lines) = (self.files.len() as u32, self.locations.len() as u32);
        let moved = |it: &SourceLocation| SourceLocation { file: it.file + files, ..*it };
        self.locations.extend(next.locations.iter().map(moved));
        self.files.append(&mut next.files);
        let data = self.constant_data.len().next_multiple_of(DATA_ALIGNMENT);
        if !next.constant_data.is_empty() {
            self.constant_data.resize(data, 0);
            self.constant_data.append(&mut next.constant_data);
        }

        let mut copies = vec![Value::NONE; next.value_count()];
        for &value in &next.body {
            let mut inst = next[value];
            if inst.line != Line::UNKNOWN {
                inst.line.0 += lines;
            }
            if let Data::Memory(memory) = &mut inst.data
                && memory.space == Space::Constant
            {
                memory.offset = memory.offset.saturating_add(data as u32);
            }
            copies[value.index()] = self.create(inst, next.args(value));
            self.body.push(copies[value.index()]);
        }
        // A loop's phis name values that come after them, so arguments wait until all are copied.
        for &value in &next.body {
            for (index, &arg) in next.args(value).iter().enumerate() {
                if arg != Value::NONE && copies[arg.index()] == Value::NONE {
                    copies[arg.index()] = self.create(next[arg], &[]);
                }
                self.args_mut(copies[value.index()])[index] = copies[arg.index()];
            }
        }
        self.is_pruned &= next.is_pruned;
        Ok(())
    }
}

fn merged(first: &Info, second: &Info) -> Result<Info, FloatModeClash> {
    fn stricter<T: PartialEq>(a: T, b: T, any: T) -> Result<T, FloatModeClash> {
        match (a, b) {
            (a, b) if a == any => Ok(b),
            (a, b) if b == any || a == b => Ok(a),
            _ => Err(FloatModeClash),
        }
    }
    let mut info = second.clone();
    for (mode, other) in info.float_modes.iter_mut().zip(first.float_modes) {
        *mode = FloatMode {
            denormals: stricter(mode.denormals, other.denormals, Denormals::Any)?,
            rounding: stricter(mode.rounding, other.rounding, Rounding::Any)?,
            preserve_specials: mode.preserve_specials | other.preserve_specials,
        };
    }
    // The first is done with its scratch memory when the second starts.
    info.scratch_bytes = info.scratch_bytes.max(first.scratch_bytes);
    info.stack_bytes = info.stack_bytes.max(first.stack_bytes);
    info.is_invariant |= first.is_invariant;
    Ok(info)
}
