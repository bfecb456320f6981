//! Transform feedback, and the queries that count primitives.

use anyhow::Result;
use ash::ext::transform_feedback;
use ash::vk::{self, PrimitiveTopology as Topology, QueryPipelineStatisticFlags as Statistic};
use vermilion_tests::vulkan::{Buffer, Draw, Gpu, Owned};

use super::{fragment, on_drawing_chips, on_lavapipe_and_drawing_chips};
use crate::glsl;

const UNTOUCHED: u32 = 0xdead;
const CAPTURES_INDEX: &str = "layout(location = 0, xfb_buffer = 0, xfb_offset = 0) out uint index;
    void main() { index = gl_VertexIndex; gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1; }";

/// Records `work` while these buffers are written. The first one's offset is kept in `counter`.
fn capturing(
    gpu: &Gpu,
    commands: vk::CommandBuffer,
    (buffers, counter): (&[&Buffer], &Buffer),
    work: impl FnOnce(),
) {
    let api = transform_feedback::Device::new(&gpu.instance, &gpu.device);
    // SAFETY: the command buffer is being recorded, and the buffers outlive the submission.
    unsafe {
        for (index, buffer) in (0..).zip(buffers) {
            let bind = api.fp().cmd_bind_transform_feedback_buffers_ext;
            bind(commands, index, 1, &*buffer.handle, &0, std::ptr::null());
        }
        (api.fp().cmd_begin_transform_feedback_ext)(commands, 0, 1, &*counter.handle, &0);
        work();
        (api.fp().cmd_end_transform_feedback_ext)(commands, 0, 1, &*counter.handle, &0);
    }
}

/// One query, of one stream.
struct Query<'a>(&'a Gpu, Owned<'a, vk::QueryPool>, u32);

impl<'a> Query<'a> {
    fn new(gpu: &'a Gpu, ty: vk::QueryType, stream: u32, counted: Statistic) -> Result<Self> {
        let info = vk::QueryPoolCreateInfo::default().query_type(ty).query_count(1);
        // SAFETY: `info` outlives the call, and nothing uses the pool yet.
        unsafe {
            let pool = gpu.device.create_query_pool(&info.pipeline_statistics(counted), None)?;
            gpu.device.reset_query_pool(pool, 0, 1);
            Ok(Self(gpu, gpu.own(pool), stream))
        }
    }

    fn of_feedback(gpu: &'a Gpu, stream: u32) -> Result<Self> {
        Self::new(gpu, vk::QueryType::TRANSFORM_FEEDBACK_STREAM_EXT, stream, Statistic::empty())
    }

    fn around(&self, commands: vk::CommandBuffer, work: impl FnOnce()) {
        let Self(gpu, pool, stream) = self;
        let api = transform_feedback::Device::new(&gpu.instance, &gpu.device);
        // SAFETY: the command buffer is being recorded, and the pool outlives the submission.
        unsafe {
            (api.fp().cmd_begin_query_indexed_ext)(
                commands,
                **pool,
                0,
                Default::default(),
                *stream,
            );
            work();
            (api.fp().cmd_end_query_indexed_ext)(commands, **pool, 0, *stream);
        }
    }

    fn results<const N: usize>(&self) -> Result<[u32; N]> {
        let (mut results, wait) = ([[0; N]], vk::QueryResultFlags::WAIT);
        // SAFETY: there is room for the query's results.
        unsafe { self.0.device.get_query_pool_results(*self.1, 0, &mut results, wait)? };
        Ok(results[0])
    }
}

#[test]
fn whole_primitives_are_appended_in_order_until_the_buffer_is_full() {
    on_lavapipe_and_drawing_chips(|gpu| {
        let (vertex, fragment) = (&glsl("vert", CAPTURES_INDEX), &fragment("", ""));
        let draw = Draw { vertex, fragment, topology: Topology::LINE_STRIP, ..Draw::default() };
        let (buffer, counter) = (gpu.buffer(&[UNTOUCHED; 1202])?, gpu.buffer(&[4])?);
        let query = Query::of_feedback(gpu, 0)?;
        gpu.draw_with(&draw, |device, commands| {
            // SAFETY: a pipeline and its resources are bound.
            let strip = |first| unsafe { device.cmd_draw(commands, 401, 1, first, 0) };
            query.around(commands, || {
                capturing(gpu, commands, (&[&buffer], &counter), || {
                    [0, 400].into_iter().for_each(strip)
                });
                strip(7);
            });
        })?;
        let lines = (0..600).flat_map(|line| [line, line + 1]);
        let expected = [UNTOUCHED].into_iter().chain(lines).chain([UNTOUCHED]);
        assert_eq!(buffer.words(), Vec::from_iter(expected));
        assert_eq!(counter.words(), [4 * 1201]);
        assert_eq!(query.results::<2>()?[0], 600);
        Ok(())
    });
}

