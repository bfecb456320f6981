//! Tests of the passes: text in and snapshot out, and programs run before and after.

mod analyses;
mod arithmetic;
mod folding;
mod random;
mod scale;
mod snapshots;
mod validation;

use nir::interpret::{Buffer, Resources, dispatch};
use nir::{Options, Shader};

const CHECKED: Options = Options { optimize: true, validate: true, packs_halves: false };

fn compile(shader: &Shader, options: Options) -> Shader {
    let compiled = nir::optimize(shader.clone(), options).and_then(|it| nir::finalize(it, options));
    compiled.unwrap_or_else(|error| panic!("{error}\n{shader}"))
}

/// Runs one workgroup on a buffer at binding 0, and returns what the buffer holds then.
fn run(shader: &Shader, bytes: &[u8]) -> Vec<u8> {
    let buffer = Buffer { binding: (0, 0, 0), bytes: bytes.to_vec() };
    let mut resources = Resources { buffers: vec![buffer], ..Resources::default() };
    dispatch(shader, [1; 3], &mut resources).unwrap_or_else(|trap| panic!("{trap}\n{shader}"));
    resources.buffers.remove(0).bytes
}
