//! Image instructions: their addresses, their derivatives, and where generations differ.

use amdgpu::descriptor::{ImageDescriptor, ImageType, SamplerDescriptor};
use amdgpu::format::{DataFormat, NumberFormat, XYZW};
use amdgpu::{Generation, Target};

use super::{Bench, DATA};

/// Puts an image with rows of 64 texels in `s[8:15]`, and a sampler in `s[16:19]`.
fn bind(
    generation: Generation,
    image_type: ImageType,
    number_format: NumberFormat,
    [width, height, depth]: [u32; 3],
) -> String {
    let image = ImageDescriptor {
        address: DATA,
        image_type,
        data_format: DataFormat::D32,
        number_format,
        swizzle: XYZW,
        width,
        height,
        depth,
        pitch: 64,
        ..ImageDescriptor::default()
    };
    let sampler = SamplerDescriptor::default().to_words(generation);
    let words = image.to_words(generation).into_iter().chain(sampler);
    (8..).zip(words).map(|(sgpr, word)| format!("s_mov_b32 s{sgpr}, {word};")).collect()
}

/// Binds a 2D image of floats.
pub fn image_prologue(generation: Generation) -> String {
    bind(generation, ImageType::D2, NumberFormat::Float, [64, 16, 1])
}

fn integers(target: Target, image_type: ImageType, size: [u32; 3]) -> String {
    bind(target.generation, image_type, NumberFormat::Uint, size)
}

#[test]
fn an_image_address_is_as_long_as_its_descriptor_says() {
    let Some(mut bench) = Bench::new(true) else { return };
    let image = image_prologue(Generation::Gfx9);
    bench.trips(
        "wait",
        &format!("{image} ds_read_b32 {{v5|v6}}, v1; image_load v2, v4, s[8:15] dmask:1"),
    );
    bench.trips(
        "declared-registers",
        &format!("{image} image_load v2, {{v15|v14}}, s[8:15] dmask:1"),
    );
    // Samples and other loads complete in any order.
    let sample = "image_sample_lz v2, v[0:1], s[8:15], s[16:19] dmask:1";
    bench.trips(
        "wait",
        &format!("{image} {{image_load v2, v0, s[8:15] dmask:1|{sample}}}; {sample}"),
    );
}

#[test]
fn an_image_load_must_not_find_an_old_texel_in_a_cache() {
    let rdna = "buffer_gl1_inv; buffer_gl0_inv";
    for (target, dim, too_little, enough, invalidate) in [
        (Target::GFX900, "", "", "glc", "buffer_wbinvl1"),
        (Target::GFX1030, "dim:SQ_RSRC_IMG_2D", "glc", "glc dlc", rdna),
    ] {
        let Some(mut bench) = Bench::on(target, true) else { return };
        let image =
            integers(target, ImageType::D2, [64, 4, 1]) + "v_mov_b32 v4, 0; v_mov_b32 v5, 0;";
        let access =
            |opcode, bits| format!("image_{opcode}, v[4:5], s[8:15] dmask:1 {dim} unorm {bits}");
        let load = |bits| access("load v2", bits);
        assert_eq!(bench.sees(1, &format!("{image} {}", load(""))), 1);
        bench.memory.store(DATA, 2_u32).unwrap();
        bench.trips("stale-image", &format!("{image} {{{}|{}}}", load(too_little), load(enough)));
        assert_eq!(bench.sees(3, &format!("{image} {}", load(""))), 3);
        bench.memory.store(DATA, 4_u32).unwrap();
        bench.trips("stale-image", &format!("{image} {{s_nop 0|{invalidate}}}; {}", load("")));
        // The unit's own store is no surprise to it.
        assert_eq!(bench.gives(&format!("{image} {}; {}", access("store v4", ""), load(""))), [0]);
    }
}

