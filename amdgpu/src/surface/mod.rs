//! Where a surface's texels lie in memory.

mod swizzle_mode;

pub use swizzle_mode::SwizzleMode;
