//! In strict mode a missing invalidate reads stale data.

use super::Bench;

#[test]
fn the_l1_keeps_a_line_until_it_is_invalidated() {
    let Some(mut bench) = Bench::new(true) else { return };
    let load = "buffer_load_dword v2, off, s[0:3], 0";
    assert_eq!(bench.sees(1, load), 1);
    assert_eq!(bench.sees(2, load), 1);
    assert_eq!(bench.sees(3, &format!("buffer_wbinvl1_vol; {load}")), 3);
    assert_eq!(bench.sees(4, "global_load_dword v2, v1, s[0:1]"), 3);
    assert_eq!(bench.sees(5, &format!("{load} glc")), 5);
    assert_eq!(bench.sees(6, load), 6);
    bench.unit.invalidate_l1();
    assert_eq!(bench.sees(7, load), 7);
    assert_eq!(bench.sees(8, &format!("global_store_dword v1, v0, s[0:1]; {load}")), 0);
}

#[test]
fn the_scalar_cache_misses_even_the_units_own_vector_stores() {
    let Some(mut bench) = Bench::new(true) else { return };
    let load =
        |glc| format!("s_load_dword s8, s[0:1], 0 {glc}; s_waitcnt lgkmcnt(0); v_mov_b32 v2, s8");
    assert_eq!(bench.sees(1, &load("")), 1);
    assert_eq!(bench.sees(2, &format!("global_store_dword v1, v0, s[0:1]; {}", load(""))), 1);
    assert_eq!(bench.sees(3, &format!("s_dcache_inv; {}", load(""))), 3);
    bench.unit.invalidate_l1();
    assert_eq!(bench.sees(4, &load("")), 3);
    bench.unit.invalidate_scalar_cache();
    assert_eq!(bench.sees(5, &load("")), 5);
    assert_eq!(bench.sees(6, &load("glc")), 6);
}

#[test]
fn outside_strict_mode_nothing_is_stale() {
    let Some(mut bench) = Bench::new(false) else { return };
    let load = "buffer_load_dword v2, off, s[0:3], 0";
    assert_eq!([1, 2].map(|value| bench.sees(value, load)), [1, 2]);
}
