use super::*;
use crate::Location;

/// Runs a workgroup of `size`, in which `%id` is the local index, and gives each invocation's `%result`.
fn results(size: u32, body: &str) -> Result<Vec<u32>, Trap> {
    let text = format!(
        "shader compute size_x={size} shared_bytes=512
        %id:32 = system value=localinvocationindex
        {body}
        %buffer:32x4 = descriptor 0 kind=storagebuffer
        %place:32 = shl %id, 2
        store %buffer, %place, %result space=buffer"
    );
    let buffers = vec![Buffer { binding: (0, 0, 0), bytes: vec![0; 4 * size as usize] }];
    let mut resources = Resources { buffers, step_limit: 10_000, ..Resources::default() };
    dispatch(&crate::parse(&text).unwrap(), [1; 3], &mut resources)?;
    Ok(resources.buffers[0]
        .bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect())
}

#[test]
fn phis_swap_and_each_lane_keeps_what_it_left_a_loop_with() {
    let body = "loop
          %turn:32 = phi 0, %next
          %a:32 = phi 10, %b
          %b:32 = phi 20, %a
          %done:1 = ieq %turn, %id
          if %done
            break
          else
          end_if
          %next:32 = iadd %turn, 1
          continue
        end_loop
        %result:32 = phi %a";
    assert_eq!(results(4, body), Ok(vec![10, 20, 10, 20]));
}

#[test]
fn a_scan_sees_only_the_lanes_in_its_arm() {
    let body = "%low:32 = and %id, 1
        %odd:1 = ine %low, 0
        if %odd
          %sum:32 = inclusive_scan %id op=iadd cluster=64
        else
        end_if
        %result:32 = phi %sum, 99";
    assert_eq!(results(6, body), Ok(vec![99, 1, 99, 4, 99, 9]));
}

#[test]
fn a_barrier_lets_one_subgroup_read_what_a_later_one_wrote() {
    let body = "%own:32 = shl %id, 2
        store _, %own, %id space=shared
        barrier execution=workgroup
        %other:32 = xor %own, 256
        %result:32 = load _, %other space=shared";
    assert_eq!(results(128, body), Ok((0..128).map(|id| id ^ 64).collect()));
}

#[test]
fn what_is_not_well_defined_traps() {
    let traps =
        |body: &str| results(128, &format!("{body}\n%result:32 = iadd %id, 1")).unwrap_err();
    assert_eq!(traps("loop\ncontinue\nend_loop"), Trap::StepLimit);
    assert_eq!(traps("store _, 512, %id space=shared"), Trap::OutOfRange);
    let partial = "%first:1 = ult %id, 64\nif %first\nbarrier execution=workgroup\nelse\nend_if";
    assert_eq!(traps(partial), Trap::PartialBarrier);
}

#[test]
fn a_demoted_fragment_has_no_outputs_but_serves_derivatives() {
    let text = "shader fragment
        %x:32 = input
        %small:1 = flt %x, 2.0
        demote %small
        %slope:32 = ddx_fine %x
        output %slope";
    let varying = Varying { location: Location::Generic(0), component: 0 };
    let holding = |x: f32| BTreeMap::from([(varying, x.to_bits())]);
    let quad =
        [1.0, 4.0, 3.0, 8.0].map(|x| Invocation { inputs: holding(x), ..Invocation::default() });
    let outputs = shade(&crate::parse(text).unwrap(), &quad, &mut Resources::default());
    assert_eq!(outputs, Ok([None, Some(3.0), Some(5.0), Some(5.0)].map(|x| x.map(holding)).into()));
}

/// The doubt of each output of a fragment shader in which `%third` is 1/3, give or take rounding.
fn doubts(body: &str) -> Vec<Doubt> {
    let text = format!("shader fragment\n%three:32 = input\n%third:32 = frcp %three\n{body}");
    let varying = Varying { location: Location::Generic(0), component: 0 };
    let inputs = BTreeMap::from([(varying, 3f32.to_bits())]);
    let (shader, mut resources) = (crate::parse(&text).unwrap(), Resources::default());
    let fates = Interpreter::with_doubts(&shader).subgroup(
        &mut resources::Plain::new(&mut resources),
        &[Invocation { inputs, ..Invocation::default() }],
    );
    match fates.unwrap().remove(0) {
        Fate::Wrote(outputs) => outputs.values().map(|datum| datum.doubt).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn doubt_is_a_few_roundings_and_ends_where_a_result_is_certain() {
    let [rounded, clamped, exact] = doubts(
        "%one:32 = fmul %third, %three
        %clamped:32 = fmin %one, 0.5
        %nine:32 = fmul %three, %three
        output %one
        output %clamped component=1
        output %nine component=2",
    )[..] else {
        panic!("there are three outputs")
    };
    assert!((1e-7..5e-7).contains(&rounded.spread()), "{rounded:?}");
    assert_eq!([clamped, exact], [Doubt::None; 2]);
}

#[test]
fn a_close_call_puts_in_doubt_what_it_decides_and_no_more() {
    let close_call = "%one:32 = fmul %third, %three\n%less:1 = flt %one, 1.0\n";
    let branch = "if %less\nelse\nend_if\n%x:32 = phi 1, 2\noutput %x\noutput %three component=1";
    assert_eq!(doubts(&format!("{close_call}{branch}")), [Doubt::Total, Doubt::None]);
    assert_eq!(doubts(&format!("{close_call}demote %less\noutput %three")), []);
}
