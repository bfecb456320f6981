//! Large shaders, and compiling on several threads.

use std::thread;

use vermilion_tests::large::SHAPES;

use crate::{checked, compile};

#[test]
fn large_shaders_pass_the_validators_and_give_the_same_code_on_any_thread() {
    let modules = SHAPES.iter().map(|shape| shape.module(10_000));
    let Some(modules) = modules.collect::<Option<Vec<_>>>() else { return };
    let alone = Vec::from_iter(modules.iter().map(|module| compile(module, &checked()).code));
    thread::scope(|scope| {
        for first in [0, modules.len() / 2] {
            let turns = modules.iter().zip(&alone).cycle().skip(first).take(modules.len());
            scope.spawn(move || {
                turns.for_each(|(module, code)| {
                    assert!(compile(module, &Default::default()).code == *code)
                });
            });
        }
    });
}
