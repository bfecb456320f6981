//! The order of tests around the pixel shader, and what its exports do to coverage and depth.

use amdgpu::isa::Export;
use amdgpu::registers::{DB_SHADER_CONTROL::*, SPI_SHADER_EX_FORMAT::*, *};

use super::inputs::Points;
use super::multisample::{Coverage, Multisample};
use super::packed::Packed;
use super::polygon::{Polygon, Rect};
use super::raster;
use crate::backend::{BlockSample, ColorTargets, DepthTarget, Fragments, Pixels, alpha_channel};
use crate::lanes::{self, Lanes, fill, mask_of, per_lane, vectorized};
use crate::ordering::Journal;
use crate::shader::{DUAL_SOURCE_EXPORT, Exported, Wave};
use crate::workers::Machine;
use crate::{Fault, Result, modelled};

/// When depth and stencil are tested and written, and samples counted.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Early,
    /// After the shader, which need not run for samples that are sure to fail.
    LateWithProbe,
    Late,
}

/// What a thread keeps of the back ends' work.
pub(super) struct Tally<'a> {
    pub samples_passed: &'a mut u64,
    pub journal: &'a mut Journal,
}

pub(super) struct Output<'m> {
    depth: Option<DepthTarget<'m>>,
    color: ColorTargets<'m>,
    order: Order,
    /// `DB_SHADER_CONTROL`.
    control: u32,
    /// The depth export is two pairs of 16 bits.
    packed_depth_export: bool,
    /// For each pixel of a quad, what is added to its alpha in samples before that is rounded down.
    alpha_to_coverage: Option<[f32; 4]>,
    /// The export that has that alpha, and its format.
    alpha_export: (u8, u32),
    map: RegisterMap,
    counts_samples: bool,
    strict: bool,
}

impl<'m> Output<'m> {
    pub fn new(registers: &RegisterFile, machine: Machine<'m>) -> Result<Self> {
        use DB_ALPHA_TO_MASK::*;
        let dither = [
            ALPHA_TO_MASK_OFFSET0,
            ALPHA_TO_MASK_OFFSET1,
            ALPHA_TO_MASK_OFFSET2,
            ALPHA_TO_MASK_OFFSET3,
        ];
        let alpha_to_coverage = (registers.flag(ALPHA_TO_MASK_ENABLE)
            && !registers.flag(ALPHA_TO_MASK_DISABLE))
        .then(|| dither.map(|offset| registers.field(offset) as f32 / 4.0));
        let control = registers.get(DB_SHADER_CONTROL);
        let any = |fields: &[Field]| fields.iter().any(|field| field.is_set(control));
        let order = if any(&[DEPTH_BEFORE_SHADER]) {
            Order::Early
        } else if any(&[Z_EXPORT_ENABLE, STENCIL_TEST_VAL_EXPORT_ENABLE])
            || matches!(Z_ORDER.get(control), ZOrder::LATE_Z | ZOrder::RE_Z)
        {
            Order::Late
        } else if any(&[KILL_ENABLE, MASK_EXPORT_ENABLE]) || alpha_to_coverage.is_some() {
            Order::LateWithProbe
        } else {
            Order::Early
        };
        let depth_format = registers.field(SPI_SHADER_Z_FORMAT::Z_EXPORT_FORMAT);
        let map = registers.map();
        let alpha_export = match map {
            RegisterMap::Gfx11 | RegisterMap::Gfx12 if depth_format != SPI_SHADER_ZERO => {
                (Export::MRTZ, depth_format)
            }
            _ if any(&[COVERAGE_TO_MASK_ENABLE]) => (Export::MRTZ, depth_format),
            _ => (Export::MRT0, registers.field(SPI_SHADER_COL_FORMAT::COL0_EXPORT_FORMAT)),
        };
        let counts_samples = registers.flag(DB_COUNT_CONTROL::ZPASS_ENABLE)
            && !registers.flag(DB_COUNT_CONTROL::ZPASS_INCREMENT_DISABLE);
        if counts_samples {
            modelled::require(registers, modelled::COUNTING)?;
        }
        let strict = machine.is_strict();
        Ok(Self {
            depth: DepthTarget::new(registers, machine.target().tiling, machine.memory, strict)?,
            color: ColorTargets::new(registers, machine.target().tiling, machine.memory, strict)?,
            order,
            control,
            packed_depth_export: depth_format == SPI_SHADER_UINT16_ABGR,
            alpha_to_coverage,
            alpha_export,
            map,
            counts_samples,
            strict,
        })
    }

