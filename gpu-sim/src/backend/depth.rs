//! The depth back end: the bounds, stencil and depth tests, in that order.

use amdgpu::descriptor::CompareFunc;
use amdgpu::registers::*;
use amdgpu::surface::{SurfaceShape, SwizzleMode};

use super::attachment::{Attachment, Description, Located, Pixels};
use super::stencil::Face;
use super::{Quads, decode, require_off};
use crate::lanes::{LANES, Lanes, as_bits, clamp, compare, mask_of, per_lane, to_int};
use crate::memory::Memory;
use crate::{Fault, Result};

const UNORM16_MAX: f32 = u16::MAX as f32;

/// The depth and stencil surfaces and the tests that are on.
pub struct DepthTarget<'m> {
    depth: Option<Depth<'m>>,
    stencil: Option<(Attachment<'m>, [Face; 2])>,
}

struct Depth<'m> {
    attachment: Attachment<'m>,
    is_unorm16: bool,
    func: CompareFunc,
    writes: bool,
    bounds: Option<[f32; 2]>,
}

/// The lanes that come to be tested.
struct Fragments<'a> {
    pixels: Pixels<'a>,
    sample: u32,
    back_facing: u64,
    z: &'a Lanes<f32>,
    stencil_reference: Option<&'a Lanes>,
    mask: u64,
}

impl<'m> DepthTarget<'m> {
    /// `None` if no test is on.
    pub fn new(registers: &RegisterFile, memory: &'m Memory, strict: bool) -> Result<Option<Self>> {
        use DB_DEPTH_CONTROL::*;
        use DB_RENDER_CONTROL::{
            DEPTH_CLEAR_ENABLE, DEPTH_COPY, STENCIL_CLEAR_ENABLE, STENCIL_COPY,
        };
        require_off(
            registers,
            [DEPTH_CLEAR_ENABLE, STENCIL_CLEAR_ENABLE, DEPTH_COPY, STENCIL_COPY],
        )?;
        let tests_depth = registers.flag(Z_ENABLE) || registers.flag(DEPTH_BOUNDS_ENABLE);
        let has_depth = tests_depth && registers.flag(DB_Z_INFO::FORMAT);
        let has_stencil = registers.flag(STENCIL_ENABLE) && registers.flag(DB_STENCIL_INFO::FORMAT);
        if !has_depth && !has_stencil {
            return Ok(None);
        }
        require_off(
            registers,
            [
                DB_Z_INFO::TILE_SURFACE_ENABLE,
                ENABLE_COLOR_WRITES_ON_DEPTH_FAIL,
                DISABLE_COLOR_WRITES_ON_DEPTH_PASS,
            ],
        )?;
        let depth = has_depth.then(|| Depth::new(registers, memory, strict)).transpose()?;
        let stencil = match has_stencil {
            true => Some((
                STENCIL.attachment(registers, 1, memory, strict)?,
                Face::both(registers, registers.flag(DB_DEPTH_VIEW::STENCIL_READ_ONLY))?,
            )),
            false => None,
        };
        Ok(Some(Self { depth, stencil }))
    }

    /// Tests and writes one sample of the 8 by 8 block at (x, y), whose lanes are in Morton order.
    /// Returns the lanes that pass.
    #[allow(clippy::too_many_arguments)]
    pub fn test_block(
        &self,
        x: u32,
        y: u32,
        layer: u32,
        sample: u32,
        back_facing: bool,
        z: &Lanes<f32>,
        mask: u64,
    ) -> Result<u64> {
        let (pixels, back_facing) =
            (Pixels::Block { x, y, layer }, if back_facing { u64::MAX } else { 0 });
        self.test(&Fragments { pixels, sample, back_facing, z, stencil_reference: None, mask })
    }

