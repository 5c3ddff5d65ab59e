//! The figures, with a column for each scenario.

use crate::audit::Report;

pub fn print(columns: &[(&str, Report)]) {
    let Some((_, first)) = columns.first() else { return };
    let names: String = columns.iter().map(|(name, _)| format!("{name:>19}")).collect();
    println!("{:30}{names}", "");
    for (row, (label, _)) in first.figures.iter().enumerate() {
        let cells: String =
            columns.iter().map(|(_, it)| format!("{:>19}", it.figures[row].1)).collect();
        println!("{label:30}{cells}");
    }
}
