//! The instructions that our code executes, against ACO's.

use vermilion_tests::environment::tool;
use vermilion_tests::kernels::KERNELS;

use crate::shim::{self, Client};

/// With `--nocapture` this prints them by kind.
#[test]
fn the_compute_benchmarks_execute_no_more_than_with_aco() {
    let Some(_) = tool("glslangValidator") else { return };
    let texts = shim::on_with("counts", &[Client::Radv, Client::Vermilion], |gpu| {
        for kernel in KERNELS {
            kernel.prepare(&gpu).unwrap().pipeline.run(kernel.groups, &[]).unwrap();
        }
    });
    let [aco, ours] = texts.as_slice() else { return };
    let [aco, ours] = [aco, ours].map(|text| {
        Vec::from_iter(text.lines().filter_map(|line| Some(&line[line.find("waves=")?..])))
    });
    assert_eq!([aco.len(), ours.len()], [KERNELS.len(); 2]);
    let mut longer = Vec::new();
    for ((kernel, aco), ours) in KERNELS.iter().zip(aco).zip(ours) {
        let total = |line: &str| line.split_once("total=").unwrap().1.parse::<f64>().unwrap();
        let ratio = total(ours) / total(aco);
        println!("{}: {ratio:.3} of ACO's\n    ours: {ours}\n    ACO:  {aco}", kernel.name);
        longer.extend((ratio > 1.0).then_some(kernel.name));
    }
    assert!(longer.is_empty(), "{longer:?}");
}
