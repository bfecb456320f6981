//! Very deep or long shaders need no deep stack, and stay in proportion.

use nir::Op;

use crate::{CHECKED, compile};

const COUNT: usize = 2000;
const STACK_BYTES: usize = 256 << 10;

/// Repeats each part, with `#` as its number, and checks what the passes make of it all.
fn check(parts: [&str; 3], limit: usize) -> nir::Shader {
    let [start, opening, closing] = parts;
    let mut text = format!("variable\n%x:32 = lane_argument\nstore_variable 0, %x\n{start}\n");
    text.extend((0..COUNT).map(|number| opening.replace('#', &number.to_string()) + "\n"));
    text += closing;
    text += "\n%result:32 = load_variable 0\nexport %result";
    let work = move || compile(&nir::parse(&text.replace('|', "\n")).unwrap(), CHECKED);
    let shader =
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work).unwrap().join().unwrap();
    assert!(shader.body.len() <= limit, "{} instructions", shader.body.len());
    shader
}

const STEP: &str = "%v#:32 = load_variable 0|%w#:32 = imul %v#, %v#|store_variable 0, %w#";

#[test]
fn nested_ifs() {
    let opening = format!("%c#:1 = ine %x, #|if %c#|{STEP}");
    check(["", &opening, &"else|end_if|".repeat(COUNT)], 7 * COUNT);
}

#[test]
fn a_ladder_of_early_exits() {
    let opening = format!("%c#:1 = ieq %x, #|if %c#|break|else|end_if|{STEP}");
    let shader = check(["loop", &opening, "break|end_loop"], 7 * COUNT);
    assert_eq!(shader.body.iter().filter(|&&value| shader[value].op == Op::Phi).count(), 1);
}

#[test]
fn nested_loops_that_all_ask_to_be_unrolled() {
    let opening = format!(
        "loop flags=flatten|%i#:32 = phi 0, %n#|%n#:32 = iadd %i#, 1|%c#:1 = uge %i#, 2|\
         if %c#|break|else|end_if|{STEP}"
    );
    check(["", &opening, &"continue|end_loop|".repeat(COUNT)], 120 * COUNT);
}
