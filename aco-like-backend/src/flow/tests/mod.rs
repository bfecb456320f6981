//! `nir` text in, a snapshot of the finished code out. A case is a `# title` and some lines, which
//! may use the uniform `%s`, the divergent `%a` and `%b`, and `%buffer`.

use std::fmt::Write;

use amdgpu::Target;
use amdgpu::isa::Reg;

use crate::{HardwareStage, Keep, Launch, Switches};

const HEADER: &str = "shader fragment
%buffer:32x4 = uniform_argument
%s:32 = uniform_argument index=1
%a:32 = lane_argument index=2
%b:32 = lane_argument index=3
";

fn listing(case: &str) -> String {
    let (title, code) = case.split_once('\n').unwrap();
    let shader = nir::parse(&format!("{HEADER}{code}")).unwrap();
    nir::validate(&shader).unwrap();
    let launch = Launch {
        target: Target::GFX900,
        stage: HardwareStage::Pixel,
        arguments: [Reg::sgpr(0), Reg::sgpr(4), Reg::vgpr(0), Reg::vgpr(1)].map(Some).to_vec(),
        scratch_base: Reg::sgpr(6),
        scratch_wave_offset: Reg::sgpr(8),
        initial_sgprs: 9,
        initial_vgprs: 2,
        interpolants: 0,
    };
    let switches = Switches { validate: true, ..Switches::default() };
    let binary =
        crate::compile(&shader, &launch, switches, Keep { listing: true, ..Keep::default() });
    binary.unwrap().listing.iter().fold(format!("# {title}\n"), |mut text, listed| {
        writeln!(text, "{:2}  {}", listed.word, listed.inst.display(&launch.target)).unwrap();
        text
    })
}

#[test]
fn control_flow() {
    let listings: Vec<_> =
        include_str!("control_flow.nir").split("# ").skip(1).map(listing).collect();
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(listings.join("\n"));
    });
}
