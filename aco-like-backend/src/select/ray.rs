//! The test of a ray against a node.

use amdgpu::isa::Opcode::image_bvh64_intersect_ray;
use amdgpu::isa::{Fields, Image};
use nir::{Access, Storage, Value};

use super::Selector;
use super::address::memory_use;
use super::tuples::Dwords;
use crate::Error;
use crate::ir::{Bank, Class, Inst, Operand};

impl Selector<'_> {
    pub(super) fn intersect_ray(&mut self, value: Value) -> Result<Operand, Error> {
        let (args, target) = (self.args(value), self.program.target);
        if !target.has_ray_intersection {
            return Err(self.unsupported(value, "on this chip"));
        }
        // From gfx11 each argument is a tuple. Before that each dword may lie anywhere.
        let mut address = Dwords::new();
        for &arg in &args[1..] {
            match target.has_partial_nsa {
                true => address.push(self.vgprs(arg)),
                false => self.push_dwords(arg, &mut address),
            }
        }
        address.iter_mut().for_each(|part| *part = self.copy_to(*part, Bank::Vector));
        let operands = [self.sgprs(args[0]), address[0], Operand::NONE, Operand::NONE];
        let result = self.program.temp(Class::new(Bank::Vector, 4));
        let mut inst = Inst::new(image_bvh64_intersect_ray, &[result], &operands);
        inst.srcs.extend_from_slice(&address[1..]);
        inst.memory = memory_use(Storage::empty(), Access::READ_ONLY);
        self.program.push(inst.with_fields(Fields::Image(Image::for_rays())));
        Ok(result)
    }
}
