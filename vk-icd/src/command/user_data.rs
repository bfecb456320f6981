//! Fills the user SGPRs that the compiler has asked for.

use amdgpu::descriptor::BufferDescriptor;
use amdgpu::registers::Register;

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
            let mut put =
                |words: &[u32]| sgprs[argument.sgpr.into()..][..words.len()].copy_from_slice(words);
            match argument.data {
                // Each draw or dispatch writes these.
                UserData::BaseVertex
                | UserData::BaseInstance
                | UserData::DrawIndex
                | UserData::ViewIndex
                | UserData::NumWorkgroups => {}
                UserData::Set(set) => {
                    put(&halves(self.bindings_of(program).sets[usize::from(set)]))
                }
                UserData::PushConstant(dword) => put(&[self.push_constants[usize::from(dword)]]),
                UserData::VertexBuffer(slot) => put(&self.vertex_descriptor(slot.into())),
                UserData::AttributeRing => put(&self.attribute_ring(program)),
                UserData::Assembly => put(&[self.graphics.assembly.to_word()]),
                UserData::SampleLocations => {
                    put(&amdgpu::samples::packed(self.graphics.state.locations()))
                }
                UserData::ReadSlots => put(&halves(interface.needs.read_slots)),
                data => put(&halves(self.address_of(data, program).unwrap_or(0))),
            }
        }
        if let values @ [_, ..] = &sgprs[first_sgpr as usize..][..interface.user_sgprs as usize] {
            self.stream.set_many(first, values);
        }
        if let Some(pointer) = pointer.filter(|_| sgprs[..2] != [0; 2]) {
            self.stream.set_many(pointer, &sgprs[..2]);
        }
    }

    fn attribute_ring(&self, program: &Program) -> [u32; 4] {
        let ring = self.device.rings.as_ref().expect("the chip has the ring").attributes;
        let parameters =
            program.shader.interface.stage.vertex().map_or(0, |it| it.parameters.len());
        BufferDescriptor::attribute_ring(ring.address, ring.bytes, parameters as u32)
            .to_words(self.device.generation())
    }

    fn bindings_of(&self, program: &Program) -> &Bindings {
        match BindPoint::of(program.shader.hardware_stage) {
            BindPoint::Graphics => &self.graphics.bindings,
            BindPoint::Compute => &self.compute.bindings,
        }
    }

    #[inline(never)]
    fn address_of(&mut self, data: UserData, program: &Program) -> Option<u64> {
        let bindings = self.bindings_of(program);
        let table: Vec<u32> = match data {
            UserData::ScratchRing => return Some(program.scratch.as_ref()?.memory.address()),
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
