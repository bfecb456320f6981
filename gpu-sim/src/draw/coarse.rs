//! Fragments of several pixels. A block of them is a wave by itself, whose exports are then spread
//! over the block's pixels.

use super::multisample::{Coverage, Multisample};
use super::packed::Packed;
use super::polygon::Rect;
use super::raster::{BLOCK, LANE_X, LANE_Y};
use super::rates::Rate;
use crate::backend::Quads;
use crate::lanes::{LANES, Lanes, QUADS, fill, has_lane, lanes_of};

pub(super) struct Coarse {
    pub rate: Rate,
    /// The lane of each pixel's fragment.
    pub fragments: Lanes<usize>,
    /// The x and y of each fragment's centroid.
    pub centroids: [Lanes<f32>; 2],
    /// What the chip adds to x where it takes the depth.
    pub depth_error: f32,
}

impl Packed<'_> {
    #[inline(always)]
    pub fn rate(&self) -> Rate {
        self.coarse.as_ref().map_or(Rate::FINE, |it| it.rate)
    }

    /// The fragments of a block whose pixels these are.
    pub fn coarsen(
        &self,
        block: Rect,
        rate: Rate,
        multisample: &Multisample,
        misplaces_depth: bool,
    ) -> Self {
        let [x_shift, y_shift] = rate.0;
        let quads_in_row = (BLOCK as usize / 2) >> x_shift;
        let fragments: Lanes<usize> = fill(|pixel| {
            let (x, y) = (LANE_X[pixel] as usize >> x_shift, LANE_Y[pixel] as usize >> y_shift);
            4 * (y / 2 * quads_in_row + x / 2) + y % 2 * 2 + x % 2
        });
        let quads = Quads {
            count: QUADS >> (x_shift + y_shift),
            x: fill(|quad| block.left as u16 + ((quad % quads_in_row * 2) << x_shift) as u16),
            y: fill(|quad| block.top as u16 + ((quad / quads_in_row * 2) << y_shift) as u16),
            layer: self.quads.layer,
        };
        let gather = |coverage: Coverage| {
            coverage.map(|pixels| {
                lanes_of(pixels).fold(0, |lanes, pixel| lanes | 1 << fragments[pixel])
            })
        };
        let centroids = self.centroids(block, &quads, rate, &fragments, multisample);
        // Navi21 is a sixteenth of a fragment off.
        let depth_error = if misplaces_depth && x_shift == 1 { -2.0 / 16.0 } else { 0.0 };
        Self {
            quads,
            coverage: gather(self.coverage),
            rasterised: gather(self.rasterised),
            coarse: Some(Box::new(Coarse { rate, fragments, centroids, depth_error })),
            ..*self
        }
    }

    /// A fragment's centre if it is wholly covered, or else one of its covered samples.
    fn centroids(
        &self,
        block: Rect,
        quads: &Quads,
        rate: Rate,
        fragments: &Lanes<usize>,
        multisample: &Multisample,
    ) -> [Lanes<f32>; 2] {
        let centre = |axis: usize, corners: &[u16; QUADS]| -> Lanes<f32> {
            let size = f32::from(1_u8 << rate.0[axis]);
            fill(|lane| f32::from(corners[lane / 4]) + size * ((lane >> axis & 1) as f32 + 0.5))
        };
        let mut centroids = [centre(0, &quads.x), centre(1, &quads.y)];
        let rasterised = &self.rasterised[..multisample.samples];
        let whole_pixels = rasterised.iter().fold(u64::MAX, |all, lanes| all & lanes);
        let partial = lanes_of(!whole_pixels).fold(0, |lanes, pixel| lanes | 1 << fragments[pixel]);
        for (sample, &pixels) in rasterised.iter().enumerate() {
            let [x, y] = multisample.position(sample);
            for pixel in
                (0..LANES).filter(|&it| has_lane(pixels, it) && has_lane(partial, fragments[it]))
            {
                centroids[0][fragments[pixel]] = (block.left + LANE_X[pixel]) as f32 + x;
                centroids[1][fragments[pixel]] = (block.top + LANE_Y[pixel]) as f32 + y;
            }
        }
        centroids
    }
}
