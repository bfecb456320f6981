//! The pixel stage: its program, and the SGPRs that its waves start with.

use amdgpu::Target;
use amdgpu::registers::*;

use crate::launch::{HardwareStage, Launch};
use crate::shader::{ComputeUnit, OrderedWave, Wave};
use crate::{Fault, Result, modelled};

/// In the SGPR that a shader moves to M0, each quad but the first that starts a new primitive.
const NEW_PRIMITIVE: Bits = Bits::new(16, 30);

/// The SGPR that `LOAD_COLLISION_WAVEID` asks for.
mod collision {
    use amdgpu::registers::Bits;
    pub const OWN_ID: Bits = Bits::new(0, 9);
    pub const OVERLAPPED_ID: Bits = Bits::new(16, 25);
    pub const PACKER: Bits = Bits::new(28, 29);
    pub const OVERLAPS: Bits = Bits::bit(31);
}

/// Ids start just short of where they wrap, which a shader must allow for.
const FIRST_WAVE_ID: u32 = collision::OWN_ID.max() - 1;

pub(super) struct PixelStage {
    pub launch: Launch,
    /// No two fragments of one pixel may be in a wave, since it cannot wait for itself.
    pub keeps_pixels_apart: bool,
    loads_collision: bool,
    /// A wave is told how far each quad's primitive has been turned from the API's order.
    loads_turns: bool,
}

/// Which wave of which tile it is.
#[derive(Clone, Copy)]
pub(super) struct Turn {
    pub tile: u32,
    pub earlier_waves: u32,
}

impl PixelStage {
    pub fn new(registers: &RegisterFile, chip: &Target, strict: bool) -> Result<Self> {
        use DB_SHADER_CONTROL::*;
        modelled::require(registers, modelled::PIXEL_STAGE)?;
        let is_ordered = registers.flag(PRIMITIVE_ORDERED_PIXEL_SHADER);
        let loads_collision = registers.flag(SPI_SHADER_PGM_RSRC2_PS::LOAD_COLLISION_WAVEID);
        let (lacking, granularity) = match registers.map() {
            RegisterMap::Gfx9 => {
                modelled::require(registers, modelled::UNORDERED_PIXELS)?;
                (None, 0)
            }
            RegisterMap::Gfx10 => {
                let sent = PA_SC_SHADER_CONTROL::LOAD_COLLISION_WAVEID.moving();
                let lacking = (loads_collision && !registers.flag(sent)).then_some(sent);
                let order = PRIMITIVE_ORDERED_PIXEL_SHADER.moving();
                let lacking = lacking.or((loads_collision && !is_ordered).then_some(order));
                (lacking, registers.field(POPS_OVERLAP_NUM_SAMPLES))
            }
            RegisterMap::Gfx11 | RegisterMap::Gfx12 => {
                let rate = OVERRIDE_INTRINSIC_RATE_ENABLE;
                let lacking = (is_ordered && !registers.flag(rate)).then_some(rate);
                (lacking, registers.field(OVERRIDE_INTRINSIC_RATE))
            }
        };
        if let Some(field) = lacking.filter(|_| strict) {
            return Err(Fault::rule("ordered-state", format_args!("ordered waves need {field}")));
        }

        Ok(Self {
            launch: Launch::new(registers, HardwareStage::Pixel, chip)?,
            keeps_pixels_apart: is_ordered && granularity == 0,
            loads_collision,
            loads_turns: registers.flag(SPI_SHADER_PGM_RSRC1_PS::LOAD_PROVOKING_VTX),
        })
    }

    /// Readies a wave, all but its VGPRs. `primitive_starts` has a bit for each quad that starts one.
    ///
    /// A tile's waves run one after another, so each is taken to overlap the last, which has ended.
    pub fn start(
        &self,
        unit: &mut ComputeUnit,
        wave: &mut Wave,
        primitive_starts: u32,
        turn: Turn,
        slot: u32,
        exec: u64,
    ) {
        use collision::*;
        let id = FIRST_WAVE_ID.wrapping_add(turn.earlier_waves) & OWN_ID.max();
        let (overlapped, packer) = (id.wrapping_sub(1) & OWN_ID.max(), turn.tile & PACKER.max());
        let collision = OWN_ID.of(id)
            | OVERLAPPED_ID.of(overlapped)
            | PACKER.of(packer)
            | OVERLAPS.of(turn.earlier_waves != 0);
        let (mut system, mut used) = ([NEW_PRIMITIVE.of(primitive_starts >> 1), 0, 0], 1);
        let optional = [self.loads_collision.then_some(collision), self.loads_turns.then_some(0)];
        for value in optional.into_iter().flatten() {
            system[used] = value;
            used += 1;
        }
        self.launch.start(unit, wave, &system[..used], slot, exec);
        if self.loads_collision {
            wave.set_ordered(OrderedWave { packer, id, overlapped });
        }
    }
}
