//! Where a pixel's samples lie, which the driver tells the chip and the compiler tells shaders.

/// Vulkan's standard locations for 1, 2, 4 or 8 samples, in sixteenths of a pixel from its centre.
/// Each list goes outwards, which is also the order in which the chip should try them as centroids.
pub fn standard_locations(samples: u32) -> &'static [[i32; 2]] {
    const LOCATIONS: [&[[i32; 2]]; 4] = [
        &[[0, 0]],
        &[[4, 4], [-4, -4]],
        &[[-2, -6], [6, -2], [-6, 2], [2, 6]],
        &[[1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7]],
    ];
    LOCATIONS[samples.ilog2() as usize]
}

/// A word for x and one for y, with four bits for each sample, counted from the pixel's corner.
pub fn packed(locations: &[[i32; 2]]) -> [u32; 2] {
    [0, 1].map(|axis| locations.iter().rfold(0, |word, at| word << 4 | (at[axis] + 8) as u32))
}
