//! Which samples of an 8x8 block a polygon covers, and its depth there.
//!
//! A block is 64 lanes in Morton order, so that each four are a quad. Edges are exact in 64 bits at
//! the block's corner; the steps from there to its pixels are whole, and fit in 32.

use super::multisample::Multisample;
use super::polygon::{PIXEL, Polygon, Rect, SUBPIXEL_BITS};
use crate::lanes::{self, LANES, Lanes, fill};

/// The side of a block, in pixels.
pub(super) const BLOCK: i32 = 8;

/// Every other bit of a lane's number, starting with bit `first`.
const fn lane_coordinates(first: usize) -> Lanes<i32> {
    let (mut coordinates, mut lane) = ([0; LANES], 0);
    while lane < LANES {
        let bits = lane >> first;
        coordinates[lane] = (bits & 1 | bits >> 1 & 2 | bits >> 2 & 4) as i32;
        lane += 1;
    }
    coordinates
}

/// For each limit from 0 to 8, the lanes whose coordinate is below it.
const fn lanes_below(coordinates: &Lanes<i32>) -> [u64; BLOCK as usize + 1] {
    let (mut masks, mut place) = ([0; BLOCK as usize + 1], 0);
    while place < masks.len() * LANES {
        let (limit, lane) = (place / LANES, place % LANES);
        masks[limit] |= ((coordinates[lane] < limit as i32) as u64) << lane;
        place += 1;
    }
    masks
}

pub(super) const LANE_X: Lanes<i32> = lane_coordinates(0);
pub(super) const LANE_Y: Lanes<i32> = lane_coordinates(1);
static COLUMNS_BELOW: [u64; BLOCK as usize + 1] = lanes_below(&LANE_X);
static ROWS_BELOW: [u64; BLOCK as usize + 1] = lanes_below(&LANE_Y);

/// The lanes of `block` that are in `area`.
#[inline(always)]
pub(super) fn lanes_within(block: Rect, area: Rect) -> u64 {
    let columns = |limit: i32| COLUMNS_BELOW[(limit - block.left).clamp(0, BLOCK) as usize];
    let rows = |limit: i32| ROWS_BELOW[(limit - block.top).clamp(0, BLOCK) as usize];
    columns(area.right) & !columns(area.left) & rows(area.bottom) & !rows(area.top)
}

/// The lanes of `block` whose sample at `offset` is inside the polygon.
#[inline(always)]
pub(super) fn covered_lanes(polygon: &Polygon, block: Rect, offset: [i32; 2]) -> u64 {
    let mut mask = u64::MAX;
    for edge in &polygon.edges {
        let corner =
            edge.at(block.left * PIXEL + offset[0], block.top * PIXEL + offset[1]) >> SUBPIXEL_BITS;
        let least = (BLOCK - 1) * (edge.per_x.min(0) + edge.per_y.min(0));
        let most = (BLOCK - 1) * (edge.per_x.max(0) + edge.per_y.max(0));
        if corner + i64::from(most) < 0 {
            return 0;
        }
        if corner + i64::from(least) < 0 {
            let (per_x, per_y, needed) = (edge.per_x, edge.per_y, -corner as i32);
            mask &= lanes::mask_of(|lane| {
                per_x.wrapping_mul(LANE_X[lane]).wrapping_add(per_y.wrapping_mul(LANE_Y[lane]))
                    >= needed
            });
        }
    }
    mask
}

/// The depth that is tested at a point. Early and late tests both come here, so they agree.
#[inline(always)]
pub(super) fn depth_at(polygon: &Polygon, x: f32, y: f32) -> f32 {
    let [near, far] = polygon.depth_range;
    lanes::clamp(polygon.z.at(x.into(), y.into()) as f32, near, far)
}

#[inline(always)]
pub(super) fn block_depth(
    polygon: &Polygon,
    block: Rect,
    multisample: &Multisample,
    sample: usize,
) -> Lanes<f32> {
    let [x, y] = multisample.position(sample);
    let (x, y) = (block.left as f32 + x, block.top as f32 + y);
    fill(|lane| depth_at(polygon, x + LANE_X[lane] as f32, y + LANE_Y[lane] as f32))
}
