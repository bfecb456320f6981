//! A comparison as text.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::Path;

use super::matching::{Change, Comparison};
use super::rows::{Metric, Row};

pub fn write(out: &mut String, comparison: &Comparison, by: Metric, top: usize) -> fmt::Result {
    let (both, lost, gained) = (comparison.pairs.len(), comparison.lost.len(), comparison.gained);
    writeln!(
        out,
        "{both} shaders are ok in both tables, {lost} only in the old, {gained} only in the new."
    )?;
    write_heading(out, "")?;
    for metric in Metric::all() {
        write_summary(out, &metric.to_string(), &comparison.changes(metric))?;
    }

    let mut changes = comparison.changes(by);
    write_groups(out, &format!("{by} by target"), &changes, |row| &row.target)?;
    write_groups(out, &format!("{by} by folder"), &changes, Row::folder)?;

    changes.sort_by(|a, b| a.harm.total_cmp(&b.harm));
    let describe = |&Change { row, old, new, .. }: &Change| {
        format!("{:>7} {old:>8} -> {new:<8} {}", ratio(new / old), comparison.name(row))
    };
    let helped = changes.iter().take_while(|change| change.harm < 0.0);
    let hurt = changes.iter().rev().take_while(|change| change.harm > 0.0);
    write_list(out, &format!("Most helped ({by})"), helped.take(top).map(describe))?;
    write_list(out, &format!("Most hurt ({by})"), hurt.take(top).map(describe))?;
    let lost = comparison.lost.iter().map(|(old, _)| comparison.name(old));
    write_list(out, "Ok only in the old", lost.take(top))
}

/// A summary of each group, if there are several. A folder is shown by its last name.
fn write_groups(
    out: &mut String,
    title: &str,
    changes: &[Change],
    group: fn(&Row) -> &str,
) -> fmt::Result {
    let mut groups: BTreeMap<&str, Vec<Change>> = BTreeMap::new();
    for &change in changes {
        groups.entry(group(change.row)).or_default().push(change);
    }
    if groups.len() > 1 {
        write_heading(out, title)?;
        for (group, changes) in &groups {
            let name = Path::new(group).file_name().and_then(|name| name.to_str());
            write_summary(out, name.unwrap_or("."), changes)?;
        }
    }
    Ok(())
}

fn ratio(value: f64) -> String {
    if value.is_finite() { format!("{value:.3}") } else { "-".into() }
}

fn write_heading(out: &mut String, title: &str) -> fmt::Result {
    writeln!(
        out,
        "\n{title:<28}{:>12}{:>12}{:>9}{:>9}{:>8}{:>8}",
        "old total", "new total", "ratio", "geomean", "helped", "hurt"
    )
}

/// The geometric mean leaves out the shaders for which either figure is zero.
fn write_summary(out: &mut String, title: &str, changes: &[Change]) -> fmt::Result {
    if changes.is_empty() {
        return Ok(());
    }
    let old: f64 = changes.iter().map(|change| change.old).sum();
    let new: f64 = changes.iter().map(|change| change.new).sum();
    let logs = changes.iter().map(|change| (change.new / change.old).ln());
    let logs = Vec::from_iter(logs.filter(|log| log.is_finite()));
    let mean = ratio((logs.iter().sum::<f64>() / logs.len() as f64).exp());
    let helped = changes.iter().filter(|change| change.harm < 0.0).count();
    let hurt = changes.iter().filter(|change| change.harm > 0.0).count();
    writeln!(
        out,
        "{title:<28}{old:>12.0}{new:>12.0}{:>9}{mean:>9}{helped:>8}{hurt:>8}",
        ratio(new / old)
    )
}

fn write_list(out: &mut String, title: &str, items: impl Iterator<Item = String>) -> fmt::Result {
    for (index, item) in items.enumerate() {
        if index == 0 {
            writeln!(out, "\n{title}:")?;
        }
        writeln!(out, "  {item}")?;
    }
    Ok(())
}
