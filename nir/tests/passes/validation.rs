//! The validator and the parser name what is wrong.

#[test]
fn the_validator_finds_each_fault() {
    let cases = [
        ("if true|%a:32 = lane_argument|else|end_if|output %a", "an argument is not visible"),
        ("%a:32 = iadd %b, 1|%b:32 = lane_argument", "an argument is not visible"),
        ("if true|%a:32 = lane_argument|else|end_if|%b:32 = phi 0, %a", "not visible on its edge"),
        ("loop|%a:32 = phi 0|continue|end_loop", "one argument for each edge"),
        ("nop|%a:32 = phi 0", "a phi must follow"),
        ("loop|end_loop", "falls through"),
        ("loop|break|nop|break|end_loop", "it follows a jump"),
        ("break", "it is in no loop"),
        ("if true|end_if", "it closes nothing"),
        ("if true|else", "it is never closed"),
        ("if true|output 0|else|end_if", "outside all control flow"),
        ("%a:32 = iadd 1, 2:16", "sizes do not match"),
        ("%a:8 = fadd 1:8, 2:8", "does not come in this size"),
        ("%a:32 = ieq 1, 2", "wrong type of result"),
        ("%a:32 = load_variable 0", "wrong types"),
    ];
    for (code, fault) in cases {
        let error = nir::validate(&nir::parse(&code.replace('|', "\n")).unwrap()).unwrap_err();
        assert!(error.message.contains(fault), "{code}: {error}");
    }
}

#[test]
fn the_parser_names_the_line() {
    let cases = [
        ("nop\nfrobnicate", "line 2: cannot read `frobnicate`"),
        ("output %nothing", "line 1: `%nothing` is no value"),
        ("%a:31 = input", "line 1: cannot read `31`"),
        ("%a:32 = input\n%a:32 = input", "line 2: `%a` is defined twice"),
        ("%a:32 = load _, 0 space=outer", "line 1: cannot read the field `space=outer`"),
    ];
    for (text, message) in cases {
        assert_eq!(nir::parse(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn the_example_in_the_manual_is_valid_and_prints_as_written() {
    let example = include_str!("../../../docs/internals/ir.md").split("```\n").nth(1).unwrap();
    let shader = nir::parse(example).unwrap();
    nir::validate(&shader).unwrap();
    assert_eq!(shader.to_string(), example);
}
