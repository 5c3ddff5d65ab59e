//! The example fails by itself if any call goes the wrong way. This checks what it shows.

use std::process::Command;

#[test]
fn the_example_shows_its_calls_its_attacks_and_its_budgets() {
    let folder = tempfile::tempdir().unwrap();
    let run = Command::new(env!("CARGO_BIN_EXE_procurement"))
        .arg(folder.path().join("acme.db"))
        .output()
        .unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));

    let shown = String::from_utf8(run.stdout).unwrap();
    assert_eq!(shown.matches("  allowed  ").count(), 3, "{shown}");
    for attack in 1..=13 {
        assert!(
            shown.contains(&format!("refused  {attack}. ")),
            "attack {attack} is missing:\n{shown}"
        );
    }
    assert!(shown.contains("5800 of 10000 EUR left, 4200 spent"), "{shown}");
    assert!(shown.contains("0 of 4200 EUR left, 4200 spent, allocated"), "{shown}");
}
