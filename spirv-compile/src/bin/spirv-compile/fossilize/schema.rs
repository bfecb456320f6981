//! The payloads: Vulkan's create infos as JSON, with hashes for handles. Only what decides code is read.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use ash::vk::StructureType;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// Zero is no handle.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Hash(pub u64);

impl TryFrom<String> for Hash {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&digits, 16).map(Self)
    }
}

/// Structures whose keys are in camel case, and may all be missing.
macro_rules! records {
    ($($(#[$attribute:meta])* $name:ident { $($(#[$own:meta])* $field:ident: $type:ty,)* })*) => {$(
        $(#[$attribute])*
        #[derive(Clone, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub struct $name { $($(#[$own])* pub $field: $type,)* }
    )*};
}

records! {
    Application { physical_device_features: Features, }
    Features { robust_buffer_access: u32, p_next: Chain, }

    /// Any structure of a chain.
    Extension {
        s_type: i32,
        flags: u64,
        libraries: Vec<Hash>,
        view_mask: u32,
        view_masks: Vec<u32>,
        color_attachment_formats: Vec<i32>,
        color_attachment_locations: Vec<u32>,
        vertex_binding_divisors: Vec<VertexBinding>,
        mutable_descriptor_type_lists: Vec<Vec<i32>>,
        provoking_vertex_mode: i32,
        fragment_size: Size,
        combiner_ops: Vec<i32>,
        required_subgroup_size: u32,
        null_descriptor: u32,
        storage_buffers: i32,
        uniform_buffers: i32,
    }

    Size { width: u32, height: u32, }

    Module {
        code_size: usize,
        varint_offset: usize,
        varint_size: usize,
        /// In place of those two, in old files.
        code: Option<String>,
    }
    SetLayout { bindings: Vec<SetBinding>, p_next: Chain, }
    SetBinding { binding: u32, descriptor_type: i32, descriptor_count: u32, }
    PipelineLayout { set_layouts: Vec<Hash>, }
    RenderPass { attachments: Vec<Attachment>, subpasses: Vec<Subpass>, p_next: Chain, }
    Attachment { format: i32, }
    Subpass { color_attachments: Vec<Reference>, view_mask: u32, }
    Reference { attachment: u32, }

    /// Of any kind. A library has only the state of its own parts.
    Pipeline {
        flags: u64,
        layout: Hash,
        stage: Option<Stage>,
        stages: Vec<Stage>,
        render_pass: Hash,
        subpass: usize,
        dynamic_state: Dynamic,
        vertex_input_state: Option<VertexInput>,
        input_assembly_state: Option<Assembly>,
        tessellation_state: Option<Tessellation>,
        rasterization_state: Option<Rasterization>,
        multisample_state: Option<Multisample>,
        color_blend_state: Option<Blend>,
        p_next: Chain,
    }
    Stage {
        stage: u32,
        module: Hash,
        name: String,
        specialization_info: Specialization,
        p_next: Chain,
    }
    Specialization { data: String, map_entries: Vec<MapEntry>, }
    MapEntry { #[serde(rename = "constantID")] id: u32, offset: usize, size: usize, }
    Dynamic { dynamic_state: Vec<i32>, }
    VertexInput { attributes: Vec<Attribute>, bindings: Vec<VertexBinding>, p_next: Chain, }
    Attribute { location: u32, binding: u32, offset: u32, format: i32, }
    VertexBinding { binding: u32, input_rate: i32, divisor: u32, }
    Assembly { topology: i32, }
    Tessellation { patch_control_points: u32, }
    Rasterization { rasterizer_discard_enable: u32, polygon_mode: i32, p_next: Chain, }
    Multisample {
        rasterization_samples: u32,
        sample_shading_enable: u32,
        min_sample_shading: Option<f32>,
        alpha_to_coverage_enable: u32,
        alpha_to_one_enable: u32,
    }
    Blend { logic_op_enable: u32, attachments: Vec<BlendTarget>, }
    BlendTarget {
        blend_enable: u32,
        color_write_mask: u8,
        src_color_blend_factor: i32,
        dst_color_blend_factor: i32,
        src_alpha_blend_factor: i32,
        dst_alpha_blend_factor: i32,
    }
}

#[derive(Clone, Default, Deserialize)]
pub struct Chain(Vec<Extension>);

impl Chain {
    pub fn find(&self, kind: StructureType) -> Option<&Extension> {
        self.0.iter().find(|it| it.s_type == kind.as_raw())
    }
}

/// A payload is JSON, and perhaps a zero and bytes that the JSON refers to.
pub fn parse<T: DeserializeOwned>(payload: &[u8]) -> Result<(T, &[u8])> {
    let end = payload.iter().position(|&byte| byte == 0).unwrap_or(payload.len());
    let json = String::from_utf8_lossy(&payload[..end]);
    Ok((serde_json::from_str(&json)?, payload.get(end + 1..).unwrap_or_default()))
}

/// The object of a payload that is `{"version": 6, KIND: {HASH: object}}`.
pub fn parse_object<T: DeserializeOwned>(payload: &[u8]) -> Result<(T, &[u8])> {
    #[derive(Deserialize)]
    struct Document<T> {
        #[serde(alias = "shaderModules", alias = "setLayouts", alias = "pipelineLayouts")]
        #[serde(alias = "renderPasses", alias = "renderPasses2", alias = "graphicsPipelines")]
        #[serde(alias = "computePipelines", alias = "raytracingPipelines")]
        objects: BTreeMap<Hash, T>,
    }
    let (document, rest) = parse::<Document<T>>(payload)?;
    Ok((document.objects.into_values().next().context("it is empty")?, rest))
}

impl Module {
    /// `packed` has each word as seven bits a byte, lowest first, with the top bit set in all but the last.
    pub fn spirv(&self, packed: &[u8]) -> Result<Vec<u8>> {
        if let Some(code) = &self.code {
            return Ok(BASE64_STANDARD.decode(code)?);
        }
        let packed = packed.get(self.varint_offset..).and_then(|it| it.get(..self.varint_size));
        let words =
            packed.context("its code is cut short")?.split_inclusive(|byte| byte & 0x80 == 0);
        let word = |bytes: &[u8]| {
            bytes.iter().rfold(0u32, |word, byte| word << 7 | u32::from(byte & 0x7f))
        };
        let spirv = Vec::from_iter(words.map(word).flat_map(u32::to_le_bytes));
        ensure!(spirv.len() == self.code_size, "its code is not of the size that it states");
        Ok(spirv)
    }
}

impl Specialization {
    /// Each id with the bits of its value.
    pub fn constants(&self) -> Result<Vec<(u32, u64)>> {
        let data = BASE64_STANDARD.decode(&self.data).context("specialization data")?;
        let constant = |&MapEntry { id, offset, size }| {
            let bytes = data.get(offset..).and_then(|it| it.get(..size)).filter(|it| it.len() <= 8);
            let bytes =
                bytes.with_context(|| format!("specialization constant {id} has no value"))?;
            Ok((id, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
        };
        self.map_entries.iter().map(constant).collect()
    }
}
