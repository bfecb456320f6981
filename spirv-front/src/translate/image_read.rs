//! Sampling, gathers and texel loads.

use nir::{Op, Value, image_arg as arg};
use spirv::Op as Spv;

use super::Translator;
use super::image::{Components, Request};
use super::types::{Class, Shape};
use crate::binary::Instruction;
use crate::error::{Result, require};

/// What an instruction that reads texels does.
#[derive(Clone, Copy)]
pub struct Read {
    op: Op,
    compares: bool,
    projects: bool,
    sparse: bool,
}

impl Read {
    pub fn of(op: Spv) -> Option<Self> {
        use Spv::*;
        let (kind, compares, projects) = match op {
            ImageSampleImplicitLod | ImageSampleExplicitLod => (Op::ImageSample, false, false),
            ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod => {
                (Op::ImageSample, false, false)
            }
            ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => {
                (Op::ImageSample, true, false)
            }
            ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod => {
                (Op::ImageSample, true, false)
            }
            ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => {
                (Op::ImageSample, false, true)
            }
            ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => {
                (Op::ImageSample, true, true)
            }
            ImageGather | ImageSparseGather => (Op::ImageGather, false, false),
            ImageDrefGather | ImageSparseDrefGather => (Op::ImageGather, true, false),
            ImageFetch | ImageSparseFetch | ImageRead | ImageSparseRead => {
                (Op::ImageLoad, false, false)
            }
            _ => return None,
        };
        let first_sparse = ImageSparseSampleImplicitLod as u32;
        Some(Self { op: kind, compares, projects, sparse: op as u32 >= first_sparse })
    }
}

impl<'b> Translator<'b> {
    fn sample_address(
        &mut self,
        read: Read,
        request: &mut Request,
        inst: Instruction,
    ) -> Result<()> {
        let (code, ty) = (self.code, request.ty);
        let count = ty.dim.axes() + usize::from(ty.arrayed) + usize::from(read.projects);
        let mut coordinates = self.leading(inst.word(3)?, Class::Float, count)?;
        let args = &mut request.args;
        if read.compares {
            args[arg::REFERENCE] = self.argument(inst.word(4)?, Class::Float, 1)?;
        }
        if read.projects
            && let Some(divisor) = coordinates.pop()
        {
            let projected =
                coordinates.iter_mut().chain(read.compares.then_some(&mut args[arg::REFERENCE]));
            projected.for_each(|value| *value = (code.float(*value) / code.float(divisor)).value);
        }
        args[arg::COORDINATES] = code.vector(&coordinates);
        if request.offset.iter().any(|&offset| code.known(offset) != Some(0)) {
            args[arg::OFFSET] = code.vector(&request.offset);
        }
        let implicit = args[arg::LOD] == Value::NONE && args[arg::DDX] == Value::NONE;
        if implicit && (read.op == Op::ImageSample || args[arg::BIAS] != Value::NONE) {
            require!(self.has_derivatives(), "this stage has no implicit level of detail");
        }
        Ok(())
    }

    pub(super) fn read_image(&mut self, inst: Instruction, read: Read) -> Result<()> {
        let (code, result) = (self.code, self.result_type(inst)?);
        if read.sparse {
            require!(
                result.parts() == 2 && result.part(0)?.0.shape == Some(Shape::I32),
                "the result has no residency code"
            );
        }
        let texel = if read.sparse { result.part(1)?.0 } else { result }.shape()?;
        require!(texel.class != Class::Bool, "a texel is not a boolean");
        let mut request = self.request_for(inst.word(2)?, read.op != Op::ImageLoad)?;
        let gathers = read.op == Op::ImageGather;
        self.image_operands(
            read.op,
            &mut request,
            inst.rest(4 + usize::from(read.compares || gathers)),
        )?;
        match read.op {
            Op::ImageLoad => self.texel_address(&mut request, inst.word(3)?)?,
            _ => self.sample_address(read, &mut request, inst)?,
        }

        // A format of 64 bits has one channel.
        let wide = texel.bits == 64 && read.op == Op::ImageLoad;
        let count = if gathers {
            4
        } else if wide || read.compares {
            1
        } else {
            texel.count
        };
        request.image.sparse = read.sparse;
        request.image.channels = match (gathers, read.compares) {
            (true, false) => 1 << self.literal(inst.word(4)?)?.min(3),
            (true, true) => 1,
            (false, _) => (1 << count) - 1,
        };
        let ty = nir::Type::vector(if wide { 64 } else { 32 }, count + u8::from(read.sparse));
        let mut components = match request.offsets {
            Some(offsets) => self.gather_apart(ty, &mut request, offsets),
            None => code.components(self.issue(read.op, ty, &request)).collect(),
        };
        let residency = read.sparse.then(|| components.pop()).flatten();
        if wide {
            // Alpha is 1, but 0 through a null descriptor, so it is read too.
            (request.image.sparse, request.image.channels) = (false, 1 << 3);
            let alpha = code.int(self.issue(read.op, nir::Type::B32, &request)).resize(64, false);
            let zero = code.constant(nir::Type::B64, 0);
            components.extend([zero, zero, alpha.value]);
            components.truncate(texel.count.into());
        }
        let residency = residency.map(|value| code.int(value).resize(32, false).value);
        let components = components
            .iter()
            .map(|&value| self.resize_channel(value, texel.class, texel.bits, false));
        self.result_from(inst, residency.into_iter().chain(components).collect::<Components>())
    }

    /// One gather for each offset, of which the last component is the texel at that offset.
    fn gather_apart(
        &mut self,
        ty: nir::Type,
        request: &mut Request,
        offsets: [Value; 4],
    ) -> Components {
        let code = self.code;
        let gathers = offsets.map(|offset| {
            request.args[arg::OFFSET] = offset;
            self.issue(Op::ImageGather, ty, request)
        });
        let mut components: Components =
            gathers.iter().map(|&gather| code.extract(gather, 3)).collect();
        if request.image.sparse {
            components.extend(
                gathers
                    .iter()
                    .map(|&gather| code.extract(gather, 4))
                    .reduce(|a, b| code.op(Op::Or, &[a, b])),
            );
        }
        components
    }
}
