use std::collections::{BTreeMap, BTreeSet};

use super::*;

const SPACINGS: [Spacing; 3] = [Spacing::Equal, Spacing::FractionalOdd, Spacing::FractionalEven];
const LEVELS: [f32; 10] = [0.5, 1.0, 1.00001, 2.0, 2.00001, 3.0, 3.3, 8.0, 62.9, 100.0];
const CLOCKWISE: Output = Output::Triangles { clockwise: true };

fn mesh(
    domain: Domain,
    spacing: Spacing,
    output: Output,
    outer: [f32; 4],
    inner: [f32; 2],
) -> Mesh {
    Tessellator { domain, spacing, output }.tessellate(&Levels { outer, inner })
}

/// Twice the area, which is positive if the triangle is clockwise.
fn area(mesh: &Mesh, corners: [u32; 3]) -> i64 {
    let [a, b, c] = corners.map(|corner| mesh.points[corner as usize].map(i64::from));
    (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
}

/// Triangles and quads, with each spacing and a spread of levels.
fn each_surface(mut check: impl FnMut(Domain, Spacing, [f32; 4], Mesh)) {
    for domain in [Domain::Triangle, Domain::Quad] {
        for spacing in SPACINGS {
            for case in 0..LEVELS.len().pow(2) {
                let level =
                    |step: usize| LEVELS[(case + step * (case / LEVELS.len())) % LEVELS.len()];
                let (outer, mut inner) = ([1, 2, 3, 4].map(level), [0, 7].map(level));
                if spacing == Spacing::FractionalOdd {
                    inner = inner.map(|level| level.max(1.00001));
                }
                check(domain, spacing, outer, mesh(domain, spacing, CLOCKWISE, outer, inner));
            }
        }
    }
}

#[test]
fn an_edge_is_divided_symmetrically() {
    for spacing in SPACINGS {
        for level in LEVELS {
            let ends = spacing.divide(level);
            assert_eq!((ends[0], ends.len()), (0, spacing.segments(level) + 1));
            assert!(ends.is_sorted_by(|a, b| a < b), "{spacing:?} {level}: {ends:?}");
            assert!(ends.iter().zip(ends.iter().rev()).all(|(a, b)| a + b == ONE));
        }
    }
}

#[test]
fn levels_are_clamped_and_rounded_up() {
    let segments = |level| SPACINGS.map(|spacing| spacing.segments(level));
    assert_eq!(segments(0.1), [1, 1, 2]);
    assert_eq!(segments(f32::NAN), [1, 1, 2]);
    assert_eq!(segments(3.5), [4, 5, 4]);
    assert_eq!(segments(f32::INFINITY), [64, 63, 64]);
}

#[test]
fn two_segments_take_the_fraction() {
    let of_120 = |spacing: Spacing, level| {
        Vec::from_iter(spacing.divide(level).iter().map(|end| (end * 120 + ONE / 2) / ONE))
    };
    assert_eq!(of_120(Spacing::FractionalOdd, 2.0), [0, 20, 100, 120]);
    assert_eq!(of_120(Spacing::FractionalOdd, 4.0), [0, 32, 44, 76, 88, 120]);
    assert_eq!(of_120(Spacing::FractionalEven, 3.0), [0, 45, 60, 75, 120]);
    assert_eq!(of_120(Spacing::FractionalEven, 5.0), [0, 25, 35, 60, 85, 95, 120]);
}

#[test]
fn triangles_cover_the_domain_once() {
    each_surface(|domain, spacing, outer, mesh| {
        let areas = Vec::from_iter(mesh.primitives.iter().map(|&corners| area(&mesh, corners)));
        let whole = i64::from(ONE).pow(2) * if domain == Domain::Quad { 2 } else { 1 };
        assert!(areas.iter().all(|&area| area > 0), "{domain:?} {spacing:?} {outer:?}");
        assert_eq!(areas.iter().sum::<i64>(), whole);
        assert_eq!(BTreeSet::from_iter(&mesh.points).len(), mesh.points.len());
    });
}

#[test]
fn only_the_outer_segments_have_no_neighbour() {
    each_surface(|domain, spacing, outer, mesh| {
        let mut uses = BTreeMap::new();
        for &[a, b, c] in &mesh.primitives {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                *uses.entry((from.min(to), from.max(to))).or_insert(0) += 1;
            }
        }
        let segments = outer[..domain.outer_levels()].iter().map(|&level| spacing.segments(level));
        assert_eq!(uses.values().filter(|&&count| count != 2).count(), segments.sum());
    });
}

#[test]
fn an_outer_edge_depends_on_its_own_level_alone() {
    each_surface(|_, spacing, outer, mesh| {
        // In both domains, the first level is that of u = 0 and the second that of v = 0.
        for axis in 0..2 {
            let on_edge = mesh.points.iter().filter(|point| point[axis] == 0);
            let along = BTreeSet::from_iter(on_edge.map(|point| point[1 - axis]));
            assert_eq!(Vec::from_iter(along), spacing.divide(outer[axis]));
        }
    });
}

#[test]
fn an_inner_level_of_one_counts_as_more_unless_all_are_one() {
    let count = |domain, spacing, first| {
        mesh(domain, spacing, CLOCKWISE, [first, 1.0, 1.0, 1.0], [1.0; 2]).primitives.len()
    };
    assert_eq!(count(Domain::Triangle, Spacing::Equal, 1.0), 1);
    assert_eq!(count(Domain::Quad, Spacing::FractionalOdd, 1.0), 2);
    assert_eq!(count(Domain::Triangle, Spacing::Equal, 2.0), 4);
    assert_eq!(count(Domain::Quad, Spacing::FractionalOdd, 3.0), 12);
}

#[test]
fn with_odd_spacing_an_inner_level_of_one_leaves_no_point_inside() {
    for domain in [Domain::Triangle, Domain::Quad] {
        let mesh = mesh(domain, Spacing::FractionalOdd, CLOCKWISE, [9.0; 4], [1.0; 2]);
        let is_on_edge = |&[u, v]: &[u32; 2]| u % ONE == 0 || v % ONE == 0 || u + v == ONE;
        assert!(mesh.points.iter().all(is_on_edge), "{domain:?}");
    }
}

#[test]
fn an_outer_level_that_is_not_positive_discards_the_patch() {
    for level in [0.0, -1.0, f32::NAN] {
        let is_empty = |domain| {
            let outer = [1.0, 1.0, 1.0, level];
            mesh(domain, Spacing::Equal, Output::Points, outer, [level; 2]).points.is_empty()
        };
        assert_eq!([Domain::Quad, Domain::Triangle].map(is_empty), [true, false]);
    }
}

#[test]
fn isolines_are_spaced_equally_and_stop_short_of_one() {
    let lines = |output| {
        mesh(Domain::Isolines, Spacing::FractionalOdd, output, [1.5, 1.0, 0.0, 0.0], [0.0; 2])
    };
    assert_eq!(lines(Output::Lines).points, [[0, 0], [ONE, 0], [0, ONE / 2], [ONE, ONE / 2]]);
    assert_eq!(lines(Output::Lines).primitives, [[0, 1, 0], [2, 3, 2]]);
    assert_eq!(lines(Output::Points).primitives, [[0; 3], [1; 3], [2; 3], [3; 3]]);
}

#[test]
fn the_other_winding_turns_every_triangle_over() {
    let output = Output::Triangles { clockwise: false };
    let mesh = mesh(Domain::Quad, Spacing::Equal, output, [3.0; 4], [4.0; 2]);
    assert_eq!(mesh.primitives.iter().filter(|&&corners| area(&mesh, corners) < 0).count(), 28);
}