    /// The chip starts no pixel waves whose results nothing would use.
    pub fn needs_shader(&self) -> bool {
        self.order != Order::Early || !self.color.is_empty() || EXEC_ON_NOOP.is_set(self.control)
    }

    /// Which of `lanes` go on to the shader.
    #[inline(always)]
    pub fn test_early(
        &self,
        polygon: &Polygon,
        block: Rect,
        multisample: &Multisample,
        sample: usize,
        mut lanes: u64,
        Tally { samples_passed, journal }: Tally,
    ) -> Result<u64> {
        if let Some(depth) = self.depth.as_ref().filter(|_| self.order != Order::Late) {
            let block = BlockSample {
                x: block.left as u32,
                y: block.top as u32,
                layer: polygon.layer,
                sample: sample as u32,
                back_facing: polygon.back_facing,
                z: &raster::block_depth(polygon, block, multisample, sample),
                mask: lanes,
            };
            lanes = match self.order {
                Order::Early => depth.test_block(&block, journal)?,
                _ => depth.probe_block(&block)?,
            };
        }
        if self.order == Order::Early && self.counts_samples {
            *samples_passed += u64::from(lanes.count_ones());
        }
        Ok(lanes)
    }

    /// Takes the exports of a wave that has ended.
    pub fn finish(
        &self,
        packed: &Packed,
        multisample: &Multisample,
        wave: &Wave,
        Tally { samples_passed, journal }: Tally,
    ) -> Result<()> {
        let mut coverage = packed.coverage;
        self.apply_masks(&mut coverage, multisample.samples, wave)?;
        let coverage = &mut coverage[..multisample.samples];
        if self.order != Order::Early {
            self.test_late(packed, multisample, wave, coverage, journal)?;
            if self.counts_samples {
                *samples_passed +=
                    coverage.iter().map(|lanes| u64::from(lanes.count_ones())).sum::<u64>();
            }
        }
        if coverage.iter().all(|&lanes| lanes == 0) {
            return Ok(());
        }
        if self.map >= RegisterMap::Gfx11 {
            if let Some(sources) = dual_sources(wave) {
                let source = |target| sources.get(usize::from(target));
                return self.color.write(&packed.quads, coverage, journal, source);
            }
            if self.strict && self.color.has_two_sources() && wave.export(Export::MRT0).is_some() {
                return Err(Fault::rule(
                    "dual-source",
                    "two sources need the exports of their own",
                ));
            }
        }
        self.color
            .write(&packed.quads, coverage, journal, |target| Some(&wave.export(target)?.channels))
    }

    /// Kills, the exported sample mask, and alpha to coverage.
    fn apply_masks(&self, coverage: &mut Coverage, samples: usize, wave: &Wave) -> Result<()> {
        let coverage = &mut coverage[..samples];
        let alive = wave.valid_mask();
        if self.strict
            && !KILL_ENABLE.is_set(self.control)
            && coverage.iter().any(|lanes| lanes & !alive != 0)
        {
            return Err(Fault::rule(
                "kill-enable",
                format_args!("pixels are killed without {KILL_ENABLE}"),
            ));
        }
        coverage.iter_mut().for_each(|lanes| *lanes &= alive);

        if let Some(export) = self.depth_export(wave, MASK_EXPORT_ENABLE) {
            let masks = &export.channels[if self.packed_depth_export { 1 } else { 2 }];
            for (sample, lanes) in coverage.iter_mut().enumerate() {
                *lanes &= mask_of(|lane| masks[lane] >> sample & 1 != 0);
            }
        }
        if let Some(dither) = self.alpha_to_coverage
            && let Some(alpha) = self.alpha(wave)
        {
            for (sample, lanes) in coverage.iter_mut().enumerate() {
                *lanes &= mask_of(|lane| {
                    alpha[lane] * samples as f32 + dither[lane % 4] >= (sample + 1) as f32
                });
            }
        }
        Ok(())
    }

