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
    let mut copy = shader.clone();
    let passed = nir::optimize(&mut copy, options).and_then(|()| nir::finalize(&mut copy, options));
    let compiled = passed.map(|()| copy);
    compiled.unwrap_or_else(|error| panic!("{error}\n{shader}"))
}

/// Runs one workgroup on a buffer at binding 0, and returns what the buffer holds then.
fn run(shader: &Shader, bytes: &[u8]) -> Vec<u8> {
    let buffer = Buffer { binding: (0, 0, 0), bytes: bytes.to_vec() };
    let mut resources = Resources { buffers: vec![buffer], ..Resources::default() };
    dispatch(shader, [1; 3], &mut resources).unwrap_or_else(|trap| panic!("{trap}\n{shader}"));
    resources.buffers.remove(0).bytes
}
