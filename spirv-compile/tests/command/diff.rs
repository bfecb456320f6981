//! `spirv-compile diff`.

use crate::folder::{FRAGMENT, Folder, VERTEX, module};
use crate::tools::{Browser, tool};

fn changed(diff: &str, sign: char) -> Vec<&str> {
    let lines = diff.lines().filter_map(|line| line.strip_prefix(sign)?.strip_prefix('\t'));
    lines.map(|line| line.split(' ').next().unwrap()).collect()
}

#[test]
fn registers_and_labels_that_move_do_not_drown_the_change() {
    let (folder, Some(_)) = (Folder::new(), tool("glslangValidator")) else { return };
    let old = include_str!("march.comp");
    folder.write("old.comp", old);
    folder.write("new.comp", old.replace("i < 7; i++) colour", "i < 6; i++) colour"));
    let diff = folder.succeeds("diff old.comp new.comp").out;
    assert!(
        diff.starts_with("--- old.comp: main (comp, gfx900)\n+++ new.comp: main (comp, gfx900)\n")
    );
    let figures =
        Vec::from_iter(diff.lines().map(|it| Vec::from_iter(it.split_whitespace()).join(" ")));
    assert!(figures.contains(&"vmem_instructions 9 -> 8 -1 (-11.1%)".into()), "{diff}");
    assert!(!diff.contains("lds_bytes") && !diff.contains(" 0 with other registers"), "{diff}");
    let (removed, added) = (changed(&diff, '-'), changed(&diff, '+'));
    assert!(removed.contains(&"image_sample_l") && removed.contains(&"v_sin_f32_e32"), "{diff}");
    assert!(removed.len() + added.len() < 20 && !removed.concat().contains("branch"), "{diff}");
    assert!(
        folder
            .succeeds("diff old.comp new.comp --color always")
            .out
            .contains("\x1b[31m-\timage_sample_l")
    );

    folder.succeeds("diff old.comp new.comp -o diff.html");
    let Some(mut page) = Browser::open(&folder.path("diff.html"), [1280, 720]) else { return };
    assert_eq!(page.text("texts('.removed b')"), removed.join(","));
    page.expect("all('.pair').every(({ children: [a, b] }) => a.offsetTop == b.offsetTop)");
    page.expect("all('h1')[1].offsetLeft > 600 && !one('details .pair').checkVisibility()");
    page.click("one('summary')");
    page.expect("one('details .pair').checkVisibility()");
}

#[test]
fn one_shader_is_compared_on_two_chips_though_they_spell_opcodes_differently() {
    let folder = Folder::new();
    let diff = folder.succeeds("diff shaders/reduce.comp.spv --target gfx1030,gfx1100").out;
    assert!(
        diff.contains("(comp, gfx1030)\n+++ shaders/reduce.comp.spv: main (comp, gfx1100)"),
        "{diff}"
    );
    assert!(changed(&diff, '+').contains(&"s_delay_alu"), "{diff}");
    assert!(!changed(&diff, '+').contains(&"buffer_load_b32"), "{diff}");
    let halved = folder.succeeds("diff shaders/reduce.comp.spv --target gfx1100 --wave 64,32").out;
    assert!(
        halved.contains("(comp, gfx1100)\n+++ ") && halved.contains("gfx1100 wave32)\n"),
        "{halved}"
    );
    let same = folder.succeeds("diff shaders/lit.frag.spv shaders/lit.frag.spv").out;
    assert!(same.ends_with(
        "No figure changed.\n0 instructions removed, 0 added, 0 with other registers only.\n"
    ));
}

#[test]
fn entry_points_pair_up_and_what_cannot_be_compared_is_refused() {
    let folder = Folder::new();
    folder.write("a.spv", module(&[(VERTEX, "a"), (VERTEX, "b"), (FRAGMENT, "f")]));
    folder.write("b.spv", module(&[(VERTEX, "b"), (VERTEX, "c")]));
    let diff = folder.succeeds("diff a.spv b.spv").out;
    for part in [
        "a (vert, gfx900)\n+++ b.spv: c ",
        "b (vert, gfx900)\n+++ b.spv: b ",
        "Only in the old: a.spv: f ",
    ] {
        assert!(diff.contains(part), "{diff}");
    }
    folder.fails("diff a.spv", 2, "two targets");
    folder.fails("diff a.spv shaders", 2, "one shader or pipeline");
    folder.fails("diff a.spv b.spv -o b.spv", 2, "overwrite");
    folder.fails("diff a.spv gone.spv -o out.txt", 1, "gone.spv: cannot open it");
    folder.fails("diff a.spv shaders/reduce.comp.spv", 1, "no stage in common");
    assert!(!folder.path("out.txt").exists());
}
