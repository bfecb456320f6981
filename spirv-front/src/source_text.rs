//! The source text that a module carries. Only listings read it, so a flaw in it fails nothing.

use std::collections::{HashMap, HashSet};

use spirv::{NonsemanticShaderDebuginfo100Op as Debug, Op};

use crate::Module;
use crate::binary::{HEADER_WORDS, Id, Instruction, string_bytes};

/// A version follows. Each keeps the instructions of those before it.
pub(crate) const DEBUG_INFO_SET: &str = "NonSemantic.Shader.DebugInfo.";

/// Instructions can name one long string again and again, so the texts stop at this many times
/// the module's size.
const MOST_GROWTH: usize = 4;

/// No UTF-8 has this byte. After one beyond ASCII, glslang 12 fills the rest of the word with it,
/// line ends included, so the lines from there on cannot be counted.
const OVERWRITTEN: u8 = 0xff;

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct SourceText {
    /// As in [`nir::Shader::files`].
    pub file: String,
    pub text: String,
    /// The text stops where glslang 12 damaged it.
    pub is_damaged: bool,
}

impl Module<'_> {
    /// From `OpSource` and `DebugSource`, in the module's order.
    pub fn source_texts(&self) -> Vec<SourceText> {
        let mut reader = Reader { room: self.words().len() * MOST_GROWTH, ..Reader::default() };
        let end = self.index.functions.first().map_or(0, |function| function.words.start);
        self.instructions(HEADER_WORDS as u32..end).for_each(|inst| reader.read(inst));
        let texts = reader.files.iter().map(|(name, pieces)| {
            // A piece may end within a character, so they are joined as bytes.
            let mut is_damaged = false;
            let text = pieces.iter().flat_map(|words| string_bytes(words));
            let text = decode(text.take_while(|&byte| {
                is_damaged = byte == OVERWRITTEN;
                !is_damaged
            }));
            SourceText { file: decode(string_bytes(name)), text, is_damaged }
        });
        texts.filter(|source| source.is_damaged || !source.text.is_empty()).collect()
    }
}

fn decode(bytes: impl Iterator<Item = u8>) -> String {
    String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
}

#[derive(Default)]
struct Reader<'a> {
    strings: HashMap<Id, &'a [u32]>,
    debug_sets: HashSet<Id>,
    /// Each a name and the pieces of its text.
    files: Vec<(&'a [u32], Vec<&'a [u32]>)>,
    /// In words.
    room: usize,
}

impl<'a> Reader<'a> {
    fn read(&mut self, inst: Instruction<'a>) {
        const SOURCE: u32 = Debug::DebugSource as u32;
        const CONTINUED: u32 = Debug::DebugSourceContinued as u32;
        match (inst.op, inst.operands) {
            (Op::String, [id, text @ ..]) => _ = self.strings.insert(*id, text),
            (Op::ExtInstImport, [id, name @ ..])
                if string_bytes(name).take(DEBUG_INFO_SET.len()).eq(DEBUG_INFO_SET.bytes()) =>
            {
                self.debug_sets.insert(*id);
            }
            (Op::Source, [_, _, file, text @ ..]) => self.start(*file, text),
            (Op::SourceContinued, text) => self.append(text),
            (Op::ExtInst, [_, _, set, rest @ ..]) if self.debug_sets.contains(set) => match *rest {
                [SOURCE, file] => self.start(file, &[]),
                [SOURCE, file, text, ..] => self.start(file, self.string(text)),
                [CONTINUED, text, ..] => self.append(self.string(text)),
                _ => {}
            },
            _ => {}
        }
    }

    fn string(&self, id: Id) -> &'a [u32] {
        self.strings.get(&id).copied().unwrap_or_default()
    }

    fn start(&mut self, file: Id, text: &'a [u32]) {
        let name = self.string(file);
        if self.take_room(name) {
            self.files.push((name, Vec::new()));
            self.append(text);
        }
    }

    fn append(&mut self, text: &'a [u32]) {
        if self.take_room(text)
            && let Some((_, pieces)) = self.files.last_mut()
        {
            pieces.push(text);
        }
    }

    fn take_room(&mut self, words: &[u32]) -> bool {
        self.room = self.room.saturating_sub(words.len());
        self.room > 0
    }
}
