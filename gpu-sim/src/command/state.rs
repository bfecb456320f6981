//! What the command processor keeps from packet to packet.

use amdgpu::Generation;
use amdgpu::pm4::Ring;
use amdgpu::registers::*;

use crate::statistics::Statistics;
use crate::{Fault, Result};

/// A bottom right corner that takes in the largest screen.
const WHOLE_SCREEN: u32 = 0x4000_4000;
const ONE: u32 = 1_f32.to_bits();
const GFX11_DEPTH_RANGES: std::ops::Range<u32> = 0x2_82d0..0x2_8350;

/// The context registers that `CLEAR_STATE` leaves other than zero, with how often each repeats.
/// Chips whose drivers do without that packet get them from the kernel.
const CLEAR_STATE: &[(Register, u32, u32)] = &[
    (PA_SC_SCREEN_SCISSOR_BR, 1, WHOLE_SCREEN),
    (PA_SC_WINDOW_SCISSOR_BR, 1, WHOLE_SCREEN),
    (PA_SC_CLIPRECT_RULE, 1, 0xffff),
    (PA_SC_CLIPRECT_0_BR, 4, WHOLE_SCREEN),
    (PA_SC_EDGERULE, 1, 0xaa99_aaaa),
    (CB_TARGET_MASK, 1, u32::MAX),
    (CB_SHADER_MASK, 1, u32::MAX),
    (PA_SC_GENERIC_SCISSOR_BR, 1, WHOLE_SCREEN),
    (PA_SC_VPORT_SCISSOR_0_BR, 16, WHOLE_SCREEN),
    (PA_SC_VPORT_ZMAX_0, 16, ONE),
    (DB_STENCILREFMASK, 1, 0x100_0000),
    (DB_STENCILREFMASK_BF, 1, 0x100_0000),
    (SPI_PS_IN_CONTROL, 1, 2),
    (PA_CL_CLIP_CNTL, 1, 0x9_0000),
    (PA_SU_SC_MODE_CNTL, 1, 4),
    (PA_SC_LINE_CNTL, 1, 0x1000),
    (PA_SU_VTX_CNTL, 1, 5),
    (PA_CL_GB_VERT_CLIP_ADJ, 4, ONE),
    (PA_SC_AA_MASK_X0Y0_X1Y0, 2, u32::MAX),
    (PA_SC_BINNER_CNTL_0, 1, 3),
    (PA_SC_CONSERVATIVE_RASTERIZATION_CNTL, 1, 0x10_0000),
    (VGT_VERTEX_REUSE_BLOCK_CNTL, 1, 30),
    (VGT_OUT_DEALLOC_CNTL, 1, 32),
    (VGT_GS_PER_ES, 1, 0x100),
    (VGT_ES_PER_GS, 1, 0x80),
    (VGT_GS_PER_VS, 1, 2),
];

pub(super) struct State {
    pub ring: Ring,
    registers: RegisterFile,
    /// Which places in the register file are registers. Those of chips that do not draw here are
    /// not known, so all count.
    exists: Vec<bool>,
    /// For each place, the number of the draw that followed its last write; zero if there was none.
    written_for: Vec<u64>,
    next_draw: u64,
    /// A context register has changed since the last draw.
    pub context_changed: bool,
    /// What `PIXEL_PIPE_STAT_CONTROL` has set.
    pub occlusion_layout: Option<u64>,
    /// Between `PIPELINESTAT_START` and `PIPELINESTAT_STOP`.
    pub keeps_statistics: bool,
    pub statistics: Statistics,
    /// Whether predicated packets run.
    pub predicate: bool,
    /// For indirect draws, and for indirect dispatches.
    pub argument_bases: [u64; 2],
    pub index_base: u64,
    pub index_limit: u32,
    pub tasks: super::meshes::Tasks,
}

impl State {
    pub fn new(generation: Generation, ring: Ring) -> Self {
        let registers = RegisterFile::new(RegisterMap::of(generation));
        let mut exists = vec![!super::draws::is_modelled(generation); RegisterFile::LEN];
        for index in Register::all(registers.map()).filter_map(|it| registers.index(it)) {
            exists[index] = true;
        }
        // RADV writes the viewports' ranges of depth where gfx11 had them. Gfx12 has nothing there.
        if registers.map() == RegisterMap::Gfx12 {
            let vacated = GFX11_DEPTH_RANGES.step_by(4).map(Register::at);
            vacated.filter_map(|it| registers.index(it)).for_each(|index| exists[index] = true);
        }
        let mut state = Self {
            ring,
            registers,
            exists,
            written_for: vec![0; RegisterFile::LEN],
            next_draw: 1,
            context_changed: true,
            occlusion_layout: None,
            keeps_statistics: false,
            statistics: Statistics::default(),
            predicate: true,
            argument_bases: [0; 2],
            index_base: 0,
            index_limit: 0,
            tasks: Default::default(),
        };
        state.registers.set(VGT_MAX_VTX_INDX, u32::MAX);
        state.clear_context();
        state
    }

    pub fn keep_statistics(&mut self, counted: Statistics) {
        if self.keeps_statistics {
            self.statistics += counted;
        }
    }

    pub fn registers(&self) -> &RegisterFile {
        &self.registers
    }

    pub fn was_written(&self, register: Register) -> bool {
        self.registers.index(register).is_some_and(|index| self.written_for[index] != 0)
    }

    /// Whether it was written after the last draw.
    pub fn is_fresh(&self, register: Register) -> bool {
        self.registers
            .index(register)
            .is_some_and(|index| self.written_for[index] == self.next_draw)
    }

    /// Gives whether the draw has a new context.
    pub fn start_draw(&mut self) -> bool {
        self.next_draw += 1;
        std::mem::take(&mut self.context_changed)
    }

    pub fn clear_context(&mut self) {
        for address in (Space::Context.start()..Space::Context.end()).step_by(4) {
            self.registers.set(Register::at(address), 0);
        }
        for &(first, count, value) in CLEAR_STATE {
            (0..count).for_each(|index| self.registers.set(first.nth(index), value));
        }
        let no_offset = PA_SC_WINDOW_SCISSOR_TL::WINDOW_OFFSET_DISABLE.mask(self.registers.map());
        let viewports = (0..16).map(|index| PA_SC_VPORT_SCISSOR_0_TL.nth(index));
        for corner in viewports.chain([PA_SC_WINDOW_SCISSOR_TL, PA_SC_GENERIC_SCISSOR_TL]) {
            self.registers.set(corner, no_offset);
        }
        self.context_changed = true;
    }

    pub fn set_many(&mut self, first: Register, values: &[u32]) -> Result<()> {
        (0..).zip(values).try_for_each(|(index, &value)| self.set(first.plus(index), value))
    }

    /// Zero may be written to a gap between registers, as drivers do to set a range at once.
    pub fn set(&mut self, register: Register, value: u32) -> Result<()> {
        let index =
            self.registers.index(register).filter(|&index| self.exists[index] || value == 0);
        let Some(index) = index else {
            return Err(Fault::unsupported(format_args!("{register} = {value:#x}")));
        };
        self.written_for[index] = self.next_draw;
        if self.registers.get(register) != value {
            self.registers.set(register, value);
            self.context_changed |= register.space(self.registers.map()) == Some(Space::Context);
        }
        Ok(())
    }
}