#[test]
fn an_image_load_that_races_with_its_workgroup_gets_the_old_texel() {
    let target = Target::GFX1030_WAVE32;
    let Some(mut bench) = Bench::on(target, true) else { return };
    bench.shader.wgp_mode = true;
    let image = integers(target, ImageType::D2, [64, 4, 1]) + "v_mov_b32 v4, 0; v_mov_b32 v5, 0";
    let texel = "v[4:5], s[8:15] dmask:1 dim:SQ_RSRC_IMG_2D unorm";
    let load = format!("image_load v2, {texel}; s_waitcnt vmcnt(0)");
    let mut exchange = |between: &str| {
        bench.run_pair(&format!(
            "{image}; {load}; s_barrier; s_cmp_eq_u32 s4, 0; s_cselect_b32 exec_lo, 1, 0; v_mov_b32 v3, 7
            image_store v3, {texel}; s_mov_b32 exec_lo, 1; s_waitcnt_vscnt null, 0; {between}; {load}"
        ))
    };
    assert_eq!(exchange("s_nop 0").unwrap(), 0);
    assert_eq!(exchange("s_barrier").unwrap_err().broken_rule(), Some("stale-image"));
    assert_eq!(exchange("s_barrier; buffer_gl0_inv").unwrap(), 7);
}

#[test]
fn a_derivative_from_a_lane_that_did_not_run_is_garbage() {
    let Some(mut bench) = Bench::new(true) else { return };
    let mut level = |exec: u32| {
        let text = format!(
            "{} s_mov_b64 exec, {exec}; v_and_b32 v4, 1, v0; v_cvt_f32_u32 v4, v4; v_mov_b32 v5, 0
            image_get_lod v2, v[4:5], s[8:15], s[16:19] dmask:2",
            image_prologue(Generation::Gfx9)
        );
        f32::from_bits(bench.run(&text).unwrap().vgpr(2)[0])
    };
    assert!((level(0b1111) - 6.0).abs() < 0.01);
    assert!(!(5.0..7.0).contains(&level(0b0001)));
}

#[test]
fn gfx10_takes_an_image_address_by_dim_and_from_any_registers() {
    let target = Target::GFX1030_WAVE32;
    let Some(mut bench) = Bench::on(target, true) else { return };
    let image =
        integers(target, ImageType::D2Array, [64, 4, 4]) + "v_mov_b32 v9, 2; v_mov_b32 v5, 3;";
    let mut load = |address, rest| {
        bench.gives(&format!("{image} v_lshl_or_b32 v4, 2, 16, v0; image_load v2, {address}, s[8:15] dmask:1 dim:SQ_RSRC_IMG_{rest}"))
    };
    assert_eq!(load("[v0, v9, v5]", "2D_ARRAY"), [896, 897]);
    assert_eq!(load("[v0, v9]", "2D"), [128, 129]);
    assert_eq!(load("v[4:5]", "2D_ARRAY a16"), [896, 897]);

    // Each gradient is one register of two halves, so the coordinates are the third and fourth.
    let sample = "v_mov_b32 v4, 0; v_mov_b32 v6, 0.5; v_mov_b32 v7, 0x3e800000
        image_sample_d_g16 v2, [v4, v4, v6, v7], s[8:15], s[16:19] dmask:1 dim:SQ_RSRC_IMG_2D";
    assert_eq!(bench.gives(&format!("{image} {sample}")), [96]);
}

#[test]
fn gfx8_gathers_integers_late_and_clamps_a_cubes_face_with_its_layer() {
    for (target, lower_left, face) in [(Target::GFX803, 160, 5), (Target::GFX900, 95, 2)] {
        let Some(mut bench) = Bench::on(target, true) else { return };
        let image = integers(target, ImageType::D2, [64, 4, 1]);
        let gather = "v_mov_b32 v6, 0.5; v_mov_b32 v7, 0x3e800000; image_gather4_lz v[2:5], v[6:7], s[8:15], s[16:19] dmask:1";
        assert_eq!(bench.gives(&format!("{image} {gather}")), [lower_left]);
        // The third face of a second cube, which is not there.
        let cube = integers(target, ImageType::Cube, [1, 1, 6]);
        let sample = "v_mov_b32 v4, 0x3fc00000; v_mov_b32 v5, v4; v_mov_b32 v6, 0x41200000; image_sample_lz v2, v[4:6], s[8:15], s[16:19] dmask:1 da";
        assert_eq!(bench.gives(&format!("{cube} {sample}")), [64 * face]);
    }
}
