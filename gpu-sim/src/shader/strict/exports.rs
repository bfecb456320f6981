//! Exports that would hang the chip, or that it would ignore.

use amdgpu::isa::{Export, Fields, Inst, Opcode, message};

use crate::shader::declared::{Shader, Stage, TargetKind};
use crate::{Fault, Result};

#[derive(Default)]
pub struct Progress {
    /// There has been a pixel or position export.
    began: bool,
    /// One has had `done`.
    done: bool,
    valid_mask: bool,
    /// The wave has left an ordered section, which only an export completes.
    ordered: bool,
}

impl Progress {
    #[inline]
    pub fn check(
        &mut self,
        inst: &Inst,
        shader: &Shader,
        target: TargetKind,
        exec: u64,
        initial_exec: u64,
    ) -> Result<()> {
        match inst.fields {
            Fields::Export(fields)
                if fields.target < Export::PRIMITIVE || fields.is_for_pixels() =>
            {
                // Each row has its own last export.
                if self.done && !fields.row {
                    return Err(Fault::rule("export-after-done", "an earlier export had `done`"));
                }
                (self.began, self.done) = (true, fields.done);
                let gives_mask = fields.gives_valid_mask(target.get());
                self.valid_mask |= gives_mask;
                let kills = shader.stage == Stage::Pixel && gives_mask && initial_exec & !exec != 0;
                if kills && !shader.has_export_memory {
                    let detail = "pixels are killed, but no export format is set";
                    return Err(Fault::rule("kill-without-export-memory", detail));
                }
                Ok(())
            }
            Fields::Export(Export { target: Export::PRIMITIVE, done: false, .. }) => {
                Err(Fault::rule("missing-done", "the export of primitives lacks `done`"))
            }
            Fields::Imm(message::ORDERED_PS_DONE) if inst.opcode == Opcode::s_sendmsg => {
                self.ordered = true;
                Ok(())
            }
            _ if inst.opcode != Opcode::s_endpgm || !shader.stage.exports() => Ok(()),
            _ if shader.may_export_nothing && !self.began => Ok(()),
            // Without export memory the chip skips exports.
            _ if self.ordered && !(self.began && shader.has_export_memory) => {
                Err(Fault::rule("ordered-export", "an ordered wave needs an export and its format"))
            }
            _ if shader.stage == Stage::Pixel
                && !(self.began
                    || shader.has_export_memory
                    || target.get().always_needs_pixel_export) =>
            {
                Ok(())
            }
            _ if !self.done => {
                Err(Fault::rule("missing-done", "no pixel or position export had `done`"))
            }
            _ if shader.stage == Stage::Pixel && !self.valid_mask => {
                Err(Fault::rule("missing-valid-mask", "no export had `vm`"))
            }
            _ => Ok(()),
        }
    }
}
