//! `OpImageWrite`.

use nir::{Dim, Numeric, Op, image_arg as arg};

use super::Translator;
use super::image::Components;
use super::types::Shape;
use crate::binary::Instruction;
use crate::error::{Result, require};

impl<'b> Translator<'b> {
    pub(super) fn write_image(&mut self, inst: Instruction) -> Result<()> {
        let [image, coordinates, texel] = inst.words()?;
        let mut request = self.request_for(image, false)?;
        require!(request.ty.dim != Dim::Subpass, "an input attachment cannot be written");
        self.image_operands(Op::ImageStore, &mut request, inst.rest(3))?;
        self.texel_address(&mut request, coordinates)?;
        let texel = self.operand(texel)?;
        let Shape { class, bits, count } = texel.ty.shape()?;
        let (count, signed) = (
            if bits == 64 { 1 } else { count.min(request.ty.channels) },
            request.image.numeric == Numeric::Signed,
        );
        let channels = texel.scalars[..count.into()]
            .iter()
            .map(|&value| self.resize_channel(value, class, bits.max(32), signed));
        request.args[arg::DATA] = self.code.vector(&channels.collect::<Components>());
        request.image.channels = (1 << count) - 1;
        self.issue(Op::ImageStore, nir::Type::VOID, &request);
        Ok(())
    }
}
