//! Registers that are written again and again, in the form that is quickest to record.

use amdgpu::pm4::CommandStream;
use amdgpu::registers::{Register, RegisterMap, Space};

use super::Setting;

pub struct Prebuilt {
    /// Those that are always written, with neighbours in one packet.
    pub packets: CommandStream,
    /// Addresses and values, which are written only if they change.
    pub context: Vec<(u32, u32)>,
}

impl Prebuilt {
    pub(super) fn new(map: RegisterMap, mut settings: Vec<Setting>) -> Self {
        let is_in = |register: Register, space| register.space(map) == Some(space);
        let mut others = Vec::from_iter(settings.extract_if(.., |it| !is_in(it.0, Space::Context)));
        others.sort_unstable_by_key(|(register, _)| register.address(map));
        let (mut packets, mut values) = (CommandStream::new(map), Vec::new());
        for run in others.chunk_by(|a, b| {
            is_in(a.0, Space::Shader) && a.0.plus(1).address(map) == b.0.address(map)
        }) {
            values.clear();
            values.extend(run.iter().map(|it| it.1));
            packets.set_many(run[0].0, &values);
        }
        let context =
            settings.iter().map(|&(register, value)| (packets.address_of(register), value));
        Self { context: context.collect(), packets }
    }
}
