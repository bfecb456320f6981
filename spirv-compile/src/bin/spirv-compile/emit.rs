//! `--emit`: the shaders that compiled, in the format asked for.

use anyhow::{Result, bail};

use crate::arguments::Compile;
use crate::formats::Emit;
use crate::outcome::{Outcome, Product};
use crate::{colour, html, listing, reflection};

pub fn write(emit: Emit, outcomes: &[Outcome], arguments: &Compile) -> Result<Vec<u8>> {
    let (mut shaders, mut text) = (Vec::new(), String::new());
    for outcome in outcomes {
        match outcome.compiled().map(|compiled| &compiled.product) {
            Some(Product::Shader(shader, layout)) => shaders.push((outcome, &**shader, layout)),
            Some(Product::Listing(code)) => listing::write(&mut text, emit, outcome, code)?,
            _ => {}
        }
    }
    match (emit, &shaders[..]) {
        (Emit::Html, _) => text = html::page(outcomes)?,
        (Emit::Asm, _) if colour::is_wanted(arguments.color, arguments.output_file().is_none()) => {
            text = colour::paint(&text);
        }
        (_, []) => {}
        (Emit::Elf, [(first, ..), ..]) => {
            return Ok(spirv_compile::write_elf(shaders.iter().map(|it| it.1), &first.target)?);
        }
        (Emit::Bin, [(_, only, _)]) => return Ok(only.bytes()),
        (Emit::Bin, [(first, ..), ..]) => bail!(
            "{}: bin holds one entry point, and there are {}: use --entry or --stage",
            first.file,
            shaders.len()
        ),
        _ => {
            let all = shaders
                .iter()
                .map(|(outcome, shader, layout)| reflection::describe(outcome, shader, layout));
            text = serde_json::to_string_pretty(&Vec::from_iter(all))? + "\n";
        }
    }
    Ok(text.into_bytes())
}
