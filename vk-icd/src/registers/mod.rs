//! From Vulkan's state to the values of registers.

mod blend;
mod depth_stencil;
mod draw;
mod geometry;
mod multisample;
mod preamble;
mod prebuilt;
mod raster;
mod settings;
mod shader;
mod shading_rate;
mod tessellation;
mod viewport;

use amdgpu::Target;
use amdgpu::registers::{RegisterMap, SPI_GFX_SCRATCH_BASE_LO, SPI_TMPRING_SIZE};
use ash::vk;
pub use draw::{Draw, draw_state};
pub use preamble::preamble;

pub use prebuilt::Prebuilt;
pub use settings::{Setting, Settings};
pub use shader::{PixelTraits, UserRegisters};
use spirv_compile::HardwareStage;
pub use viewport::render_area;

use crate::Result;
use crate::pipeline::{FrontEnd, Program};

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

pub fn compute_pipeline(program: &Program, target: &Target) -> Prebuilt {
    let mut out = Settings::new(RegisterMap::of(target.generation));
    launch(&mut out, program, target);
    Prebuilt::new(out.map, out.finish())
}

/// The registers that depend only on the programs of a draw.
pub fn executable(
    programs: &[Program],
    front: &FrontEnd,
    origin: vk::TessellationDomainOrigin,
    target: &Target,
) -> Result<Prebuilt> {
    let mut out = Settings::new(RegisterMap::of(target.generation));
    programs.iter().for_each(|program| launch(&mut out, program, target));
    geometry::front_end(&mut out, front);
    if let Some(tessellation) = &front.tessellation {
        tessellation::tessellator(
            &mut out,
            tessellation,
            origin == vk::TessellationDomainOrigin::LOWER_LEFT,
        );
    }
    // The rasteriser stands between the last two.
    let [.., producer, pixel] = programs else { return Err(vk::Result::ERROR_UNKNOWN) };
    let outputs = expect(producer.shader.interface.stage.vertex());
    let inputs = expect(pixel.shader.interface.stage.fragment());
    shader::scratch_ring(&mut out, pixel, target, [SPI_TMPRING_SIZE, SPI_GFX_SCRATCH_BASE_LO]);
    shader::interpolants(&mut out, outputs, inputs);
    Ok(Prebuilt::new(out.map, out.finish()))
}
