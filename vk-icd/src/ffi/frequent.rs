//! The entry points that a frame calls most. [`super::table`] explains the notation.
//!
//! Reading the float mode would take a third of their time, so they keep the application's. None may
//! compute or compare a float, unless it sets the default mode for that.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::convert::{Failure, FromC, ToC};
use super::newer as vk;
use super::table::entry_points;
use crate::command::CommandBuffer;
use crate::descriptor;

#[inline(always)]
fn in_float_mode<T>(work: impl FnOnce() -> T) -> T {
    work()
}

entry_points! { pub fn table {
    PFN_vkUpdateDescriptorSets => descriptor::update(#device, #n, writes[n], #m, copies[m]);
    PFN_vkUpdateDescriptorSetWithTemplate => descriptor::apply_template(#device, set, template, data);
    PFN_vkCmdBindDescriptorSets => Recorder.bind_sets(point, #layout, first, #n, sets[n], #m, offsets[m]);
    PFN_vkCmdBindDescriptorSets2KHR => Recorder.bind_sets2(info);
    PFN_vkCmdPushConstants => Recorder.push_constants(#layout, #stages, offset, #n, bytes[n]);
    PFN_vkCmdPushConstants2KHR => Recorder.push_constants2(info);
    PFN_vkCmdBindIndexBuffer => Recorder.bind_index_buffer(buffer, offset, kind);
    PFN_vkCmdBindIndexBuffer2KHR => Recorder.bind_index_buffer2(buffer, offset, size, kind);
    PFN_vkCmdBindVertexBuffers => Recorder.bind_vertex_buffers(first, #n, buffers[n], offsets[n]);
    PFN_vkCmdBindVertexBuffers2 =>
        Recorder.bind_vertex_buffers2(first, #n, buffers[n], offsets[n], sizes[n], strides[n]);
    PFN_vkCmdBindShadersEXT => Recorder.bind_shaders(#n, stages[n], shaders[n]);
    PFN_vkCmdDispatch => Recorder.dispatch(x, y, z);
    PFN_vkCmdDispatchBase => Recorder.dispatch_base(base_x, base_y, base_z, x, y, z);
    PFN_vkCmdDispatchIndirect => Recorder.dispatch_indirect(buffer, offset);
    PFN_vkCmdDraw => Recorder.draw(vertices, instances, first_vertex, first_instance);
    PFN_vkCmdDrawIndexed => Recorder.draw_indexed(indices, instances, first, base_vertex, first_instance);
    PFN_vkCmdDrawMultiEXT => Recorder.draw_many(count, draws, instances, first_instance, stride);
    PFN_vkCmdDrawMultiIndexedEXT =>
        Recorder.draw_many_indexed(count, draws, instances, first_instance, stride, base_vertex);
    PFN_vkCmdDrawIndirect => Recorder.draw_indirect(buffer, offset, count, stride);
    PFN_vkCmdDrawIndexedIndirect => Recorder.draw_indexed_indirect(buffer, offset, count, stride);
    PFN_vkCmdDrawIndirectCount =>
        Recorder.draw_indirect_count(buffer, offset, counter, counter_offset, limit, stride);
    PFN_vkCmdDrawIndexedIndirectCount =>
        Recorder.draw_indexed_indirect_count(buffer, offset, counter, counter_offset, limit, stride);
}}
