//! Fossilize databases, written here by the description in Fossilize's source.

use base64::prelude::{BASE64_STANDARD, Engine};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};

use crate::folder::{Folder, rows};

const HEADER: &[u8] = b"\x81FOSSILIZEDB\0\0\0\x06";

fn hash(number: u64) -> String {
    format!("{number:016x}")
}

/// Those with odd hashes are compressed.
fn entry(tag: u32, number: u64, payload: &[u8]) -> Vec<u8> {
    let stored = match number % 2 {
        1 => miniz_oxide::deflate::compress_to_vec_zlib(payload, 1),
        _ => payload.to_vec(),
    };
    let words = [
        stored.len() as u32,
        1 + number as u32 % 2,
        crc32fast::hash(&stored),
        payload.len() as u32,
    ];
    [format!("{tag:024x}{number:016x}").as_bytes(), &words.map(u32::to_le_bytes).concat(), &stored]
        .concat()
}

fn document(kind: &str, number: u64, object: Value) -> Vec<u8> {
    json!({ "version": 6, kind: { hash(number): object } }).to_string().into()
}

fn object(tag: u32, kind: &str, number: u64, object: Value) -> Vec<u8> {
    entry(tag, number, &document(kind, number, object))
}

fn module(number: u64, spirv: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    for mut word in spirv.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)) {
        while word >= 0x80 {
            packed.push(word as u8 | 0x80);
            word >>= 7;
        }
        packed.push(word as u8);
    }
    let info = json!({ "varintOffset": 0, "varintSize": packed.len(), "codeSize": spirv.len() });
    entry(4, number, &[document("shaderModules", number, info), vec![0], packed].concat())
}

/// The modules 1 to 3, the layouts 6 and 7, and the render pass 8.
fn objects(folder: &Folder) -> Vec<u8> {
    let set = |number, types: [u32; 2]| {
        let binding =
            |at: usize| json!({ "binding": at, "descriptorType": types[at], "descriptorCount": 1 });
        object(2, "setLayouts", number, json!({ "bindings": [binding(1), binding(0)] }))
    };
    let pass = json!({
        "attachments": [{ "format": 126 }, { "format": 50 }],
        "subpasses": [{}, { "colorAttachments": [{ "attachment": 1 }] }],
    });
    let modules = (1..).zip(["lit.vert", "lit.frag", "reduce.comp"]);
    let mut all = Vec::from_iter(
        modules.map(|(at, name)| module(at, &folder.read(&format!("shaders/{name}.spv")))),
    );
    all.extend([
        set(4, [8, 1]),
        set(5, [7, 7]),
        object(3, "pipelineLayouts", 6, json!({ "setLayouts": [hash(4)] })),
        object(3, "pipelineLayouts", 7, json!({ "setLayouts": [hash(5)] })),
        object(5, "renderPasses", 8, pass),
    ]);
    all.concat()
}

fn stage(flag: u32, module: u64) -> Value {
    json!({ "stage": flag, "module": hash(module), "name": "main" })
}

/// [`LIT_STATE`], as the four parts that a library may have.
fn lit_parts() -> [Value; 4] {
    let attribute = |location, format, offset| json!({ "location": location, "binding": 0, "format": format, "offset": offset });
    let input = json!({
        "attributes": [attribute(0, 106, 0), attribute(1, 65, 12), attribute(2, 83, 16)],
        "bindings": [{ "binding": 0, "inputRate": 1 }],
        "pNext": [{ "sType": 1000190001, "vertexBindingDivisors": [{ "binding": 0, "divisor": 3 }] }],
    });
    [
        json!({ "vertexInputState": input, "inputAssemblyState": { "topology": 3 } }),
        json!({ "layout": hash(6), "stages": [stage(1, 1)], "rasterizationState": { "polygonMode": 0 } }),
        json!({ "layout": hash(6), "stages": [stage(16, 2)] }),
        json!({
            "renderPass": hash(8),
            "subpass": 1,
            "multisampleState": { "rasterizationSamples": 4, "alphaToCoverageEnable": 1 },
            "colorBlendState": { "attachments": [{ "colorWriteMask": 3 }] },
        }),
    ]
}

const LIT_STATE: &str = "
    point_size = false
    samples = 4
    alpha_to_coverage = true
    robust_buffers = true
    vertex.module = 'shaders/lit.vert.spv'
    fragment.module = 'shaders/lit.frag.spv'
    bindings = [{ binding = 0, type = 'uniform_buffer_dynamic' }, { binding = 1, type = 'combined_image_sampler' }]
    attributes = [
        { location = 0, format = 'R32G32B32_SFLOAT', instance_divisor = 3 },
        { location = 1, format = 'A2B10G10R10_SNORM_PACK32', offset = 12, instance_divisor = 3 },
        { location = 2, format = 'R16G16_SFLOAT', offset = 16, instance_divisor = 3 },
    ]
    colors = [{ location = 0, format = 'B8G8R8A8_SRGB', channels = 'rg' }]";