    /// Writes nothing, and drops the lanes that would fail now without changing the stencil buffer.
    #[allow(clippy::too_many_arguments)]
    pub fn probe_block(
        &self,
        x: u32,
        y: u32,
        layer: u32,
        sample: u32,
        back_facing: bool,
        z: &Lanes<f32>,
        mask: u64,
    ) -> Result<u64> {
        let stencil_face = self.stencil.as_ref().map(|(_, faces)| faces[usize::from(back_facing)]);
        match &self.depth {
            // Pixels that are still being shaded may write first, so a failure must be one that
            // their writes cannot undo.
            Some(depth)
                if depth.failure_is_final()
                    && !stencil_face.is_some_and(|face| face.writes_on_failure()) =>
            {
                let located = depth.attachment.locate(Pixels::Block { x, y, layer });
                let mut quantized = None;
                Ok(mask & depth.compare(&located, sample, depth.quantize(z, &mut quantized))?.1)
            }
            _ => Ok(mask),
        }
    }

    /// Like [`Self::test_block`], for the quads of a shaded wave.
    pub fn test_quads(
        &self,
        quads: &Quads,
        sample: u32,
        back_facing: u64,
        z: &Lanes<f32>,
        stencil_reference: Option<&Lanes>,
        mask: u64,
    ) -> Result<u64> {
        self.test(&Fragments {
            pixels: Pixels::Quads(quads),
            sample,
            back_facing,
            z,
            stencil_reference,
            mask,
        })
    }

    fn test(&self, fragments: &Fragments) -> Result<u64> {
        let Some(depth) = &self.depth else {
            return self.test_stencil(fragments, fragments.mask, u64::MAX);
        };
        let located = depth.attachment.locate(fragments.pixels);
        let mut quantized = None;
        let z = depth.quantize(fragments.z, &mut quantized);
        let (in_bounds, passed) = depth.compare(&located, fragments.sample, z)?;
        let passed = self.test_stencil(fragments, fragments.mask & in_bounds, passed)?;
        if depth.writes {
            located.store(fragments.sample, passed, std::slice::from_ref(z))?;
        }
        Ok(passed)
    }

    /// Returns which of `lanes` pass both tests.
    #[inline]
    fn test_stencil(&self, fragments: &Fragments, lanes: u64, depth_passed: u64) -> Result<u64> {
        let Some((attachment, faces)) = &self.stencil else { return Ok(lanes & depth_passed) };
        let located = attachment.locate(fragments.pixels);
        let mut stored = [[0; LANES]];
        located.load(fragments.sample, &mut stored)?;
        let (mut passed, mut changed) = (0, 0);
        for (face, facing) in faces.iter().zip([!fragments.back_facing, fragments.back_facing]) {
            let lanes = lanes & facing & located.inside;
            if lanes != 0 {
                let outcome =
                    face.apply(&mut stored[0], fragments.stencil_reference, lanes, depth_passed);
                (passed, changed) = (passed | outcome.0, changed | outcome.1);
            }
        }
        located.store(fragments.sample, changed, &stored)?;
        Ok(passed)
    }
}

impl<'m> Depth<'m> {
    fn new(registers: &RegisterFile, memory: &'m Memory, strict: bool) -> Result<Self> {
        let element_bytes = decode(registers, DB_Z_INFO::FORMAT, |format| match format {
            ZFormat::Z_16 => Some(2),
            ZFormat::Z_32_FLOAT => Some(4),
            _ => None,
        })?;
        let tests = registers.flag(DB_DEPTH_CONTROL::Z_ENABLE);
        let func = decode(registers, DB_DEPTH_CONTROL::ZFUNC, CompareFunc::from_bits)?;
        let bounds = [DB_DEPTH_BOUNDS_MIN, DB_DEPTH_BOUNDS_MAX].map(|bound| registers.float(bound));
        Ok(Self {
            attachment: DEPTH.attachment(registers, element_bytes, memory, strict)?,
            is_unorm16: element_bytes == 2,
            func: if tests { func } else { CompareFunc::Always },
            writes: tests
                && registers.flag(DB_DEPTH_CONTROL::Z_WRITE_ENABLE)
                && !registers.flag(DB_DEPTH_VIEW::Z_READ_ONLY),
            bounds: registers.flag(DB_DEPTH_CONTROL::DEPTH_BOUNDS_ENABLE).then_some(bounds),
        })
    }

    fn failure_is_final(&self) -> bool {
        !self.writes || self.func != CompareFunc::NotEqual
    }

