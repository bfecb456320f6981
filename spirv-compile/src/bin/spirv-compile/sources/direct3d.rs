//! Direct3D's bytecode, which is recognised only to say what would convert it.

const MAGIC: &[u8] = b"DXBC";
/// Of the container's count of parts. The offset of each part follows it.
const COUNT_OFFSET: usize = 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bytecode {
    Dxbc,
    Dxil,
}

impl Bytecode {
    /// Both come in the same container.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let from = |offset: usize| bytes.get(offset..).unwrap_or_default();
        let words = from(COUNT_OFFSET).as_chunks().0.iter();
        let mut words = words.map(|&word| u32::from_le_bytes(word) as usize);
        let count = words.next().unwrap_or(0);
        let mut parts = words.take(count).map(from);
        bytes.starts_with(MAGIC).then(|| match parts.any(|part| part.starts_with(b"DXIL")) {
            true => Self::Dxil,
            false => Self::Dxbc,
        })
    }

    pub fn advice(self) -> String {
        let (name, command) = match self {
            Self::Dxbc => ("DXBC", "vkd3d-compiler -x dxbc-tpf -b spirv-binary -o FILE.spv FILE"),
            Self::Dxil => ("DXIL", "dxil-spirv FILE --output FILE.spv"),
        };
        format!("it is {name}; convert it with `{command}`, or give the HLSL source")
    }
}

#[cfg(test)]
mod tests {
    use rand::prelude::*;

    use super::*;

    /// The header has `DXIL` in its checksum, and each part has it as its contents.
    fn container(parts: &[&[u8; 4]]) -> Vec<u8> {
        const PART_BYTES: usize = 12;
        let first = COUNT_OFFSET + 4 * (1 + parts.len());
        let offsets = (0..parts.len()).map(|part| first + part * PART_BYTES);
        let words = [1, first + parts.len() * PART_BYTES, parts.len()].into_iter().chain(offsets);
        let mut bytes = [MAGIC, &b"DXIL".repeat(4)].concat();
        bytes.extend(words.flat_map(|word| (word as u32).to_le_bytes()));
        bytes
            .extend(parts.iter().flat_map(|&&name| [name, 4u32.to_le_bytes(), *b"DXIL"]).flatten());
        bytes
    }

    #[test]
    fn a_container_goes_by_its_parts_and_is_recognised_however_damaged() {
        let (mut random, names) =
            (SmallRng::seed_from_u64(1), [b"ISGN", b"SHEX", b"STAT", b"DXIL"]);
        for _ in 0..5000 {
            let count = random.random_range(0..6);
            let parts = Vec::from_iter((0..count).map(|_| *names.choose(&mut random).unwrap()));
            let mut bytes = container(&parts);
            let expected = if parts.contains(&b"DXIL") { Bytecode::Dxil } else { Bytecode::Dxbc };
            assert_eq!(Bytecode::of(&bytes), Some(expected), "{parts:?}");

            for _ in 0..4 {
                let byte = if random.random() { u8::MAX } else { random.random() };
                *bytes.choose_mut(&mut random).unwrap() = byte;
            }
            bytes.truncate(random.random_range(0..=bytes.len()));
            assert_eq!(Bytecode::of(&bytes).is_some(), bytes.starts_with(MAGIC), "{bytes:?}");
        }
    }
}