/// A whole pipeline 0x10, its libraries from 0x21, the same linked as 0x30, and a compute pipeline 0x40.
fn pipelines() -> Vec<u8> {
    let graphics = |number, info| object(6, "graphicsPipelines", number, info);
    let features = json!({ "version": 6, "physicalDeviceFeatures": { "robustBufferAccess": 1 } });
    let (mut all, mut whole) = (vec![entry(0, 9, features.to_string().as_bytes())], json!({}));
    for (index, mut part) in (0..).zip(lit_parts()) {
        whole.as_object_mut().unwrap().extend(part.as_object().unwrap().clone());
        (part["flags"], part["pNext"]) =
            (0x800.into(), json!([{ "sType": 1000320002, "flags": 1 << index }]));
        all.push(graphics(0x21 + index, part));
    }
    whole["stages"] = json!([stage(16, 2), stage(1, 1)]);
    let linked = json!({ "pNext": [{ "sType": 1000290000, "libraries": Vec::from_iter((0x21..0x25).map(hash)) }] });
    let mut kernel = stage(32, 3);
    kernel["pNext"] = json!([{ "sType": 1000225001, "requiredSubgroupSize": 32 }]);
    kernel["specializationInfo"] = json!({
        "data": BASE64_STANDARD.encode([0, 0, 0x45, 0x23, 0x01, 0]),
        "mapEntries": [{ "constantID": 0, "offset": 2, "size": 4 }],
    });
    let compute =
        object(7, "computePipelines", 0x40, json!({ "layout": hash(7), "stage": kernel }));
    [all.concat(), graphics(0x10, whole), graphics(0x30, linked), compute].concat()
}

fn with_database() -> Folder {
    let folder = Folder::new();
    folder.write("a.foz", [HEADER, &objects(&folder), &pipelines()].concat());
    folder
}

#[test]
fn each_pipeline_gets_the_code_that_its_state_gives() {
    let folder = with_database();
    folder.write("lit.toml", LIT_STATE);
    let code = |line: &str| folder.succeeds(&format!("{line} --target gfx1030 --emit elf")).bytes;
    for number in [0x10, 0x30] {
        assert_eq!(code(&format!("a.foz --pipeline {}", hash(number))), code("lit.toml"));
    }
    let compute = folder.succeeds("a.foz --stage comp --target gfx1030").out;
    assert!(compute.contains("(comp, gfx1030 wave32)") && compute.contains("0x12345"), "{compute}");

    let table = folder.succeeds("a.foz --stats tsv").out;
    let found =
        Vec::from_iter(rows(&table)[1..].iter().map(|row| format!("{} {}", &row[0][20..], row[3])));
    assert_eq!(
        found,
        ["10 vert", "10 frag", "22 vert", "23 frag", "30 vert", "30 frag", "40 comp"]
    );
    assert_eq!(folder.succeeds("a.foz --emit html").out.matches("<section ").count(), 7);
    folder.fails("a.foz --pipeline f", 1, "no input has a pipeline whose hash starts with f");
    folder.fails("a.foz -o a.elf", 2, "one module or pipeline");
    folder.fails("a.foz -o a.foz --stats tsv", 2, "overwrite");
}

#[test]
fn files_complete_each_other_and_damage_is_named() {
    let folder = with_database();
    std::fs::create_dir(folder.path("game")).unwrap();
    folder.write("game/base.foz", [HEADER, &objects(&folder)].concat());
    folder.write("game/later.foz", [HEADER, &pipelines()].concat());
    assert_eq!(rows(&folder.succeeds("game --stats tsv").out).len(), 8);
    folder.fails("game/later.foz", 1, "is missing; give all the .foz files");
    folder.fails("game/base.foz", 1, "no input has a pipeline");

    let whole = folder.read("a.foz");
    let edited = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    let identified = object(7, "computePipelines", 2, json!({ "stage": stage(32, 0) }));
    let repeating = object(6, "graphicsPipelines", 2, json!({ "stages": vec![stage(1, 5); 300] }));
    let repeated = [&whole[..], &module(5, &[0; 1 << 20]), &repeating].concat();
    let cases = [
        (repeated, 1, "its stages have over 256 MiB of SPIR-V"),
        (whole[..whole.len() - 9].to_vec(), 0, "warning: b.foz: it ends within an entry"),
        ([&whole[..], &identified].concat(), 0, "skipped b.foz:0000000000000002: unsupported"),
        (edited(1), 1, "it is not a Fossilize database"),
        (edited(15), 1, "version 249"),
        (edited(50), 1, "no entry starts at byte 16"),
        (edited(100), 1, "the module 0000000000000001: it is damaged: its checksum is wrong"),
        (edited(71), 1, "too large: over 80 MiB"),
    ];
    for (bytes, code, cause) in cases {
        folder.write("b.foz", bytes);
        folder.fails("b.foz --skip-unsupported", code, cause);
    }
}

#[test]
fn no_number_in_a_pipeline_makes_the_command_panic() {
    let (folder, mut random) = (Folder::new(), SmallRng::seed_from_u64(1));
    let mut whole = json!({});
    for part in lit_parts() {
        whole.as_object_mut().unwrap().extend(part.as_object().unwrap().clone());
    }
    whole["stages"] = json!([stage(1, 1), stage(16, 2)]);
    let text = whole.to_string();
    let places = Vec::from_iter(
        text.match_indices(':')
            .map(|it| it.0 + 1)
            .filter(|&at| text.as_bytes()[at].is_ascii_digit()),
    );
    let mut database = [HEADER, &objects(&folder)].concat();
    for number in 1..600 {
        let at = places[random.random_range(0..places.len())];
        let end = at + text[at..].find(|c: char| !c.is_ascii_digit()).unwrap();
        let value = [random.random_range(0..130), u32::MAX >> random.random_range(0..32)]
            [number as usize % 2];
        let mutant =
            serde_json::from_str(&format!("{}{value}{}", &text[..at], &text[end..])).unwrap();
        database.extend(object(6, "graphicsPipelines", number, mutant));
    }
    folder.write("a.foz", database);
    let run = folder.fails("a.foz --stats tsv", 1, "unsupported: the format");
    assert!(!run.err.contains("panicked") && run.out.contains("\tok\t"), "{}", run.err);
}
