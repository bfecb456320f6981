//! The state of one draw.

use std::sync::Arc;

use super::context::Context;
use super::front::FrontEnd;
use super::pixel_stage::PixelStage;

pub(super) struct Draw<'m> {
    pub context: Arc<Context<'m>>,
    pub front: FrontEnd,
    /// Absent if the pixel shader's results could not matter.
    pub pixel: Option<PixelStage>,
}
