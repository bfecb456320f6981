//! The opcode table.

/// An operation, named by LLVM's mnemonic without an encoding suffix.
#[allow(non_camel_case_types)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    s_endpgm,
}
