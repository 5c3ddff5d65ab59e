//! The results: rows of checks by drivers.

use anyhow::Result;
use std::fmt;

/// A driver that is gone fails everything, and the first few failures say why.
const SHOWN: usize = 25;

/// What one driver passed and failed.
#[derive(Default)]
pub struct Column {
    name: String,
    cells: Vec<Cell>,
    failures: Vec<String>,
}

struct Cell {
    row: String,
    passed: usize,
    run: usize,
}

/// Every driver's results.
pub struct Matrix(pub Vec<Column>);

impl Column {
    pub(crate) fn new(name: &str) -> Column {
        Column { name: name.into(), ..Column::default() }
    }

    pub(crate) fn record(&mut self, row: &str, check: &str, result: Result<()>) {
        if self.cells.last().is_none_or(|cell| cell.row != row) {
            self.cells.push(Cell { row: row.into(), passed: 0, run: 0 });
        }
        if let Some(cell) = self.cells.last_mut() {
            cell.run += 1;
            cell.passed += usize::from(result.is_ok());
        }
        if let Err(error) = result {
            self.failures.push(format!("FAILED {}: {row}: {check}: {error:#}", self.name));
        }
    }
}

impl Matrix {
    /// How many checks failed.
    pub fn failed(&self) -> usize {
        self.0.iter().map(|column| column.failures.len()).sum()
    }
}

impl fmt::Display for Matrix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Column { name, failures, .. } in &self.0 {
            failures.iter().take(SHOWN).try_for_each(|failure| writeln!(f, "{failure:.1500}"))?;
            if failures.len() > SHOWN {
                writeln!(f, "FAILED {name}: {} more", failures.len() - SHOWN)?;
            }
        }
        write!(f, "{:24}", "")?;
        self.0.iter().try_for_each(|column| write!(f, "{:>14}", column.name))?;
        let longest = self.0.iter().max_by_key(|column| column.cells.len());
        for Cell { row, .. } in longest.iter().flat_map(|column| &column.cells) {
            write!(f, "\n{row:24}")?;
            for column in &self.0 {
                let shown = match column.cells.iter().find(|cell| cell.row == *row) {
                    Some(Cell { passed, run, .. }) if passed < run => {
                        format!("FAIL {passed}/{run}")
                    }
                    Some(Cell { passed, run, .. }) => format!("{passed}/{run}"),
                    None => "-".into(),
                };
                write!(f, "{shown:>14}")?;
            }
        }
        let passed: usize =
            self.0.iter().flat_map(|column| &column.cells).map(|cell| cell.passed).sum();
        writeln!(f, "\n{passed} passed, {} failed", self.failed())
    }
}
