//! The state of one draw.

use std::sync::Arc;

use super::context::Context;
use super::front::FrontEnd;
use super::pixel_stage::PixelStage;
use super::rates::Rate;

pub(super) struct Draw<'m> {
    pub context: Arc<Context<'m>>,
    pub front: FrontEnd,
    pub rate: Rate,
    /// Absent if the pixel shader's results could not matter.
    pub pixel: Option<PixelStage>,
}