    /// `z` as the surface would hold it.
    #[inline]
    fn quantize<'a>(&self, z: &'a Lanes<f32>, storage: &'a mut Option<Lanes>) -> &'a Lanes {
        if !self.is_unorm16 {
            return as_bits(z);
        }
        storage.insert(per_lane(|i| {
            to_int((clamp(z[i], 0.0, 1.0) * UNORM16_MAX).round_ties_even()) as u32
        }))
    }

    /// The lanes within the bounds, and the lanes that pass the depth test.
    #[inline]
    fn compare(&self, located: &Located, sample: u32, z: &Lanes) -> Result<(u64, u64)> {
        let func = self.func;
        if func == CompareFunc::Always && self.bounds.is_none() {
            return Ok((located.inside, u64::MAX));
        }
        let mut stored = [[0; LANES]];
        located.load(sample, &mut stored)?;
        let (stored, is_unorm16) = (&stored[0], self.is_unorm16);
        let passed = match is_unorm16 {
            true => mask_of(
                #[inline(always)]
                move |i| compare(func, z[i], stored[i]),
            ),
            false => mask_of(
                #[inline(always)]
                move |i| compare(func, f32::from_bits(z[i]), f32::from_bits(stored[i])),
            ),
        };
        let in_bounds = self.bounds.map_or(u64::MAX, |[low, high]| {
            let value = |bits: u32| {
                if is_unorm16 { bits as f32 / UNORM16_MAX } else { f32::from_bits(bits) }
            };
            mask_of(|i| (low..=high).contains(&value(stored[i])))
        });
        Ok((in_bounds & located.inside, passed))
    }
}

/// The registers that are one surface's own.
struct Plane {
    read_base: [Register; 2],
    write_base: [Register; 2],
    mode: Field,
    pitch: Field,
}

const DEPTH: Plane = Plane {
    read_base: [DB_Z_READ_BASE, DB_Z_READ_BASE_HI],
    write_base: [DB_Z_WRITE_BASE, DB_Z_WRITE_BASE_HI],
    mode: DB_Z_INFO::SW_MODE,
    pitch: DB_Z_INFO2::EPITCH,
};

const STENCIL: Plane = Plane {
    read_base: [DB_STENCIL_READ_BASE, DB_STENCIL_READ_BASE_HI],
    write_base: [DB_STENCIL_WRITE_BASE, DB_STENCIL_WRITE_BASE_HI],
    mode: DB_STENCIL_INFO::SW_MODE,
    pitch: DB_STENCIL_INFO2::EPITCH,
};

impl Plane {
    fn attachment<'m>(
        &self,
        registers: &RegisterFile,
        element_bytes: u32,
        memory: &'m Memory,
        strict: bool,
    ) -> Result<Attachment<'m>> {
        let [address, write_address] =
            [self.read_base, self.write_base].map(|[low, high]| registers.address(low, high));
        if address != write_address {
            return Err(Fault::unsupported(format_args!(
                "{} differs from {}",
                self.read_base[0], self.write_base[0]
            )));
        }
        let mode = decode(registers, self.mode, SwizzleMode::from_bits)?;
        if strict && !mode.is_depth() {
            return Err(Fault::rule(
                "linear-surface",
                format_args!("{} is {mode:?}, which is not for depth", self.mode),
            ));
        }
        let slices = [DB_DEPTH_VIEW::SLICE_START, DB_DEPTH_VIEW::SLICE_MAX]
            .map(|field| registers.field(field));
        let shape = SurfaceShape {
            width: registers.field(DB_DEPTH_SIZE::X_MAX) + 1,
            height: registers.field(DB_DEPTH_SIZE::Y_MAX) + 1,
            slices: slices[1] + 1,
            levels: registers.field(DB_Z_INFO::MAXMIP) + 1,
            samples: 1 << registers.field(DB_Z_INFO::NUM_SAMPLES),
            element_bytes,
            is_volume: false,
        };
        let (pitch, level) =
            (registers.field(self.pitch) + 1, registers.field(DB_DEPTH_VIEW::MIPID));
        Attachment::new(Description { address, shape, mode, pitch, level, slices }, memory, strict)
    }
}
