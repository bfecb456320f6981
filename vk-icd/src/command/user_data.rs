//! Fills the user SGPRs that the compiler has asked for.

use amdgpu::descriptor::BufferDescriptor;
use amdgpu::registers::Register;
use spirv_compile::parts::Assembly;
use spirv_compile::{Interface, UserData};

use super::{Bindings, Recorder};
use crate::pipeline::{BindPoint, Program};
use crate::registers::UserRegisters;

impl Program {
    /// The first register of an argument, if the shader takes it.
    pub fn register_of(&self, data: UserData) -> Option<Register> {
        let argument = self.shader.interface.user_data.iter().find(|a| a.data == data)?;
        Some(self.user_data.first.nth(u32::from(argument.sgpr) - self.user_data.first_sgpr))
    }
}

pub(super) fn halves(address: u64) -> [u32; 2] {
    [address as u32, (address >> 32) as u32]
}

impl Recorder {
    /// Writes what comes from bound state. Each draw or dispatch then adds its own arguments.
    pub(super) fn write_user_data(&mut self, program: &Program) {
        let interface = &program.shader.interface;
        let UserRegisters { first, first_sgpr, pointer } = program.user_data;
        let mut sgprs = [0; 2 * Interface::MAX_USER_SGPRS as usize];
        for argument in &interface.user_data {
            let place = &mut sgprs[argument.sgpr.into()..][..argument.data.dwords().into()];
            match argument.data {
                UserData::PushConstant(dword) => place[0] = self.push_constants[usize::from(dword)],
                UserData::VertexBuffer(slot) => {
                    place.copy_from_slice(&self.vertex_descriptor(slot.into()))
                }
                UserData::AttributeRing => place.copy_from_slice(&self.attribute_ring(program)),
                UserData::Assembly => place[0] = self.assembly().to_word(),
                UserData::SampleLocations => {
                    place.copy_from_slice(&amdgpu::samples::packed(self.graphics.state.locations()))
                }
                UserData::ReadSlots => place.copy_from_slice(&halves(interface.needs.read_slots)),
                data => {
                    if let Some(address) = self.address_of(data, program) {
                        place.copy_from_slice(&halves(address));
                    }
                }
            }
        }
        if let values @ [_, ..] = &sgprs[first_sgpr as usize..][..interface.user_sgprs as usize] {
            self.stream.set_many(first, values);
        }
        if let Some(pointer) = pointer.filter(|_| sgprs[..2] != [0; 2]) {
            self.stream.set_many(pointer, &sgprs[..2]);
        }
    }

    fn assembly(&self) -> Assembly {
        Assembly {
            rasterized: self.graphics.rasterized,
            last_vertex_provokes: self.graphics.state.last_vertex_provokes(),
            tessellation: self.graphics.executable().front.tessellation,
        }
    }

    fn attribute_ring(&self, program: &Program) -> [u32; 4] {
        let ring = self.device.rings.as_ref().expect("the chip has the ring").attributes;
        let parameters =
            program.shader.interface.stage.vertex().map_or(0, |it| it.parameters.len());
        BufferDescriptor::attribute_ring(ring.address, ring.bytes, parameters as u32)
            .to_words(self.device.generation())
    }

    fn address_of(&mut self, data: UserData, program: &Program) -> Option<u64> {
        let bindings: &Bindings = match BindPoint::of(program.shader.hardware_stage) {
            BindPoint::Graphics => &self.graphics.bindings,
            BindPoint::Compute => &self.compute.bindings,
        };
        let table: Vec<u32> = match data {
            UserData::ScratchRing => return Some(program.scratch.as_ref()?.memory.address()),
            UserData::Set(set) => return Some(bindings.sets[usize::from(set)]),
            UserData::Sets => bindings.sets.map(halves).concat(),
            UserData::MainPart => return Some(program.jumps[0]),
            UserData::NextPart => return Some(program.jumps[1]),
            UserData::DynamicBuffers => {
                bindings.dynamic_table(&program.shader.interface.dynamic_sets)
            }
            UserData::PushConstants => self.push_constants.to_vec(),
            UserData::VertexBuffers => return Some(self.vertex_table()),
            UserData::FeedbackBuffers => return Some(self.feedback_table()),
            UserData::PrimitiveCounters => {
                return self.queries.any().then(|| self.device.primitive_counters.address());
            }
            _ => return Some(self.device.stage_rings.of(data)?.as_ref()?.address()),
        };
        Some(self.upload(&table))
    }
}
