//! The page, used in a browser.

use serde_json::json;

use crate::folder::Folder;
use crate::tools::{Browser, Debugged, quoted, tool};

/// That of `march.comp`, under a table.
fn march(size: [u32; 2]) -> Option<(Folder, Browser)> {
    let folder = Folder::new();
    tool("glslangValidator")?;
    let long = format!("void main() {{ // {}", "a long remark ".repeat(30));
    folder.write("march.comp", include_str!("march.comp").replace("void main() {", &long));
    folder.succeeds("march.comp shaders --target gfx900,gfx1030 -o page.html");
    let page = Browser::open(&folder.path("page.html"), size)?;
    Some((folder, page))
}

#[test]
fn the_panes_are_linked() {
    let Some((_folder, mut page)) = march([1400, 900]) else { return };
    let store = page.locate("holding('.block p', 'image_store')", 0.2);
    page.point_at(store);
    assert!(page.text("texts('.file .hovered code')").starts_with("imageStore("));
    page.click("holding('.file p', 'sin(')");
    let picked = page.text("texts('.block .picked b')");
    assert!(picked.contains("v_sin_f32") && !picked.contains("image_"), "{picked}");
    page.expect("isInSight(one('.current'))");
    page.click("all('.graph a').at(-1)");
    page.expect("texts('.block .picked b').at(-1) == 's_endpgm' && isInSight(one('.current'))");
    let end = page.locate("one('.plot')", 0.999);
    page.point_at(end);
    page.expect("one('output').value.includes('s_endpgm')");

    // A double click selects the register's text, which must not keep other clicks from working.
    let [start, middle] = page.locate("holding('.block b', 'v_sin')", 1.0);
    page.click_at([start + 12.0, middle], 2);
    page.expect("CSS.highlights.get('register').size >= 2 && !getSelection().isCollapsed");
    page.click("one('.holders button')");
    assert!(page.text("texts('.file .picked code')").contains("taps[i] = textureLod("));
    page.click_at(end, 1);
    page.expect("texts('.current b') == 's_endpgm'");

    // Dragging selects text, and picks nothing.
    let [x, y] = page.locate("holding('.block b', 'v_sin')", 0.0);
    page.drag([x, y], [x + 60.0, y]);
    page.expect("getSelection().toString().includes('v_sin') && texts('.current b') == 's_endpgm'");

    page.click("one('.stalls button')");
    assert!(page.text("texts('.current .stall')").contains("for image_sample_lz of line 33"));
    page.click("one('.current .stall')");
    page.expect("texts('.current b') == 'image_sample_lz'");
    assert_eq!(page.see("performance.getEntriesByType('resource').length"), 0);
}

#[test]
fn a_small_window_shows_what_is_picked_and_its_panes_adapt() {
    let Some((_folder, mut page)) = march([1280, 720]) else { return };
    page.click("one('.labels button')");
    page.expect(
        "isInSight(one('.current')) && texts('.labels button')[0] == `peak ${texts('.current u')}`",
    );

    page.see("one('.source .scroll').scrollLeft = 900");
    let gutter = "one('.file .picked i').getBoundingClientRect().left";
    page.expect(&format!("one('.source .scroll').scrollLeft == 900 && {gutter} > 0"));

    let width = |page: &mut Browser| page.see("one('.source').offsetWidth").as_f64().unwrap();
    let before = width(&mut page);
    let edges = page.see("one('.splitter').getBoundingClientRect().toJSON()");
    let [x, y] = ["left", "top"].map(|edge| edges[edge].as_f64().unwrap() + 4.0);
    page.drag([x, y], [x + 100.0, y]);
    assert!((width(&mut page) - before - 100.0).abs() < 4.0);

    let contrast = "(() => {
        const context = new OffscreenCanvas(1, 1).getContext('2d');
        const light = (colour) => {
            context.fillStyle = colour;
            context.fillRect(0, 0, 1, 1);
            const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map((it) => ((it / 255 + 0.055) / 1.055) ** 2.4);
            return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        const ground = light(getComputedStyle(one('.current')).backgroundColor);
        const ratios = all('.scroll p.picked *').map((it) => light(getComputedStyle(it).color) / ground);
        return [ground, Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
    })()";
    let seen = ["light", "dark"].map(|scheme| {
        page.see(&format!("document.documentElement.style.colorScheme = '{scheme}'"));
        page.see(contrast)
    });
    assert_ne!(seen[0][0], seen[1][0]);
    assert!(seen.iter().all(|it| it[1].as_f64() >= Some(7.0)), "{seen:?}");
}

#[test]
fn loops_lines_and_instructions_are_picked_by_keyboard_too() {
    let Some((_folder, mut page)) = march([1400, 900]) else { return };
    let picked = |page: &mut Browser| page.see("all('.block .picked').length").as_u64().unwrap();
    page.click("holding('.tag.loop', 'depth 2')");
    let inner = picked(&mut page);
    assert!(page.text("one('output').value").starts_with(&format!("loop: {inner} instructions")));
    page.press("l");
    assert!(picked(&mut page) > inner);
    page.press("Escape");
    assert_eq!(picked(&mut page), 0);

    page.see("one('.assembly .scroll').focus()");
    ["ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"].into_iter().for_each(|key| page.press(key));
    page.expect("one('.current') == all('.block p')[1]");
    page.see("one('.source .scroll').focus()");
    page.press("End");
    page.expect("one('.file .picked') == all('.file [data-line]').at(-1) && isInSight(one('.file .picked'))");
    page.press("ArrowUp");
    page.expect("one('.file .picked') == all('.file [data-line]').at(-2)");
}

