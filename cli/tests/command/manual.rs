//! The manual tells the truth.

use std::{env, fs, path::Path, process::Command};

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name)).unwrap()
}

#[test]
#[cfg_attr(not(unix), ignore = "skipped: the walk-through needs bash")]
fn the_walk_through_runs_as_it_is_written() {
    let page = page("command.md");
    let script: String =
        page.split("```sh\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    let (folder, bin) =
        (tempfile::tempdir().unwrap(), Path::new(env!("CARGO_BIN_EXE_mandat")).parent().unwrap());
    let path = format!("{}:{}", bin.display(), env::var("PATH").unwrap());
    let ran = Command::new("bash")
        .args(["-euxo", "pipefail", "-c", &script])
        .env("PATH", path)
        .current_dir(&folder)
        .output()
        .unwrap();
    let shown = String::from_utf8_lossy(&ran.stdout);
    assert!(ran.status.success(), "{shown}{}", String::from_utf8_lossy(&ran.stderr));
    assert!(shown.contains("BUDGET_EXCEEDED") && shown.contains("(revoked)"), "{shown}");
}

#[test]
fn every_reason_code_is_documented() {
    let page = page("reason-codes.md");
    let missing: Vec<_> = mandat::Reason::ALL
        .iter()
        .filter(|code| !page.contains(&format!("| `{code}` |")))
        .collect();
    assert!(missing.is_empty(), "{missing:?}");
}