    /// The alpha that becomes coverage, if its export's format has one that is a fraction.
    fn alpha(&self, wave: &Wave) -> Option<Lanes<f32>> {
        let (target, format) = self.alpha_export;
        let channels = match dual_sources(wave).filter(|_| target == Export::MRT0) {
            Some([first, _]) => first,
            None => wave.export(target)?.channels,
        };
        let high = |lane: usize| (channels[1][lane] >> 16) as u16;
        Some(match format {
            SPI_SHADER_32_AR => bytemuck::cast(channels[alpha_channel(self.map)]),
            SPI_SHADER_32_ABGR => bytemuck::cast(channels[3]),
            SPI_SHADER_FP16_ABGR => fill(|lane| half::f16::from_bits(high(lane)).to_f32()),
            SPI_SHADER_UNORM16_ABGR => fill(|lane| f32::from(high(lane)) / f32::from(u16::MAX)),
            SPI_SHADER_SNORM16_ABGR => {
                fill(|lane| f32::from(high(lane) as i16) / f32::from(i16::MAX))
            }
            _ => return None,
        })
    }

    fn depth_export<'w>(&self, wave: &'w Wave, enable: Field) -> Option<&'w Exported> {
        enable.is_set(self.control).then(|| wave.export(Export::MRTZ))?
    }

    fn test_late(
        &self,
        packed: &Packed,
        multisample: &Multisample,
        wave: &Wave,
        coverage: &mut [u64],
        journal: &mut Journal,
    ) -> Result<()> {
        let Some(depth) = &self.depth else { return Ok(()) };
        let exported = self.depth_export(wave, Z_EXPORT_ENABLE).map(|export| {
            per_lane(|lane| {
                let [near, far] = packed.polygons[lane / 4].depth_range;
                lanes::clamp(f32::from_bits(export.channels[0][lane]), near, far)
            })
        });
        let stencil = self.depth_export(wave, STENCIL_TEST_VAL_EXPORT_ENABLE).map(|export| {
            let (channel, shift) = if self.packed_depth_export { (0, 16) } else { (1, 0) };
            export.channels[channel].map(|word| word >> shift & 0xff)
        });
        for (sample, lanes) in coverage.iter_mut().enumerate().filter(|(_, lanes)| **lanes != 0) {
            let z = exported.unwrap_or_else(|| {
                vectorized(
                    #[inline(always)]
                    || Points::offset(packed, multisample.position(sample)).map(raster::depth_at),
                )
            });
            let fragments = Fragments {
                pixels: Pixels::Quads(&packed.quads),
                sample: sample as u32,
                back_facing: packed.back_facing,
                z: &z,
                stencil_reference: stencil.as_ref(),
                mask: *lanes,
            };
            *lanes = depth.test(&fragments, journal)?;
        }
        Ok(())
    }
}

/// From gfx11, two sources of a blend come in two exports of their own. One has both sources of each
/// even lane, in that lane and the next, and the other those of each odd lane.
fn dual_sources(wave: &Wave) -> Option<[[Lanes; 4]; 2]> {
    let exports = [wave.export(DUAL_SOURCE_EXPORT)?, wave.export(DUAL_SOURCE_EXPORT + 1)?];
    Some([0, 1].map(|source| {
        [0, 1, 2, 3]
            .map(|channel| fill(|lane| exports[lane % 2].channels[channel][lane & !1 | source]))
    }))
}
