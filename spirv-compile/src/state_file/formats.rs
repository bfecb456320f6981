//! `[[attributes]]` and `[[colors]]`.

use serde::{Deserialize, Serialize};

use crate::{
    Blending, ColorTarget, ExportFormat, Format, InputRate, MAX_COLOR_TARGETS, VertexAttribute,
};

const CHANNELS: &str = "rgba";

const EXPORTS: [(&str, ExportFormat); 9] = [
    ("r32", ExportFormat::R32),
    ("gr32", ExportFormat::Gr32),
    ("ar32", ExportFormat::Ar32),
    ("abgr32", ExportFormat::Abgr32),
    ("float16", ExportFormat::Float16),
    ("unorm16", ExportFormat::Unorm16),
    ("snorm16", ExportFormat::Snorm16),
    ("uint16", ExportFormat::Uint16),
    ("sint16", ExportFormat::Sint16),
];

#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Named(Format);

impl TryFrom<String> for Named {
    type Error = crate::Error;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse().map(Self)
    }
}

impl From<Named> for String {
    fn from(Named(format): Named) -> Self {
        format.to_string()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "AttributeKeys", into = "AttributeKeys")]
pub struct Attribute(pub VertexAttribute);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct AttributeKeys {
    location: u32,
    format: Named,
    #[serde(default)]
    binding: u32,
    #[serde(default)]
    offset: u32,
    instance_divisor: Option<u32>,
}

impl From<AttributeKeys> for Attribute {
    fn from(keys: AttributeKeys) -> Self {
        let mut attribute =
            VertexAttribute::new(keys.location, keys.binding, keys.offset, keys.format.0);
        if let Some(divisor) = keys.instance_divisor {
            attribute.rate = InputRate::Instance { divisor };
        }
        Self(attribute)
    }
}

impl From<Attribute> for AttributeKeys {
    fn from(Attribute(attribute): Attribute) -> Self {
        let VertexAttribute { location, binding, offset, rate, .. } = attribute;
        let instance_divisor = match rate {
            InputRate::Vertex => None,
            InputRate::Instance { divisor } => Some(divisor),
        };
        Self { location, format: Named(attribute.format()), binding, offset, instance_divisor }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "ColorKeys", into = "ColorKeys")]
pub struct Color {
    pub location: usize,
    pub target: ColorTarget,
    /// `None` if the file names an export instead.
    pub format: Option<Format>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct ColorKeys {
    location: usize,
    format: Option<Named>,
    blend: Option<Blending>,
    export: Option<String>,
    integer_bits: Option<[u8; 4]>,
    channels: Option<String>,
    output: Option<u8>,
}

impl Color {
    pub fn of_targets(targets: &[ColorTarget]) -> Vec<Self> {
        let color = |(location, &target)| Self { location, target, format: None };
        let all = targets.iter().enumerate().map(color);
        all.filter(|color| color.target.format != ExportFormat::Zero).collect()
    }

    pub fn export_name(&self) -> Option<&'static str> {
        EXPORTS.iter().find(|known| known.1 == self.target.format).map(|known| known.0)
    }
}

impl TryFrom<ColorKeys> for Color {
    type Error = String;

    fn try_from(keys: ColorKeys) -> Result<Self, String> {
        let location = keys.location;
        let target = keys.target().map_err(|problem| format!("color {location}: {problem}"))?;
        let target = ColorTarget { output: keys.output, ..target };
        Ok(Self { location, target, format: keys.format.map(|named| named.0) })
    }
}

impl ColorKeys {
    fn target(&self) -> Result<ColorTarget, String> {
        if self.location >= MAX_COLOR_TARGETS {
            return Err(format!("`location` must be below {MAX_COLOR_TARGETS}"));
        }
        if self.output.is_some_and(|output| usize::from(output) >= MAX_COLOR_TARGETS) {
            return Err(format!("`output` must be below {MAX_COLOR_TARGETS}"));
        }
        let mask =
            self.channels.as_deref().unwrap_or(CHANNELS).chars().try_fold(0, |mask, letter| {
                Some(mask | 1 << CHANNELS.find(letter.to_ascii_lowercase())?)
            });
        let channels = mask.ok_or("`channels` takes letters of \"rgba\"")?;
        Ok(match (&self.format, self.blend, &self.export, self.integer_bits) {
            (Some(Named(format)), blending, None, None) => {
                ColorTarget::for_format(*format, blending.unwrap_or(Blending::Off), channels)
            }
            (None, None, Some(name), bits) => {
                ColorTarget { channels, ..exported(name, bits.unwrap_or_default())? }
            }
            _ => {
                return Err("it takes `format` and `blend`, or `export` and `integer_bits`".into());
            }
        })
    }
}

fn exported(name: &str, integer_bits: [u8; 4]) -> Result<ColorTarget, String> {
    let Some(&(_, format)) = EXPORTS.iter().find(|known| known.0 == name) else {
        let known = EXPORTS.map(|known| known.0).join(", ");
        return Err(format!("there is no export {name:?}; there are {known}"));
    };
    if integer_bits.iter().any(|&bits| bits >= 16) {
        return Err("`integer_bits` must be below 16".into());
    }
    Ok(ColorTarget { integer_bits, ..ColorTarget::new(format) })
}

impl From<Color> for ColorKeys {
    fn from(color: Color) -> Self {
        let Color { location, target, .. } = color;
        let letters = CHANNELS.char_indices().filter(|(bit, _)| target.channels >> bit & 1 != 0);
        Self {
            location,
            format: None,
            blend: None,
            output: target.output,
            export: color.export_name().map(String::from),
            integer_bits: Some(target.integer_bits).filter(|bits| *bits != [0; 4]),
            channels: Some(letters.map(|(_, letter)| letter).collect()),
        }
    }
}
