//! Shaders as an AMDGPU ELF object.

use amdgpu::Target;
use object::write::{Object, StandardSection, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, SymbolFlags, SymbolKind, SymbolScope, elf,
};

use crate::error::Result;
use crate::{Error, ErrorKind, Shader};

/// A relocatable object with a function symbol for each shader. A
/// shader's constant data follows its code, under the symbol `NAME.constants`.
pub fn write_elf<'a>(
    shaders: impl IntoIterator<Item = &'a Shader>,
    target: &Target,
) -> Result<Vec<u8>> {
    // The writer knows no AMDGPU architecture, so it is given one of the same class and byte order.
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    object.flags =
        FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags: target.elf_machine };
    let text = object.section_id(StandardSection::Text);
    for shader in shaders {
        let bytes = shader.bytes();
        let start = object.append_section_data(text, &bytes, Shader::ALIGNMENT);
        let [code_bytes, data_bytes] =
            [shader.statistics.code_bytes, shader.statistics.constant_bytes].map(u64::from);
        let symbols = [
            ("", SymbolKind::Text, start, code_bytes),
            (".constants", SymbolKind::Data, start + bytes.len() as u64 - data_bytes, data_bytes),
        ];
        for (suffix, kind, value, size) in symbols.into_iter().filter(|symbol| symbol.3 > 0) {
            object.add_symbol(Symbol {
                name: format!("{}{suffix}", shader.symbol).into_bytes(),
                value,
                size,
                kind,
                scope: SymbolScope::Dynamic,
                weak: false,
                section: SymbolSection::Section(text),
                flags: SymbolFlags::None,
            });
        }
    }
    let mut file = object.write().map_err(|error| Error::new(ErrorKind::Internal, error))?;
    let machine = std::mem::offset_of!(elf::FileHeader64<Endianness>, e_machine);
    file[machine..][..2].copy_from_slice(&elf::EM_AMDGPU.to_le_bytes());
    Ok(file)
}
