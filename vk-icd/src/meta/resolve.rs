//! Resolves of multisampled images.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;

use crate::command::Recorder;
use crate::image::ImageView;

impl Recorder {
    pub fn resolve_view(
        &mut self,
        _source: &Arc<ImageView>,
        _target: &Arc<ImageView>,
        _aspect: vk::ImageAspectFlags,
        _mode: vk::ResolveModeFlags,
        _area: vk::Rect2D,
        _layers: Range<u32>,
    ) {
        self.fail(vk::Result::ERROR_FEATURE_NOT_PRESENT);
    }
}