#[test]
fn a_draw_takes_its_count_from_a_counter() {
    on_drawing_chips(|gpu| {
        let (vertex, fragment) = (&glsl("vert", CAPTURES_INDEX), &fragment("", ""));
        let draw = Draw { vertex, fragment, topology: Topology::POINT_LIST, ..Draw::default() };
        let counter = gpu.buffer(&[0, 100])?;
        let api = transform_feedback::Device::new(&gpu.instance, &gpu.device);
        // SAFETY: a pipeline and its resources are bound.
        let frame = gpu.draw_with(&draw, |_, commands| unsafe {
            (api.fp().cmd_draw_indirect_byte_count_ext)(commands, 2, 0, *counter.handle, 4, 16, 12)
        })?;
        assert_eq!(frame.samples_passed, 2 * (100 - 16) / 12);
        Ok(())
    });
}

#[test]
fn each_stream_has_its_own_buffer_and_counts() {
    on_drawing_chips(|gpu| {
        let geometry = "layout(points) in;
            layout(points, max_vertices = 3) out;
            layout(location = 0, stream = 0, xfb_buffer = 0, xfb_offset = 0) out uint each;
            layout(location = 1, stream = 2, xfb_buffer = 1, xfb_offset = 4) out uint odd;
            void main() {
                each = gl_PrimitiveIDIn;
                                gl_Position = vec4(0, 0, 0, 1);
                gl_PointSize = 1;
                EmitStreamVertex(0);
                if (gl_PrimitiveIDIn % 2 == 1) { odd = 10 * gl_PrimitiveIDIn; EmitStreamVertex(2); }
            }";
        let draw = Draw {
            vertex: &glsl("vert", "void main() {}"),
            between: &[(vk::ShaderStageFlags::GEOMETRY, &glsl("geom", geometry))],
            fragment: &fragment("", ""),
            topology: Topology::POINT_LIST,
            ..Draw::default()
        };
        let (each, odd) = (gpu.buffer(&[UNTOUCHED; 300])?, gpu.buffer(&[UNTOUCHED; 200])?);
        let (counter, written) = (gpu.buffer(&[0])?, Query::of_feedback(gpu, 2)?);
        let generated =
            Query::new(gpu, vk::QueryType::PRIMITIVES_GENERATED_EXT, 2, Statistic::empty())?;
        gpu.draw_with(&draw, |device, commands| {
            // SAFETY: a pipeline and its resources are bound.
            let points = || unsafe { device.cmd_draw(commands, 300, 1, 0, 0) };
            generated.around(commands, || {
                written.around(commands, || {
                    capturing(gpu, commands, (&[&each, &odd], &counter), points)
                });
                points();
            });
        })?;
        assert_eq!(each.words(), Vec::from_iter(0..300));
        assert_eq!(odd.words(), Vec::from_iter((0..100).flat_map(|it| [UNTOUCHED, 20 * it + 10])));
        assert_eq!((written.results()?, generated.results()?), ([100, 150], [300]));
        Ok(())
    });
}

#[test]
fn statistics_count_what_each_stage_is_given() {
    on_drawing_chips(|gpu| {
        let geometry = "layout(lines, invocations = 2) in;
            layout(triangle_strip, max_vertices = 5) out;
            void main() { for (int i = 0; i < 5; i++) { gl_Position = vec4(i); EmitVertex(); } }";
        let draw = Draw {
            vertex: &glsl("vert", "void main() {}"),
            between: &[(vk::ShaderStageFlags::GEOMETRY, &glsl("geom", geometry))],
            fragment: &fragment("", ""),
            topology: Topology::LINE_LIST,
            ..Draw::default()
        };
        let counted = Statistic::INPUT_ASSEMBLY_VERTICES
            | Statistic::INPUT_ASSEMBLY_PRIMITIVES
            | Statistic::GEOMETRY_SHADER_INVOCATIONS
            | Statistic::GEOMETRY_SHADER_PRIMITIVES;
        let query = Query::new(gpu, vk::QueryType::PIPELINE_STATISTICS, 0, counted)?;
        gpu.draw_with(&draw, |device, commands| {
            // SAFETY: a pipeline and its resources are bound.
            let lines = || unsafe { device.cmd_draw(commands, 100, 1, 0, 0) };
            lines();
            query.around(commands, lines);
            lines();
        })?;
        assert_eq!(query.results()?, [100, 50, 100, 300]);
        Ok(())
    });
}