#[test]
fn a_holder_leads_to_its_lines_last_run_before_the_peak() {
    let folder = Folder::new();
    let Some(_) = tool("glslangValidator") else { return };
    folder.write("fetch.glsl", "vec4 fetch(uint at) {\n    return data[at];\n}\n");
    let text = "#version 450
        #extension GL_GOOGLE_include_directive : require
        layout(binding = 0) buffer B { vec4 data[]; };
        #include \"fetch.glsl\"
        void main() {
            uint id = gl_LocalInvocationIndex + gl_WorkGroupID.x * 64;
            data[id] = sin(fetch(id + 1));
            barrier();
            data[id] = fetch(id * 3) * fetch(id * 5) + fetch(id * 7) * fetch(id * 9);
        }";
    folder.write(
        "a.comp",
        text.replace("layout(binding", "layout(local_size_x = 128) in; layout(binding"),
    );
    folder.succeeds("a.comp -o page.html");
    let Some(mut page) = Browser::open(&folder.path("page.html"), [1400, 900]) else { return };
    page.click("holding('.holders button', 'from fetch.glsl:2')");
    let place = |row: &str| format!("all('.block p').indexOf({row})");
    let [current, barrier] = ["one('.current')", "holding('.block p', 's_barrier')"].map(place);
    page.expect(&format!("{current} > {barrier} && texts('.current i')[1] == 'fetch.glsl:2'"));
}

#[test]
fn a_large_table_is_sorted_and_filtered_and_keeps_its_row_over_a_reload() {
    let folder = Folder::new();
    for number in 0..400 {
        let name = if number == 321 { "reduce.comp" } else { "lit.vert" };
        folder.write(
            &format!("shaders/n{number:03}.spv"),
            folder.read(&format!("shaders/{name}.spv")),
        );
    }
    folder.succeeds("shaders -o page.html");
    assert!(folder.read("page.html").len() < 200_000);
    let Some(mut page) = Browser::open(&folder.path("page.html"), [1280, 720]) else { return };
    page.expect("one('nav output').value == '403 shaders' && all('nav tbody tr').length < 403");
    page.see("one('nav .rows').scrollTop = 323 * 20");
    page.click("holding('nav tbody tr', 'n321').cells[4]");
    let is_shown =
        "texts('h1')[0].startsWith('shaders/n321.spv main') && holding('.block b', 's_barrier')
        && document.title == 'shaders/n321.spv · spirv-compile' && isInSight(one('nav .picked'))";
    page.expect(is_shown);
    page.reload();
    page.expect(is_shown);
    page.click("one('.labels button')");
    page.expect("isInSight(one('.current'))");

    let stages = "all('nav tbody tr').slice(0, 3).map((row) => row.cells[2].textContent)";
    page.click("holding('nav th', 'LDS')");
    assert_eq!(page.text(stages), "comp,comp,frag");
    page.click("one('nav input')");
    page.type_text("COMP n3");
    page.expect("one('nav output').value == '1 of 403 shaders'");
    page.reload();
    assert_eq!(page.text(stages), "comp");
    page.see("one('nav input').select()");
    page.type_text("lit.");
    page.see("one('nav .rows').focus()");
    page.press("End");
    page.expect("texts('h1')[0].startsWith('shaders/lit.vert.spv')");
}

#[test]
fn names_and_source_stay_text() {
    let folder = Folder::new();
    let odd = r#"</script></title></style><img src=x onerror="document.title=1">'&amp;{{ 1 }}<!--"#;
    let strings = &format!("%a = OpString {0}\nOpSource GLSL 450 %a {0}", quoted(odd));
    let module =
        Debugged { entry: odd, strings, lines: ["OpLine %a 1 0", ""], ..Debugged::default() };
    let Some(()) = module.assemble(&folder) else { return };
    let path = "\"><img\u{a0}src=x><script>&lt;.spv";
    folder.write(path, folder.read("m.spv"));
    folder.succeeds("diff m.spv --target gfx900,gfx1100 -o diff.html");
    assert!(folder.command("-o page.html").args([path, "m.spv"]).status().unwrap().success());
    let Some(mut page) = Browser::open(&folder.path("page.html"), [1400, 900]) else { return };
    assert_eq!(page.see("[texts('.file h3'), texts('.file code')]"), json!([[odd], [odd]]));
    assert_eq!(page.text("document.title"), format!("{path} · spirv-compile"));
    assert!(page.text("texts('h1')").starts_with(&format!("{path} {odd}")));
    let foreign =
        "[document.scripts.length, document.querySelectorAll('img, [onerror], [src]').length]";
    assert_eq!(page.see(foreign), json!([1, 0]));
    page.go_to(&folder.path("diff.html"));
    assert_eq!(page.see(foreign), json!([0, 0]));
    assert!(page.text("texts('q')").contains(odd));
}
