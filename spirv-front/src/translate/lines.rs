//! The source line that each new instruction gets.

use nir::{Line, SourceLocation};

use super::Translator;
use super::ids::Entry;
use crate::binary::Id;
use crate::error::{Result, invalid};

impl<'b> Translator<'b> {
    pub(super) fn set_line(&mut self, name: Id, line: u32) -> Result<()> {
        let file = match self.definition(name)?.entry {
            Entry::File(file) => file,
            // A `DebugSource` shares the file of its string.
            Entry::String(string) if string.word(0)? != name => {
                return self.set_line(string.word(0)?, line);
            }
            Entry::String(string) => {
                let file = self.code.shader().files.len() as u32;
                self.code.shader_mut().files.push(string.string(1)?.0);
                self.define_global(name, Entry::File(file))?;
                file
            }
            _ => return Err(invalid!("%{name} is not the name of a file")),
        };
        let mut builder = self.code.builder();
        let locations = &mut builder.shader_mut().locations;
        if locations.last() != Some(&SourceLocation { file, line }) {
            locations.push(SourceLocation { file, line });
        }
        builder.line = Line(locations.len() as u32);
        Ok(())
    }

    pub(super) fn clear_line(&self) {
        self.code.builder().line = Line::UNKNOWN;
    }
}
