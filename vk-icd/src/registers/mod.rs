//! From Vulkan's state to the values of registers.

mod blend;
mod depth_stencil;
mod geometry;
mod multisample;
mod preamble;
mod raster;
mod settings;
mod shader;
mod tessellation;
mod viewport;

use amdgpu::Target;
use amdgpu::registers::{RegisterMap, SPI_GFX_SCRATCH_BASE_LO, SPI_TMPRING_SIZE};
use ash::vk;
pub use multisample::count_control;
pub use preamble::preamble;
pub use raster::primitive_assembly;
pub use settings::{Setting, Settings};
pub use shader::UserRegisters;
use spirv_compile::HardwareStage;
pub use viewport::render_area;

use crate::Result;
use crate::command::DrawState;
use crate::pipeline::{FixedState, Program, TargetFormats};

fn expect<T>(interface: Option<T>) -> T {
    interface.expect("the compiler gives each stage its own kind of interface")
}

/// The registers that depend on one program alone.
fn launch(out: &mut Settings, program: &Program, target: &Target) {
    let interface = &program.shader.interface.stage;
    let target = &expect(target.with_wave_size(program.shader.statistics.wave_size));
    match program.shader.hardware_stage {
        HardwareStage::Hull => {
            tessellation::hull_shader(out, program, expect(interface.hull()), target)
        }
        HardwareStage::Geometry => {
            geometry::geometry_shader(out, program, expect(interface.geometry()), target)
        }
        HardwareStage::Vertex => {
            geometry::vertex_shader(out, program, expect(interface.vertex()), target);
        }
        HardwareStage::Primitive => {
            geometry::primitive_shader(out, program, expect(interface.vertex()), target);
        }
        HardwareStage::Pixel => {
            shader::pixel_shader(out, program, expect(interface.fragment()), target);
        }
        HardwareStage::Compute => {
            shader::compute_shader(out, program, expect(interface.compute()), target);
        }
    }
}

pub fn compute_pipeline(program: &Program, target: &Target) -> Vec<Setting> {
    let mut out = Settings::new(RegisterMap::of(target.generation));
    launch(&mut out, program, target);
    out.finish()
}

/// The registers that depend only on a graphics pipeline.
pub fn graphics_pipeline(
    programs: &[Program],
    fixed: &FixedState,
    target: &Target,
) -> Result<Vec<Setting>> {
    let mut out = Settings::new(RegisterMap::of(target.generation));
    programs.iter().for_each(|program| launch(&mut out, program, target));
    geometry::front_end(&mut out, &fixed.front);
    if let Some(tessellation) = &fixed.front.tessellation {
        tessellation::tessellator(&mut out, tessellation, fixed.lower_left_origin);
    }
    // The rasteriser stands between the last two.
    let [.., producer, pixel] = programs else { return Err(vk::Result::ERROR_UNKNOWN) };
    let outputs = expect(producer.shader.interface.stage.vertex());
    let inputs = expect(pixel.shader.interface.stage.fragment());
    shader::scratch_ring(&mut out, pixel, target, [SPI_TMPRING_SIZE, SPI_GFX_SCRATCH_BASE_LO]);
    shader::depth_control(&mut out, inputs, fixed);
    shader::interpolants(&mut out, outputs, inputs);
    blend::targets(&mut out, fixed, inputs, target);
    multisample::samples(&mut out, fixed, inputs);
    Ok(out.finish())
}

/// The context registers that depend on state which commands can change.
pub fn draw_state<'a>(
    state: &'a DrawState,
    fixed: &FixedState,
    targets: &TargetFormats,
    map: RegisterMap,
) -> impl Iterator<Item = Setting> + use<'a> {
    viewport::viewports(state, fixed, map)
        .chain(viewport::guard_band(state, fixed))
        .chain(raster::rasterizer(state, fixed, map))
        .chain(raster::depth_bias(state, targets))
        .chain(depth_stencil::tests(state, targets, map))
        .chain(blend::constants(state))
}
