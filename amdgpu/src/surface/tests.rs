use super::*;

fn shape([width, height, slices]: [u32; 3], element_bytes: u32) -> SurfaceShape {
    SurfaceShape { width, height, slices, levels: 1, samples: 1, element_bytes, is_volume: false }
}

fn assert_elements_are_disjoint(surface: &Surface) {
    let shape = surface.shape;
    let mut used = vec![false; (surface.size() / u64::from(shape.element_bytes)) as usize];
    for level in 0..shape.levels {
        // Compressed levels round up, so every level must have room for that.
        let minify = |edge: u32| edge.div_ceil(1 << level);
        let slices = if shape.is_volume { (shape.slices >> level).max(1) } else { shape.slices };
        for plane in 0..slices * shape.samples {
            for y in 0..minify(shape.height) {
                for x in 0..minify(shape.width) {
                    let offset =
                        surface.offset(level, [x, y, plane / shape.samples], plane % shape.samples);
                    let used = &mut used[(offset / u64::from(shape.element_bytes)) as usize];
                    assert!(!std::mem::replace(used, true), "level {level} of {surface:?}");
                }
            }
        }
    }
}

#[test]
fn no_two_elements_share_an_address() {
    use SwizzleMode::*;
    let extents = [[1, 1, 1], [9, 70, 2], [300, 5, 3], [129, 257, 1], [33, 31, 40], [3, 2, 150]];
    for extent in extents {
        for element_bytes in [1, 2, 4, 8, 16] {
            for mode in [Linear, Standard4KXor, Display4K, Depth64KXor, Display64KXor] {
                let flat = shape(extent, element_bytes);
                let levels = extent[0].max(extent[1]).ilog2() + 1;
                let volume_levels = levels.max(extent[2].ilog2() + 1);
                let volume_levels = if mode.is_thick_in_3d() { volume_levels } else { levels };
                let mut shapes = vec![
                    SurfaceShape { levels, ..flat },
                    SurfaceShape { levels: volume_levels, is_volume: true, ..flat },
                ];
                if mode != Linear {
                    shapes.extend([2, 8].map(|samples| SurfaceShape { samples, ..flat }));
                }
                for shape in shapes {
                    assert_elements_are_disjoint(&Surface::new(shape, mode).unwrap());
                }
            }
        }
    }
}

#[test]
fn tiles_have_the_standard_sparse_block_shapes() {
    let tile =
        |shape| Surface::new(shape, SwizzleMode::Standard64K).unwrap().tile_log2.map(|n| 1 << n);
    assert_eq!(tile(shape([1; 3], 2)), [256, 128, 1]);
    assert_eq!(tile(SurfaceShape { samples: 8, ..shape([1; 3], 4) }), [32, 64, 1]);
    assert_eq!(tile(SurfaceShape { is_volume: true, ..shape([1; 3], 1) }), [64, 32, 32]);
    assert_eq!(tile(SurfaceShape { is_volume: true, ..shape([1; 3], 8) }), [32, 16, 16]);
}

#[test]
fn a_pitch_may_lengthen_rows_but_not_shorten_them() {
    let with_pitch = |pitch| Surface::with_pitch(shape([100, 4, 1], 4), SwizzleMode::Linear, pitch);
    assert_eq!(with_pitch(256).unwrap().offset(0, [65, 2, 0], 0), (2 * 256 + 65) * 4);
    assert_eq!(with_pitch(64), Err(SurfaceError::Pitch { given: 64, needed: 128 }));
}

#[test]
fn a_linear_multisampled_surface_is_refused() {
    let shape = SurfaceShape { samples: 4, ..shape([8, 8, 1], 4) };
    assert_eq!(Surface::new(shape, SwizzleMode::Linear), Err(SurfaceError::Multisampled));
}

#[test]
fn an_isolated_level_lies_over_the_original() {
    for (extent, is_volume) in
        [([47, 300, 3], false), ([5, 3, 2], false), ([23, 9, 70], true), ([90, 70, 2], true)]
    {
        let shape = SurfaceShape { levels: 7, is_volume, ..shape(extent, 16) };
        let surface = Surface::preferred(shape, Usage::Compressed).unwrap();
        for level in 0..shape.levels {
            let size = [extent[0], extent[1]].map(|edge| edge.div_ceil(1 << level));
            let slice = if is_volume { (extent[2] >> level).max(1) } else { extent[2] } - 1;
            let part = surface.isolate(level, slice, size).unwrap();
            let seen = [part.surface.shape.width, part.surface.shape.height];
            assert_eq!(seen.map(|edge| (edge >> part.level).max(1)), size);
            assert_eq!(
                part.offset
                    + part.surface.offset(part.level, [size[0] - 1, size[1] - 1, part.slice], 0),
                surface.offset(level, [size[0] - 1, size[1] - 1, slice], 0),
            );
        }
    }
}
