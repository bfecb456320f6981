//! `--emit reflection`.

use serde_json::{Value, json};
use spirv_compile::reflection::{Descriptor, InterfaceSlot, Numeric, SpecializationConstant};
use spirv_compile::{Layout, Place, Shader};

use crate::outcome::Outcome;
use crate::specialization::type_name;

pub fn describe(outcome: &Outcome, shader: &Shader, layout: &Option<Layout>) -> Value {
    let reflection = &shader.reflection;
    let layout = layout.clone().unwrap_or_else(|| Layout::reflected(reflection));
    json!({
        "file": outcome.file,
        "entry": shader.entry,
        "target": outcome.target.name,
        "wave_size": outcome.target.wave_size,
        "stage": shader.stage.name(),
        "stages": Value::from_iter(shader.stages.iter().map(|stage| stage.name())),
        "descriptors": Value::from_iter(reflection.descriptors.iter().map(|it| descriptor(it, &layout))),
        "push_constant_bytes": reflection.push_constant_bytes,
        "specialization_constants": Value::from_iter(reflection.specialization_constants.iter().map(constant)),
        "inputs": Value::from_iter(reflection.inputs.iter().map(slot)),
        "outputs": Value::from_iter(reflection.outputs.iter().map(slot)),
        "launch": shader.interface,
    })
}

fn descriptor(descriptor: &Descriptor, layout: &Layout) -> Value {
    let mut described = json!({
        "set": descriptor.set,
        "binding": descriptor.binding,
        "type": format!("{:?}", descriptor.ty),
        "count": descriptor.count,
    });
    let place = match layout.place(descriptor.set, descriptor.binding) {
        Some(Place::Set { offset, stride, .. }) => vec![("offset", offset), ("stride", stride)],
        Some(Place::Inline { offset, bytes }) => vec![("offset", offset), ("inline_bytes", bytes)],
        Some(Place::Dynamic { first }) => vec![("dynamic_index", first)],
        _ => Vec::new(),
    };
    place.into_iter().for_each(|(key, value)| described[key] = value.into());
    if let Some(index) = descriptor.input_attachment_index {
        described["input_attachment_index"] = index.into();
    }
    described
}

fn constant(constant: &SpecializationConstant) -> Value {
    let (bits, unused) = (constant.default, 64 - constant.bits);
    let default: Value = match (constant.numeric, constant.bits) {
        (_, 1) => (bits != 0).into(),
        (Numeric::Float, 16) => half::f16::from_bits(bits as u16).to_f32().into(),
        (Numeric::Float, 32) => f32::from_bits(bits as u32).into(),
        (Numeric::Float, _) => f64::from_bits(bits).into(),
        (Numeric::Signed, _) => ((bits << unused) as i64 >> unused).into(),
        (Numeric::Unsigned, _) => bits.into(),
    };
    json!({ "id": constant.id, "type": type_name(constant.numeric, constant.bits), "default": default })
}

fn slot(slot: &InterfaceSlot) -> Value {
    json!({
        "location": slot.location,
        "component": slot.component,
        "index": slot.index,
        "type": type_name(slot.numeric, slot.bits),
        "count": slot.count,
    })
}
